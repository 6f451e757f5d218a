"""The messages that belong to one image."""

from typing import Any, NamedTuple

from sgg_perception.errors import InputError
from sgg_perception.sensors.axes import OPTICAL
from sgg_perception.sensors.depth_pairing import Received
from sgg_perception.sensors.lens import Array
from sgg_perception.sensors.transforms import Matrix


class Shot(NamedTuple):
    """An image, and all that was known of it when it fell due. Nothing is decoded yet."""

    image: Received
    depth: Received | None = None
    info: Any = None
    depth_info: Any = None
    optical: Matrix = OPTICAL
    """The optical frame's pose in the image's frame."""
    is_presumed_optical: bool = True
    """Whether only the message's definition says that the two are one."""
    up: Array | None = None
    """In the image's frame."""
    pose: Matrix | None = None
    """Of the image's frame in `target_frame`."""
    depth_pose: Matrix | InputError | None = None
    """Of the depth's frame in the image's, where they differ."""
    problem: str = ""
    warning: str = ""
