"""The groups of settings that each half of a frame's work may read. A `Config` is both."""

from sgg_perception.config.geometry import GeometrySettings
from sgg_perception.config.openset import OpenSetSettings, PublishSettings
from sgg_perception.config.scene import DepthSettings, TrackingSettings


class DetectionSettings(OpenSetSettings, PublishSettings, GeometrySettings):
    """From a model's regions to objects."""


class SceneSettings(PublishSettings, GeometrySettings, DepthSettings, TrackingSettings):
    """From objects to the graph."""
