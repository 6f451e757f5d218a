"""What a depth image says about points that were measured earlier."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sgg_perception.geometry.projection import Array, DepthCamera
from sgg_perception.geometry.solids import noise

_POSE_ERROR = 0.01
"""How far a pose may misdirect a ray, in radians."""
_PASSED_OF_ALL, _PASSED_OF_MEASURED = 0.4, 0.65
"""The shares of an object's points that rays must pass through for its place to be free space."""
_CROSS = np.array([[0, 1, -1, 0, 0], [0, 0, 0, 1, -1]])
_DRIFTS = np.pad(np.mgrid[-1:1:7j, -1:1:7j].reshape(2, -1).T, ((0, 0), (0, 1)))
"""Where a place may have drifted to. A map keeps its height."""


class Rays(NamedTuple):
    """One value for each point."""

    columns: Array
    rows: Array
    measured: Array
    passed: Array
    """The ray to it, and those beside that, go further."""
    met: Array
    """They end about there."""


def look_along_rays(points: Array, camera: DepthCamera) -> Rays:
    columns, rows, expected = camera.project(points)
    reach = _CROSS * max(1, round(_POSE_ERROR * camera.intrinsics.fx))
    reach = reach.reshape(2, -1, *(1,) * expected.ndim)
    depth = camera.read(
        np.rint(columns).clip(-1e6, 1e6).astype(np.int64) + reach[0],
        np.rint(rows).clip(-1e6, 1e6).astype(np.int64) + reach[1],
    )
    # A hole in the depth is no evidence: black and shiny things make them.
    beyond = np.where(depth > 0, depth, np.inf).min(0) - expected
    measured, margin = np.isfinite(beyond), expected * _POSE_ERROR / 2 + 2 * noise(expected)
    return Rays(columns, rows, measured, measured & (beyond > margin), abs(beyond) <= margin)


def are_vacant(points: Array, camera: DepthCamera, drift: Array) -> Array:
    """Whether each of n sets of points is seen through, wherever `drift` metres may put it."""
    vacant = np.isfinite(drift) & _is_free_space(points, camera)
    for row in np.flatnonzero(vacant & (drift > 0)).tolist():
        vacant[row] = _is_free_space(points[row] + drift[row] * _DRIFTS[:, None], camera).all()
    return np.asarray(vacant)


def _is_free_space(points: Array, camera: DepthCamera) -> Array:
    rays = look_along_rays(points, camera)
    is_most = rays.passed.sum(1) >= _PASSED_OF_MEASURED * rays.measured.sum(1)
    return np.asarray((rays.passed.mean(1) >= _PASSED_OF_ALL) & is_most)
