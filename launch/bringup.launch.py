"""Starts sgg_node, and on request a bag and RViz. Under a camera's name it has that one's topics.

Any other NAME:=VALUE is passed on as the setting of that name. Nothing of the package is imported
here, because `ros2 launch` runs in the system's Python, which may lack its libraries.
"""

from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

from ament_index_python.packages import get_package_prefix, get_package_share_directory
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from launch import LaunchDescription

PACKAGE = "sgg_perception"
decisions = SimpleNamespace(**run_path(str(Path(__file__).with_name("decisions.py"))))


def generate_launch_description():
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in decisions.arguments(__file__)
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def start(context):
    given = decisions.given_arguments(context.launch_configurations)
    node = {"package": PACKAGE, "executable": "sgg_node", "output": "screen", "respawn_delay": 2.0}
    on_exit = Shutdown() if decisions.ends_with_node(given) else None
    actions = [Node(**node, **decisions.node(given), on_exit=on_exit)]
    if replay := decisions.replay(given):
        sgg = Path(get_package_prefix(PACKAGE), "lib", PACKAGE, "sgg")
        actions.append(ExecuteProcess(cmd=[str(sgg), *replay], output="screen"))
    layout = Path(get_package_share_directory(PACKAGE), "config", "scene_graph.rviz")
    if rviz := decisions.rviz(given, layout):
        get_package_prefix("rviz2")  # fails now, since launch would leave the node running later
        actions.append(Node(package="rviz2", executable="rviz2", **rviz))
    return actions
