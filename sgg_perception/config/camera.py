"""Settings that say what a camera sends, where its messages leave that open."""

from typing import Literal

from sgg_perception.config.base import Settings, setting


class CameraSettings(Settings):
    """Camera"""

    max_megapixels: float = setting(64.0, "Larger images are refused.", ge=0.01, le=1000.0)
    depth_scale: float = setting(
        0.0,
        "Metres for each unit of depth. 0 takes integers as millimetres, and floats as metres "
        "unless their values rule that out.",
        ge=0.0,
        le=1e3,
    )
    image_geometry: Literal["auto", "raw", "rectified"] = setting(
        "auto",
        "Whether the image still has the lens distortion that `camera_info` states. "
        "`auto` takes a topic as raw unless its name says `rect` or `undistorted`.",
    )
    camera_axes: Literal["auto", "optical", "body"] = setting(
        "auto",
        "Whether the camera looks along z (`optical`) or x (`body`) of the image's frame. "
        "`auto` reads that from the transform tree.",
    )
    image_up: Literal["auto", "top", "bottom", "left", "right"] = setting(
        "auto", "The edge of the image that is up in the world. `auto` follows gravity."
    )
