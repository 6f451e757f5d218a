"""Between a lens's pixels and those of the pinhole camera with the same intrinsics.

Images are never resampled: boxes and masks stay in the camera's own pixels, a fisheye keeps its
whole view, and only the few points that geometry samples are corrected.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from sgg_perception.errors import InputError
from sgg_perception.frame import Distortion, Frame, Intrinsics

Array = NDArray[Any]
OUTSIDE = -1e6
"""The column of a point that the camera cannot see."""
FISHEYE_MODELS = ("equidistant", "fisheye", "kannala_brandt")
_MODELS = ("plumb_bob", "rational_polynomial", *FISHEYE_MODELS)
_CELL = 4
_NEWTON_STEPS = 20
_WIDEST = np.tan(np.radians(85))


class Lens:
    """Get one from `lens_for`, since its table takes a moment to make."""

    def __init__(
        self, intrinsics: Intrinsics, distortion: Distortion, width: int, height: int
    ) -> None:
        model, coefficients = distortion
        if model not in _MODELS:
            raise InputError(
                f"the distortion model {model!r} is none of {', '.join(_MODELS)}: use a rectified "
                "topic, or set image_geometry to rectified if this is one"
            )
        self._intrinsics, self._is_fisheye = intrinsics, model in FISHEYE_MODELS
        # The terms after the eighth, for a tilted sensor, move a pixel by less than matters here.
        self._coefficients = [*map(float, coefficients), *[0.0] * 8][:8]
        self._size = width, height
        fx, fy, cx, cy = intrinsics
        columns, rows = -(-width // _CELL) + 2, -(-height // _CELL) + 2
        grid = (np.indices((rows, columns))[::-1] - 0.5) * _CELL - 0.5
        x, y, found = self._solve((grid[0] - cx) / fx, (grid[1] - cy) / fy)
        if not found.any():
            raise InputError(f"the distortion coefficients {list(coefficients)} describe no lens")
        self._reach = float(np.hypot(x, y)[found].max())

        def enlarged(table: Array) -> Array:
            whole = cv2.resize(table.astype(np.float32), None, fx=_CELL, fy=_CELL)
            return np.ascontiguousarray(whole[_CELL : _CELL + height, _CELL : _CELL + width])

        self._columns, self._rows = enlarged(x * fx + cx), enlarged(y * fy + cy)
        self.rayless: Array = np.flatnonzero(enlarged(~found))
        """The flat indices of pixels beyond the lens's model, whose depth cannot be used."""

    def undistort(self, columns: Array, rows: Array) -> tuple[Array, Array]:
        """The pinhole camera's pixels for the lens's. Those outside the image take its edge's."""
        width, height = self._size
        row, column = np.rint(rows).clip(0, height - 1), np.rint(columns).clip(0, width - 1)
        index = row.astype(np.intp) * width + column.astype(np.intp)
        return self._columns.take(index), self._rows.take(index)

    def distort(self, columns: Array, rows: Array) -> tuple[Array, Array]:
        """The lens's pixels for the pinhole camera's."""
        fx, fy, cx, cy = self._intrinsics
        x, y = (columns - cx) / fx, (rows - cy) / fy
        # Beyond the image the polynomials fold back, so there a point just moves straight out.
        beyond = np.maximum(np.hypot(x, y) / self._reach, 1)
        x, y = self._bend(x / beyond, y / beyond)
        return x * beyond * fx + cx, y * beyond * fy + cy

    def _bend(self, x: Array, y: Array) -> tuple[Array, Array]:
        r2 = x * x + y * y
        if self._is_fisheye:
            k1, k2, k3, k4 = self._coefficients[:4]
            radius = np.sqrt(r2) + 1e-9
            angle = np.arctan(radius)
            a2 = angle * angle
            gain = angle / radius * (1 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4))))
            return x * gain, y * gain
        k1, k2, p1, p2, k3, k4, k5, k6 = self._coefficients
        gain = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        gain = gain + 2 * (p2 * x + p1 * y)
        return x * gain + p2 * r2, y * gain + p1 * r2

    def _solve(self, seen_x: Array, seen_y: Array) -> tuple[Array, Array, Array]:
        """The rays that `_bend` takes to these, by Newton's method, and which were found.

        OpenCV's `undistortPoints` stops after five plain steps, short of a wide lens's corners.
        """
        x, y, nudge = seen_x, seen_y, 1e-6
        with np.errstate(all="ignore"):
            for _ in range(_NEWTON_STEPS):
                here = np.array(self._bend(x, y))
                a, c = (self._bend(x + nudge, y) - here) / nudge
                b, d = (self._bend(x, y + nudge) - here) / nudge
                miss_x, miss_y, area = here[0] - seen_x, here[1] - seen_y, a * d - b * c
                x, y = x - (d * miss_x - b * miss_y) / area, y - (a * miss_y - c * miss_x) / area
            is_unfolded = (area > 0) & (x * seen_x + y * seen_y >= -nudge)
            found = is_unfolded & (np.hypot(miss_x, miss_y) < 1e-4) & (np.hypot(x, y) < _WIDEST)
        return np.where(found, x, seen_x), np.where(found, y, seen_y), found


lens_for = lru_cache(maxsize=16)(Lens)


def lens_of(frame: Frame) -> Lens | None:
    """None for a pinhole camera. Raises `InputError` for a distortion that cannot be undone."""
    if frame.distortion is None or frame.intrinsics is None:
        return None
    model, coefficients = frame.distortion
    distortion = Distortion(model, tuple(np.ravel(coefficients).tolist()))
    return lens_for(frame.intrinsics, distortion, frame.width, frame.height)
