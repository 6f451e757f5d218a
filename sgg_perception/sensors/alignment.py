"""Makes whatever came as depth into metres for each pixel of the colour image."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sgg_perception.errors import InputError
from sgg_perception.frame import same_shape
from sgg_perception.sensors.axes import BODY, OPTICAL, optical_pose
from sgg_perception.sensors.camera_info import Calibration, read_calibration
from sgg_perception.sensors.clouds import depth_in_place
from sgg_perception.sensors.depth_units import DepthUnit
from sgg_perception.sensors.lens import Array
from sgg_perception.sensors.reprojection import (
    depth_of_points,
    is_identity,
    moved,
    register,
    resized,
    stride_for,
    without_rayless,
)
from sgg_perception.sensors.shot import Shot
from sgg_perception.sensors.topic_names import named_rectified
from sgg_perception.sensors.transforms import Matrix, TransformBuffer, frames_differ


class Geometry(NamedTuple):
    """Whether each topic is rectified. None where nothing says."""

    image: bool | None
    depth: bool | None


def geometry_of(image_topic: str, depth_topic: str, setting: str) -> Geometry:
    if setting != "auto":
        return Geometry(setting == "rectified", named_rectified(depth_topic) or None)
    return Geometry(named_rectified(image_topic), named_rectified(depth_topic))


class DepthAligner:
    """One camera's. Each method raises `InputError` with the reason why there can be no 3D."""

    def __init__(self, depth_scale: float, transforms: TransformBuffer) -> None:
        self.unit = DepthUnit(depth_scale)
        self._transforms = transforms

    def check_info(self, frame: str, shot: Shot) -> None:
        """Refuse another camera's `CameraInfo`. Simulators often give one camera two frames."""
        ours = shot.image.frame_id
        if not frames_differ(frame, ours):
            return
        if self._transforms.can_lookup(ours, frame, None):
            pose = self._transforms.lookup(ours, frame, None)
            if is_identity(pose) or is_identity(self._between_lenses(frame, pose, shot)):
                return
        raise InputError(
            f"camera_info in frame {frame!r} is not aligned to the colour image in {ours!r}: "
            "use the colour camera's camera_info"
        )

    def align(self, values: Array, shot: Shot, colour: Calibration, geometry: Geometry) -> Array:
        """`values` is a depth image, or a cloud's 3 x height x width points."""
        if values.ndim == 3:
            depth = self._from_cloud(values, shot, colour)
        else:
            depth = self._from_image(self.unit.metres(values), shot, colour, geometry)
        return without_rayless(depth, colour.lens)

    def _from_image(
        self, depth: Array, shot: Shot, colour: Calibration, geometry: Geometry
    ) -> Array:
        assert shot.depth is not None
        frame, (height, width) = shot.depth.frame_id, depth.shape
        unaligned = f"depth in frame {frame!r} is not aligned to the colour image"
        if isinstance(shot.depth_pose, InputError):
            raise InputError(f"{unaligned}, and there is {shot.depth_pose}")
        pose = OPTICAL
        if shot.depth_pose is not None and not is_identity(shot.depth_pose):
            pose = self._between_lenses(frame, shot.depth_pose, shot)
        own = shot.depth_info
        if own is not None and not frames_differ(own.header.frame_id, frame):
            follows = geometry.depth is None and is_identity(pose)
            source = self._own_calibration(
                shot, depth, geometry.image if follows else geometry.depth
            )
            if source is not None:
                return register(without_rayless(depth, source.lens), source, pose, colour)
        advice = "give the depth's own camera_info as well, or use the depth registered to colour"
        if not is_identity(pose):
            raise InputError(f"{unaligned}: {advice}")
        if not same_shape((width, height), (colour.width, colour.height)):
            raise InputError(
                f"{width}x{height} depth is not aligned to the {colour.width}x{colour.height} "
                f"colour image: {advice}"
            )
        depth = resized(depth, colour.width, colour.height)
        if geometry.depth and not geometry.image:
            source = read_calibration(shot.info, colour.width, colour.height, rectified=True)
            return register(depth, source, pose, colour)
        return depth

    def _own_calibration(
        self, shot: Shot, depth: Array, rectified: bool | None
    ) -> Calibration | None:
        """None for a broken one that registered depth can do without."""
        try:
            return read_calibration(shot.depth_info, depth.shape[1], depth.shape[0], rectified)
        except InputError as error:
            if shot.depth_pose is None:
                return None
            raise InputError(f"the depth's {error}") from error

    def _from_cloud(self, points: Array, shot: Shot, colour: Calibration) -> Array:
        step = stride_for(points[0].size) if points.shape[1] > 1 else 1
        if (
            points.size
            and (scale := self.unit.scale_of(abs(points[:, ::step, ::step]).max(0))) != 1
        ):
            points = points * np.float32(scale)
        pose = OPTICAL if shot.depth_pose is None else shot.depth_pose
        stated = [] if isinstance(pose, InputError) else [np.linalg.inv(shot.optical) @ pose]
        if (depth := depth_in_place(points, [*stated, OPTICAL, BODY.T], colour)) is not None:
            return depth
        if not stated:
            raise InputError(f"the cloud is not aligned to the colour image, and there is {pose}")
        points = points[:, ::step, ::step].reshape(3, -1)
        return depth_of_points(moved(points[:, points.any(0)], stated[0]), colour)

    def _between_lenses(self, frame: str, pose: Matrix, shot: Shot) -> Matrix:
        """From another camera's optical frame to ours, given the pose of its frame in ours."""
        pose = np.linalg.inv(shot.optical) @ pose
        try:
            theirs = optical_pose(frame, self._transforms, None)
        except InputError:
            theirs = None
        if theirs is None:  # The two look the same way, or their views would not overlap.
            theirs = BODY if pose[2, 0] > abs(pose[2, 2]) else OPTICAL
        return np.asarray(pose @ theirs)
