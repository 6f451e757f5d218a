"""The groups of settings that each stage of a frame's work may read. A `Config` is all of them."""

from sgg_perception.config.camera import CameraSettings
from sgg_perception.config.geometry import GeometrySettings
from sgg_perception.config.openset import OpenSetSettings, PublishSettings
from sgg_perception.config.scene import DepthSettings, TrackingSettings


class SensorSettings(CameraSettings, DepthSettings):
    """From a camera's messages to a frame."""


class DetectionSettings(OpenSetSettings, PublishSettings, GeometrySettings):
    """From a model's regions to objects."""


class SceneSettings(PublishSettings, GeometrySettings, DepthSettings, TrackingSettings):
    """From objects to the graph."""
