"""rclpy's message classes by name, as `io.messages` wants them."""

from importlib import import_module
from typing import Any

from sgg_perception.errors import SggError


class _ImportedTypes(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        module, _, short_name = name.replace("/", ".").rpartition(".")
        try:
            self[name] = getattr(import_module(module), short_name)
        except (ImportError, AttributeError) as error:
            package = name.partition("/")[0]
            raise SggError(f"the ROS package {package} is not installed: {error}") from error
        return self[name]

    def why_missing(self, name: str) -> str:
        """Empty for a type that is installed."""
        try:
            self[name]
        except SggError as error:
            return str(error)
        return ""


TYPES = _ImportedTypes()
_PICTURES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
IMAGE_TYPES = (
    *_PICTURES,
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket",
    "foxglove_msgs/msg/CompressedVideo",
)
DEPTH_TYPES = (*_PICTURES, "sensor_msgs/msg/PointCloud2")
INFO_TYPES = ("sensor_msgs/msg/CameraInfo",)
