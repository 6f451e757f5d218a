"""Which way a camera looks in the frame that its images name.

`Image` asks for an optical frame: x right, y down and z forward. Gazebo by default, and many
hand-written launch files, name the body frame: x forward, y left and z up.
"""

import re

import numpy as np

from sgg_perception.config.scene import DepthSettings
from sgg_perception.errors import InputError
from sgg_perception.sensors.camera_info import Calibration
from sgg_perception.sensors.lens import Array
from sgg_perception.sensors.transforms import Matrix, TransformBuffer, frame_name

OPTICAL: Matrix = np.eye(4)
BODY: Matrix = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
"""The optical frame's pose in a body frame."""

_LEVEL_FRAMES = ("base_link", "base_footprint")
_ALONG, _LEVEL, _PAST_DOWN = 0.7, 0.3, 0.1  # cosines
_ONE_CAMERA = 0.1  # metres, or radians
_FLOOR_SHARE = 0.1


def has_gravity(frame: str, camera_frame: str, settings: DepthSettings) -> bool:
    """Whether z points up in the frame that positions are given in."""
    is_own = frame_name(frame) == frame_name(camera_frame)
    return settings.z_up and "optical" not in frame and not is_own


def find_up(frame: str, transforms: TransformBuffer, settings: DepthSettings) -> Array | None:
    """Against gravity in a frame, lately: by `target_frame`, or by the base that holds it."""
    target = settings.target_frame
    levels = [name for name in transforms.fixed_ancestors(frame) if name.endswith(_LEVEL_FRAMES)]
    for level in [target] * bool(target and has_gravity(target, frame, settings)) + levels:
        if transforms.can_lookup(level, frame, None):
            return transforms.lookup(level, frame, None)[2, :3]
    return None


def optical_pose(frame: str, transforms: TransformBuffer, up: Array | None) -> Matrix | None:
    """The optical frame's pose in `frame`, or None where nothing speaks for or against the rule.

    Raises `InputError` if the frame seems to be a body frame, and the tree does not settle it.
    """
    if "optical" in frame.lower():
        return OPTICAL
    if (below := _optical_descendant(frame, transforms)) is not None:
        return below
    if parent := next(transforms.fixed_ancestors(frame), None):
        mount = transforms.lookup(parent, frame, None)
        if mount[0, 2] > _ALONG and mount[2, 1] < -_ALONG:
            return OPTICAL
    if not re.search("link$", frame.lower()):
        return None
    # Cameras are seldom rolled, so the axis that is level is the one that points sideways.
    if up is not None and abs(up[1]) < _LEVEL < up[2]:
        return BODY
    if up is not None and abs(up[0]) < _LEVEL < -up[1]:
        return OPTICAL
    raise doubt(frame, "is named like a body frame, and no optical frame lies below it")


def stands_as_body(up: Array) -> bool:
    """Whether a body frame would be unrolled, and look anywhere from a little up to straight down.

    An optical frame would then look at the sky, or lie on its side.
    """
    return bool(abs(up[1]) < _LEVEL and up[2] > -_PAST_DOWN and up[0] < _ALONG)


def sees_floor_as_body(depth: Array, camera: Calibration, up: Array) -> bool:
    """Whether an optical frame would look at the sky, while a body frame would see level ground."""
    if abs(up[1]) > _LEVEL or up[2] < 0.5:
        return False
    step = max(1, camera.width // 32)
    rows, columns = np.mgrid[: camera.height : step, : camera.width : step]
    x, y, z = BODY[:3, :3].T @ up
    points = camera.rays(columns, rows) * np.where(
        depth[rows, columns] > 0, depth[rows, columns], np.nan
    )
    normals = np.cross(np.diff(points, axis=1)[..., 1:], np.diff(points, axis=2)[:, 1:], axis=0)
    rise = normals[0] * x + normals[1] * y + normals[2] * z
    is_level = rise > 0.95 * np.linalg.norm(normals, axis=0)
    return bool(is_level.sum() > _FLOOR_SHARE * np.isfinite(rise).sum())


def doubt(frame: str, reason: str) -> InputError:
    return InputError(
        f"the image's frame {frame!r} {reason}: set camera_axes to body if the camera looks along "
        "its x, or to optical if it looks along z"
    )


def _optical_descendant(frame: str, transforms: TransformBuffer) -> Matrix | None:
    names = transforms.descendants(frame, "optical")
    names = [name for name in names if re.search("colou?r|rgb", name.lower())] or names
    poses = [transforms.lookup(frame, name, None) for name in names]
    if any(pose[2, 2] > _ALONG for pose in poses):
        return OPTICAL  # A second name for an optical frame, or its stereo partner.
    if len(poses) > 1 and np.ptp(poses, axis=0).max() > _ONE_CAMERA:
        ahead = all(pose[0, 2] > 0.99 for pose in poses)
        if ahead and max(np.linalg.norm(pose[:3, 3]) for pose in poses) < 2 * _ONE_CAMERA:
            return BODY
        raise doubt(frame, f"holds several cameras ({', '.join(names)})")
    return poses[0] if poses else None
