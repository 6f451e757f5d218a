"""Starts sgg_node, and on request a bag and RViz.

Any other NAME:=VALUE is passed on as the setting of that name. Nothing of the package is imported
here, because `ros2 launch` runs in the system's Python, which may lack its libraries.
"""

from pathlib import Path

from ament_index_python.packages import get_package_prefix, get_package_share_directory
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction
from launch_ros.actions import Node

from launch import LaunchDescription

PACKAGE = "sgg_perception"
# An empty value leaves the choice to the node and its parameter file.
TOPICS = {
    "image_topic": "Image or CompressedImage topic. With `cameras`, one for each, between commas.",
    "depth_topic": "A depth image, raw or compressed, or a PointCloud2.",
    "camera_info_topic": "The image's CameraInfo.",
    "depth_camera_info_topic": "Unregistered depth's CameraInfo, if not beside the depth topic.",
    "scene_graph_topic": "Where graphs go. The other outputs and the services follow it.",
}
OPTIONS = {
    "namespace": "The node's namespace.",
    "params_file": "A parameter file. Launch arguments win over it.",
    "use_sim_time": "true takes the time from /clock, as `bag` does by itself.",
    "bag": "A bag to play into the node at its recorded pace.",
    "rviz": "true opens RViz on the annotated image and the markers.",
    "respawn": "true restarts the node after a fault, such as a lost GPU.",
}
COMMON_SETTINGS = {
    "device": "auto, cpu, cuda or cuda:N.",
    "cameras": "A namespace for each camera, between commas.",
    "target_frame": "The frame of positions, such as map.",
}


def generate_launch_description():
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in (TOPICS | OPTIONS | COMMON_SETTINGS).items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def start(context):
    given = {
        name: value
        for name, value in context.launch_configurations.items()
        if value and isinstance(value, str) and name.isidentifier() and name != "ros_namespace"
    }
    if "bag" in given:
        given.setdefault("use_sim_time", "true")
    clock = {"use_sim_time": is_on(given, "use_sim_time")} if "use_sim_time" in given else {}
    # Not as parameters: ROS lets a file's value win over a later one of another type.
    settings = [f"--set={name}={given[name]}" for name in given if name not in TOPICS | OPTIONS]
    files = [existing(given, "params_file")] if "params_file" in given else []
    namespace, respawn = given.get("namespace"), is_on(given, "respawn")

    actions = [
        Node(
            package=PACKAGE,
            executable="sgg_node",
            namespace=namespace,
            arguments=settings,
            parameters=[*files, clock],
            remappings=list(remappings(given)),
            output="screen",
            respawn=respawn,
            respawn_delay=2.0,
        )
    ]
    if "bag" in given:
        sgg = Path(get_package_prefix(PACKAGE), "lib", PACKAGE, "sgg")
        replay = [sgg, "replay", existing(given, "bag"), "--realtime", "--attach", namespace or "/"]
        if "image_topic" in given:
            replay += ["--topic", given["image_topic"]]
        actions.append(ExecuteProcess(cmd=list(map(str, replay)), output="screen"))
    if is_on(given, "rviz"):
        get_package_prefix("rviz2")  # fails now, since launch would leave the node running later
        layout = Path(get_package_share_directory(PACKAGE), "config", "scene_graph.rviz")
        frame = ["-f", given["target_frame"]] if "target_frame" in given else []
        base = split(given, "scene_graph_topic")[0] or scoped(
            split(given, "cameras")[0], "scene_graph"
        )
        actions.append(
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=namespace,
                arguments=["-d", str(layout), *frame],
                parameters=[clock],
                remappings=[(f"scene_graph/{t}", f"{base}/{t}") for t in ("image", "markers")],
            )
        )
    return actions


def remappings(given):
    cameras = split(given, "cameras")
    for argument in TOPICS.keys() & given.keys():
        topics = split(given, argument)
        if len(topics) != len(cameras):
            raise ValueError(f"{argument} needs one topic for each of cameras:=NAME,NAME")
        name = argument.removesuffix("_topic")
        for camera, topic in zip(cameras, topics, strict=True):
            if topic:
                yield scoped(camera, name), topic


def scoped(camera, topic):
    return f"{camera}/{topic}" if camera else topic


def split(given, name):
    return [part.strip(" '\"") for part in given.get(name, "").strip("[]").split(",")]


def is_on(given, name):
    value = given.get(name, "false").lower()
    if value not in ("true", "false", "1", "0"):
        raise ValueError(f"{name} must be true or false, not {given[name]!r}")
    return value in ("true", "1")


def existing(given, name):
    # launch_ros would only warn of a missing parameter file, and run with the defaults.
    path = Path(given[name]).expanduser()
    if not path.exists():
        raise ValueError(f"{name}: there is no {path}")
    return str(path)
