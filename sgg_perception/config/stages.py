"""The groups of settings that each stage of a frame's work may read. A `Config` is all of them."""

from pydantic import model_validator

from sgg_perception.config.camera import CameraSettings
from sgg_perception.config.geometry import GeometrySettings
from sgg_perception.config.openset import OpenSetSettings, PublishSettings
from sgg_perception.config.per_camera import PerCameraSettings
from sgg_perception.config.scene import DepthSettings, TrackingSettings
from sgg_perception.config.world import WorldSettings


class SensorSettings(CameraSettings, PerCameraSettings, DepthSettings):
    """From a camera's messages to a frame."""


class DetectionSettings(OpenSetSettings, PublishSettings, GeometrySettings):
    """From a model's regions to objects."""


class SceneSettings(
    PublishSettings,
    GeometrySettings,
    PerCameraSettings,
    DepthSettings,
    TrackingSettings,
    WorldSettings,
):
    """From objects to the graph and the world."""

    @property
    def why_no_world(self) -> str:
        if not self.target_frame:
            return "it needs a target_frame, such as map"
        if not self.z_up or "optical" in self.target_frame:
            return "it needs a target_frame whose z points up"
        return "" if self.tracking else "it needs tracking, which is off"

    @model_validator(mode="after")
    def _check_world(self) -> "SceneSettings":
        if self.world_file and self.why_no_world:
            raise ValueError(f"world_file cannot be used: {self.why_no_world}")
        return self
