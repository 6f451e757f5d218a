"""Every setting, declared once. ROS parameters, `--set` and the reference page come from here."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError, model_validator

from sgg_perception.config.model import ModelSettings
from sgg_perception.config.node import NodeSettings
from sgg_perception.config.outputs import OutputSettings
from sgg_perception.config.per_camera import PER_CAMERA, split_entry
from sgg_perception.config.stages import DetectionSettings, SceneSettings, SensorSettings
from sgg_perception.errors import ConfigError, validation_text


class Config(
    ModelSettings, SensorSettings, DetectionSettings, SceneSettings, OutputSettings, NodeSettings
):
    """All settings under flat names, as in `Config(device="cpu", unknown_threshold=0.6)`."""

    def updated(self, changes: Mapping[str, Any]) -> "Config":
        """A copy with `changes` applied. Raises `ConfigError`, naming each refused one."""
        problems = [no_such_setting(name) for name in changes if name not in Config.model_fields]
        if not problems:
            try:
                return Config(**{**self.model_dump(exclude_unset=True), **changes})
            except ValidationError as error:
                problems = [validation_text(error)]
        raise ConfigError("; ".join(problems))

    def fixed_changes(self, before: "Config") -> list[str]:
        """The settings that differ from `before`, though they are not live."""
        return [
            name for name, value in self if value != getattr(before, name) and not is_live(name)
        ]

    @model_validator(mode="after")
    def _check_per_camera(self) -> "Config":
        named = [camera.strip("/") for camera in self.cameras]
        for camera, _, _ in map(split_entry, self.per_camera):
            if camera not in named:
                raise ValueError(f"per_camera names {camera!r}, which is not among cameras {named}")
            try:
                self.of_camera(camera)
            except ValidationError as error:
                raise ValueError(f"per_camera, for {camera}: {validation_text(error)}") from error
        return self


def no_such_setting(name: str) -> str:
    """The message for a mistyped name, with the nearest right one."""
    if "." in str(name) and split_entry(str(name))[1] in PER_CAMERA:
        return f"there is no setting {name!r}; list {name}=VALUE in per_camera"
    (nearest,) = get_close_matches(str(name), Config.model_fields, n=1, cutoff=0)
    return f"there is no setting {name!r}; the nearest is {nearest!r}"


def is_live(name: str) -> bool:
    """Whether a setting can change without a new pipeline."""
    extra = Config.model_fields[name].json_schema_extra
    return isinstance(extra, dict) and bool(extra["live"])
