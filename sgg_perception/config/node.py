"""Settings that only the ROS node reads."""

from sgg_perception.config.base import Settings, setting


class NodeSettings(Settings):
    """Node"""

    max_rate: float = setting(
        0.0, "The most graphs a second for each camera. 0 is no limit.", live=True, ge=0.0, le=1e3
    )
