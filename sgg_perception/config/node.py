"""Settings that only the ROS node reads."""

import re
from typing import Literal

from pydantic import field_validator

from sgg_perception.config.base import Settings, setting

_NAMESPACE = re.compile(r"/?[A-Za-z]\w*(/[A-Za-z]\w*)*", re.ASCII)


class NodeSettings(Settings):
    """Node"""

    cameras: tuple[str, ...] = setting(
        (), "A namespace for each camera's topics and services. Empty is one camera, without one."
    )
    autostart: bool = setting(True, "Configure and activate without a lifecycle manager.")
    image_qos: Literal["auto", "reliable", "best_effort"] = setting(
        "auto", "Reliability of the camera subscriptions. `auto` follows each topic's publishers."
    )
    converter: Literal["builtin", "cv_bridge"] = setting(
        "builtin", "What turns raw images into RGB. `cv_bridge` needs numpy 1."
    )
    max_rate: float = setting(
        0.0, "The most graphs a second for each camera. 0 is no limit.", live=True, ge=0.0, le=1e3
    )
    silence_timeout: float = setting(
        3.0, "Seconds without an image before diagnostics say so.", live=True, ge=0.1, le=3600.0
    )

    @field_validator("cameras")
    @classmethod
    def _check_cameras(cls, cameras: tuple[str, ...]) -> tuple[str, ...]:
        if not all(map(_NAMESPACE.fullmatch, cameras)):
            raise ValueError("each must be a ROS namespace, such as front or arm/wrist")
        if len({camera.strip("/") for camera in cameras}) < len(cameras):
            raise ValueError("a camera is named twice")
        return cameras
