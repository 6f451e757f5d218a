"""rclpy's message classes by name, as `io.messages` wants them."""

from importlib import import_module
from typing import Any

from sgg_perception.errors import SggError


class _ImportedTypes(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        module, _, short_name = name.replace("/", ".").rpartition(".")
        try:
            self[name] = getattr(import_module(module), short_name)
        except ImportError as error:
            package = name.partition("/")[0]
            raise SggError(f"the ROS package {package} is not installed: {error}") from error
        return self[name]


TYPES = _ImportedTypes()
IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
