"""bringup.launch.py on the topics of a RealSense. It takes the same arguments.

Start the driver with `ros2 launch realsense2_camera rs_launch.py align_depth.enable:=true`.
"""

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import ThisLaunchFileDir

from launch import LaunchDescription

TOPICS = {
    "image_topic": "/camera/camera/color/image_raw",
    "depth_topic": "/camera/camera/aligned_depth_to_color/image_raw",
    "camera_info_topic": "/camera/camera/color/camera_info",
}


def generate_launch_description():
    topics = [DeclareLaunchArgument(name, default_value=topic) for name, topic in TOPICS.items()]
    bringup = PythonLaunchDescriptionSource([ThisLaunchFileDir(), "/bringup.launch.py"])
    return LaunchDescription([*topics, IncludeLaunchDescription(bringup)])
