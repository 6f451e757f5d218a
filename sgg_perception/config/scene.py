"""Settings of 3D, tracking and teaching."""

from pydantic import model_validator

from sgg_perception.config.base import Settings, setting


class DepthSettings(Settings):
    """3D"""

    target_frame: str = setting(
        "", "The frame of positions, such as `map` or `odom`. Empty keeps the camera's own."
    )
    z_up: bool = setting(
        True,
        "Whether z points up in `target_frame`, which `on`, `above` and surfaces need. "
        "It never does in an optical frame.",
    )
    sync_tolerance: float = setting(
        0.02, "The most seconds between an image and its depth.", ge=0.0, le=1.0
    )
    sync_wait: float = setting(
        0.2, "The most seconds that an image waits for its depth and transform.", ge=0.0, le=5.0
    )
    min_range: float = setting(
        0.0, "Objects measured nearer than this many metres are dropped.", live=True, ge=0.0, le=1e3
    )
    max_range: float = setting(
        0.0,
        "Objects measured further than this many metres are dropped. 0 is no limit.",
        live=True,
        ge=0.0,
        le=1e3,
    )
    near_distance: float = setting(
        0.3, "Objects with a gap under this many metres are `near`.", live=True, ge=0.0, le=100.0
    )
    surfaces: bool = setting(
        True, "Publish a level surface that holds objects and has no other name.", live=True
    )

    @model_validator(mode="after")
    def _check_range(self) -> "DepthSettings":
        if 0 < self.max_range <= self.min_range:
            raise ValueError("max_range must be over min_range, or 0")
        return self


class TrackingSettings(Settings):
    """Tracking and teaching"""

    tracking: bool = setting(True, "Keep ids, labels and relations steady from frame to frame.")
    memory: float = setting(
        30.0,
        "Seconds that an unseen object is remembered, where its place in `target_frame` is known.",
        live=True,
        ge=0.0,
        le=86_400.0,
    )
    image_memory: float = setting(
        2.0, "Seconds that any other unseen object is remembered.", live=True, ge=0.0, le=60.0
    )
    max_remembered: int = setting(
        64, "The most unseen objects remembered for each camera.", live=True, ge=0, le=1000
    )
    taught_file: str = setting(
        "",
        "Where taught objects are kept. Empty is `sgg_perception/taught.json` in "
        "`$XDG_DATA_HOME`, or else in `~/.local/share`.",
    )
    taught_threshold: float = setting(
        0.57,
        "How like a taught example an object must look, as a cosine.",
        live=True,
        ge=0.0,
        le=1.0,
    )
