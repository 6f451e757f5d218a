"""What a `CameraInfo` says about the image that came with it."""

from __future__ import annotations

from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from sgg_perception.errors import InputError
from sgg_perception.frame import Distortion, Intrinsics, same_shape
from sgg_perception.sensors.lens import FISHEYE_MODELS, OUTSIDE, Array, Lens, lens_for

# How far the principal point lies from the middle, as a share of the image's side.
_CENTRED, _OFF_CENTRE = 0.1, 0.2
_NEAREST = 0.01  # metres


class Calibration(NamedTuple):
    """A camera, in pixels of the image as it is sent."""

    intrinsics: Intrinsics
    distortion: Distortion | None
    width: int
    height: int

    @property
    def lens(self) -> Lens | None:
        if self.distortion is None:
            return None
        return lens_for(self.intrinsics, self.distortion, self.width, self.height)

    def rays(self, columns: Array, rows: Array) -> Array:
        """3 x ...: the points at depth 1 that pixels show."""
        fx, fy, cx, cy = self.intrinsics
        if lens := self.lens:
            columns, rows = lens.undistort(columns, rows)
        rays = np.ones((3, *columns.shape), np.float32)
        rays[0], rays[1] = (columns - cx) / fx, (rows - cy) / fy
        return rays

    def pixels(self, points: Array) -> tuple[Array, Array]:
        """The columns and rows of 3 x ... points."""
        fx, fy, cx, cy = self.intrinsics
        x, y, z = points
        depth = np.maximum(z, _NEAREST)
        columns, rows = x / depth * fx + cx, y / depth * fy + cy
        if lens := self.lens:
            columns, rows = lens.distort(columns, rows)
        return np.where(z > _NEAREST, columns, np.float32(OUTSIDE)), rows


def read_calibration(info: Any, width: int, height: int, rectified: bool | None) -> Calibration:
    """Raises `InputError` where the message cannot be that of an image of this size."""
    ros2 = hasattr(info, "k")  # ROS 1 has capitals
    k, p, d = (info.k, info.p, info.d) if ros2 else (info.K, info.P, info.D)
    model = info.distortion_model.lower() or "plumb_bob"
    is_bent = not rectified and (any(d) or model in FISHEYE_MODELS)
    raw, ideal = (k[0], k[4], k[2], k[5]), (p[0], p[5], p[2], p[6])
    # K describes the raw image and P the rectified one, but drivers often fill in only one.
    matrices = (raw, ideal) if is_bent or rectified is False else (ideal, raw)
    usable = [Intrinsics(*map(float, m)) for m in matrices if min(m[:2]) > 0 and isfinite(sum(m))]
    if not usable:
        raise InputError("camera_info has no focal length: the camera is not calibrated")
    distortion = Distortion(model, tuple(map(float, d))) if is_bent else None
    return Calibration(_fitted(usable, info, width, height), distortion, width, height)


def _fitted(matrices: list[Intrinsics], info: Any, width: int, height: int) -> Intrinsics:
    """The intrinsics after the driver's cropping, binning and scaling.

    The message should hold the full sensor's size and calibration. Drivers and calibration tools
    often put in the binned image's, for one or both. The principal point shows which they did.
    """
    roi, bins = info.roi, (info.binning_x or 1, info.binning_y or 1)
    stated = (info.width or width * bins[0], info.height or height * bins[1])
    fits = roi.x_offset + roi.width <= stated[0] and roi.y_offset + roi.height <= stated[1]
    window = (roi.width, roi.height) if fits and roi.width and roi.height else stated
    is_binned = all(
        abs(w / b - s) < 1 for w, b, s in zip(window, bins, (width, height), strict=True)
    )
    if stated == (width, height):  # Then any `roi` is the valid part, or has been applied.
        window, is_binned = stated, False
    if not (is_binned or same_shape(window, (width, height))):
        raise InputError(
            f"camera_info is for a {window[0] // bins[0]}x{window[1] // bins[1]} image, "
            f"but the image is {width}x{height}"
        )
    shrink = bins if is_binned else (window[0] / width, window[1] / height)
    if window != stated:
        fx, fy, cx, cy = matrices[0]
        return _shrunk(Intrinsics(fx, fy, cx - roi.x_offset, cy - roi.y_offset), shrink)

    def off_centre(intrinsics: Intrinsics) -> float:
        return max(abs(intrinsics.cx / width - 0.5), abs(intrinsics.cy / height - 0.5))

    readings = [_shrunk(matrix, by) for by in (shrink, (1, 1), bins) for matrix in matrices]
    if off_centre(readings[0]) < _OFF_CENTRE:
        return readings[0]
    if centred := [reading for reading in readings if off_centre(reading) < _CENTRED]:
        return centred[0]
    across, down = readings[0].cx / width, readings[0].cy / height
    if across > 0 and abs(down / across - 1) < _CENTRED:  # A crop seldom moves both alike.
        raise InputError(
            f"camera_info's principal point is that of an image {2 * across:.2g} times the size "
            f"of this {width}x{height} one: calibrate the camera at the size that it sends"
        )
    return readings[0]


def _shrunk(intrinsics: Intrinsics, by: tuple[float, float]) -> Intrinsics:
    fx, fy, cx, cy = intrinsics
    return Intrinsics(fx / by[0], fy / by[1], cx / by[0], cy / by[1])
