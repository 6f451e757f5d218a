"""Message types without ROS: the standard ones, and ours from their .msg files."""

from functools import cache
from pathlib import Path

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

import sgg_perception
from sgg_perception.errors import SggError
from sgg_perception.io.standard_definitions import FIELDS

GRAPH = "sgg_perception/msg/SceneGraph"
IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
CLOUD = "sensor_msgs/msg/PointCloud2"
TRANSFORMS = "tf2_msgs/msg/TFMessage"
FFMPEG_PACKET = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
FOXGLOVE_VIDEO = "foxglove_msgs/msg/CompressedVideo"
PICTURES = (IMAGE, COMPRESSED_IMAGE, FFMPEG_PACKET, FOXGLOVE_VIDEO)
CAMERA_TYPES = (CAMERA_INFO, CLOUD, *PICTURES, TRANSFORMS)

_VIDEO_FIELDS = {
    FFMPEG_PACKET: "std_msgs/Header header, int32 width, int32 height, string encoding, "
    "uint64 pts, uint8 flags, bool is_bigendian, uint8[] data",
    FOXGLOVE_VIDEO: "builtin_interfaces/Time timestamp, string frame_id, uint8[] data, "
    "string format",
}


@cache
def typestore() -> Typestore:
    """Its `types` maps "pkg/msg/Name" to a class. Humble lays out the ones we use as Jazzy does."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, fields in (_VIDEO_FIELDS | FIELDS).items():
        store.register(get_types_from_msg(fields.replace(", ", "\n"), name))
    for file in _definitions_folder().glob("*.msg"):
        name = f"sgg_perception/msg/{file.stem}"
        store.register(get_types_from_msg(file.read_text("utf-8"), name))
    return store


def _definitions_folder() -> Path:
    for package in map(Path, sgg_perception.__path__):
        for folder in (package / "definitions", package.parent / "msg"):
            if (folder / "SceneGraph.msg").is_file():
                return folder
    raise SggError("the .msg files are missing from this install: reinstall sgg_perception")
