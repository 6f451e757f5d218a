"""What the launch files start, as plain data. It needs neither ROS nor the package's libraries."""

from pathlib import Path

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
    "rviz": "true opens RViz on the annotated image, the graph and the world.",
    "rviz_frame": "RViz's fixed frame, where no target_frame is given. Empty is map.",
    "moveit": "true sends the world to the planning scene of the move_group in this namespace.",
    "respawn": "true restarts the node after a fault, such as a lost GPU.",
}
COMMON_SETTINGS = {
    "device": "auto, cpu, cuda or cuda:N.",
    "cameras": "A namespace for each camera, between commas.",
    "target_frame": "The frame of positions, such as map.",
}
MOVEIT_TOPICS = ("collision_object", "attached_collision_object")
PRESETS = {
    "realsense": {
        "image_topic": "/camera/camera/color/image_raw",
        "depth_topic": "/camera/camera/aligned_depth_to_color/image_raw",
        "camera_info_topic": "/camera/camera/color/camera_info",
        "rviz_frame": "camera_link",
    },
    "zed": {
        "image_topic": "/zed/zed_node/rgb/color/rect/image",
        "depth_topic": "/zed/zed_node/depth/depth_registered",
        "camera_info_topic": "/zed/zed_node/rgb/color/rect/camera_info",
        "rviz_frame": "zed_camera_link",
    },
    "oak_d": {
        "image_topic": "/oak/rgb/image_raw",
        "depth_topic": "/oak/stereo/image_raw",
        "camera_info_topic": "/oak/rgb/camera_info",
        "rviz_frame": "oak",
    },
    "orbbec": {
        "image_topic": "/camera/color/image_raw",
        "depth_topic": "/camera/depth/image_raw",
        "camera_info_topic": "/camera/color/camera_info",
        "rviz_frame": "camera_link",
    },
    "gazebo": {
        "image_topic": "/rgbd_camera/image",
        "depth_topic": "/rgbd_camera/depth_image",
        "camera_info_topic": "/rgbd_camera/camera_info",
        "use_sim_time": "true",
    },
}
"""Each is started as NAME.launch.py, which is a link to bringup.launch.py."""


def arguments(launch_file):
    """The name, default and description of each argument that a launch file declares."""
    preset = PRESETS.get(Path(launch_file).name.removesuffix(".launch.py"), {})
    described = TOPICS | OPTIONS | COMMON_SETTINGS
    return [(name, preset.get(name, ""), description) for name, description in described.items()]


def given_arguments(configurations):
    """Without the empty ones, and those that launch keeps for itself."""
    given = {
        name: value
        for name, value in configurations.items()
        if value and isinstance(value, str) and name.isidentifier() and name != "ros_namespace"
    }
    return {"use_sim_time": "true"} | given if "bag" in given else given


def node(given):
    """The keyword arguments of sgg_node's `Node` action."""
    # Not as parameters: ROS lets a file's value win over a later one of another type.
    settings = [f"--set={name}={given[name]}" for name in given if name not in TOPICS | OPTIONS]
    files = [existing(given, "params_file")] if "params_file" in given else []
    return {
        "namespace": given.get("namespace"),
        "arguments": settings,
        "parameters": [*files, clock(given)],
        "remappings": sorted(remappings(given)),
        "respawn": is_on(given, "respawn"),
    }


def ends_with_node(given):
    """A bag would wait in vain for a dead node. Otherwise the launch may be a whole robot's."""
    return "bag" in given and not is_on(given, "respawn")


def replay(given):
    """The arguments of the `sgg` command that plays the bag, or None."""
    if "bag" not in given:
        return None
    words = [
        "replay",
        existing(given, "bag"),
        "--realtime",
        "--attach",
        given.get("namespace", "/"),
    ]
    topic = split(given, "image_topic")[0]  # The bag goes into the first camera.
    return [*words, "--topic", topic] if topic else words


def rviz(given, layout):
    """The keyword arguments of RViz's `Node` action, or None."""
    if not is_on(given, "rviz"):
        return None
    frame = given.get("target_frame", given.get("rviz_frame"))
    first_camera = split(given, "cameras")[0]
    base = split(given, "scene_graph_topic")[0] or scoped(first_camera, "scene_graph")
    return {
        "namespace": given.get("namespace"),
        "arguments": ["-d", str(layout), *(["-f", frame] if frame else [])],
        "parameters": [clock(given)],
        "remappings": [(f"scene_graph/{t}", f"{base}/{t}") for t in ("image", "markers")],
    }


def clock(given):
    return {"use_sim_time": is_on(given, "use_sim_time")} if "use_sim_time" in given else {}


def remappings(given):
    if is_on(given, "moveit"):
        if not given.keys() & {"target_frame", "params_file"}:
            raise ValueError("moveit needs a world, and so a fixed frame such as target_frame:=map")
        yield from ((f"world/{topic}", topic) for topic in MOVEIT_TOPICS)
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
