"""Settings that differ between the cameras of one node."""

from typing import Any, TypeVar

from pydantic import field_validator

from sgg_perception.config.base import Settings, setting

PER_CAMERA = (
    "depth_scale",
    "image_geometry",
    "camera_axes",
    "image_up",
    "sync_tolerance",
    "sync_wait",
    "min_range",
    "max_range",
    "image_qos",
)
_Group = TypeVar("_Group", bound="PerCameraSettings")


class PerCameraSettings(Settings):
    """Cameras that differ"""

    per_camera: tuple[str, ...] = setting(
        (),
        "Values that hold for only one of `cameras`, each as in `wrist.image_up=bottom`. "
        f"They can be given for {', '.join(f'`{name}`' for name in PER_CAMERA)}.",
    )

    def of_camera(self: _Group, camera: str | None) -> _Group:
        """These settings, with the camera's own values in place of the common ones."""
        own = {
            name: value
            for owner, name, value in map(split_entry, self.per_camera)
            if owner == (camera or "").strip("/") and name in type(self).model_fields
        }
        if not own:
            return self
        values: dict[str, Any] = {**dict(self), **own, "per_camera": ()}
        return type(self)(**values)

    @field_validator("per_camera")
    @classmethod
    def _check_entries(cls, entries: tuple[str, ...]) -> tuple[str, ...]:
        for entry in entries:
            camera, name, value = split_entry(entry)
            if not (camera and value):
                raise ValueError(f"{entry!r} is not of the form CAMERA.SETTING=VALUE")
            if name not in PER_CAMERA:
                raise ValueError(f"{name} cannot differ by camera; {', '.join(PER_CAMERA)} can")
        return entries


def split_entry(entry: str) -> tuple[str, str, str]:
    """The camera, the setting and the value. ROS's `:=` will do for `=`."""
    target, _, value = entry.partition("=")
    camera, _, name = target.rpartition(".")
    return camera.strip(" /"), name.strip(" :"), value.strip()
