"""Settings of 3D, tracking and teaching."""

from sgg_perception.config.base import Settings, setting


class DepthSettings(Settings):
    """3D"""

    target_frame: str = setting("", "The frame of positions. Empty keeps the camera's own.")
    sync_tolerance: float = setting(
        0.02, "The most seconds between an image and its depth.", ge=0.0, le=1.0
    )
    sync_wait: float = setting(
        0.1, "The most seconds that an image waits for its depth and transform.", ge=0.0, le=5.0
    )


class TrackingSettings(Settings):
    """Tracking and teaching"""

    tracking: bool = setting(True, "Keep ids, labels and relations steady from frame to frame.")
