"""Depth from any camera or cloud, as the colour camera would have measured it."""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from sgg_perception.errors import InputError
from sgg_perception.sensors.camera_info import Calibration
from sgg_perception.sensors.lens import Array, Lens
from sgg_perception.sensors.transforms import Matrix

# More points than this add time and nothing else: an object is measured at a few hundred.
_MOST_POINTS = 160_000
_SAME_POSE = 1e-3
_CRACK = np.ones((3, 3), np.uint8)
_EMPTY = np.float32(1e9)


def is_identity(pose: Matrix) -> bool:
    return bool(abs(pose - np.eye(4)).max() < _SAME_POSE)


def resized(depth: Array, width: int, height: int) -> Array:
    """Never blended, since a mean of two surfaces is a point in the air."""
    if depth.shape == (height, width):
        return depth
    return np.asarray(cv2.resize(depth, (width, height), interpolation=cv2.INTER_NEAREST_EXACT))


def without_rayless(depth: Array, lens: Lens | None) -> Array:
    """No readings where the lens's model gives no direction, as at the rim of a fisheye."""
    if lens is not None and len(lens.rayless):
        depth = depth.copy()
        depth.put(lens.rayless, 0)
    return depth


def register(depth: Array, source: Calibration, pose: Matrix, colour: Calibration) -> Array:
    """Move a depth image into the colour camera. `pose` is from its optical frame to that one's."""
    if is_identity(pose):
        if source == colour:
            return depth
        return np.asarray(cv2.remap(depth, *_warp(source, colour), cv2.INTER_NEAREST))
    step = stride_for(depth.size)
    points = (_rays(source, step) * depth[::step, ::step]).reshape(3, -1)
    spacing = step * colour.intrinsics.fx / source.intrinsics.fx
    return depth_of_points(moved(points[:, points[2] > 0], pose), colour, spacing)


def stride_for(points: int) -> int:
    """The step along both sides of a grid of points that leaves enough of them."""
    return max(1, int(np.ceil(np.sqrt(points / _MOST_POINTS))))


def moved(points: Array, pose: Matrix) -> Array:
    single = pose.astype(np.float32)
    return np.asarray(single[:3, :3] @ points + single[:3, 3:])


def depth_of_points(points: Array, colour: Calibration, spacing: float | None = None) -> Array:
    """The depth image of 3 x n optical points that lie about `spacing` pixels apart."""
    width, height = colour.width, colour.height
    columns, rows = colour.pixels(points)
    inside = (columns >= -0.5) & (columns < width - 0.5) & (rows >= -0.5) & (rows < height - 0.5)
    count = int(inside.sum())
    if points.size and not count:
        raise InputError(
            "none of the depth lies in the colour camera's view: check their transform"
        )
    # In a finer grid, far points would show between near ones.
    cell = max(1.0, spacing or float(np.sqrt(width * height / max(count, 1))))
    across, down = max(1, int(width / cell)), max(1, int(height / cell))
    column = ((columns[inside] + 0.5) * (across / width)).astype(np.intp).clip(max=across - 1)
    row = ((rows[inside] + 0.5) * (down / height)).astype(np.intp).clip(max=down - 1)
    cells, distances = row * across + column, points[2, inside]
    nearest = np.full(across * down, _EMPTY)
    while len(cells):  # Far faster than `np.minimum.at` before numpy 1.25.
        nearest[cells] = distances
        nearer = distances < nearest[cells]
        cells, distances = cells[nearer], distances[nearer]
    return resized(_without_cracks(nearest.reshape(down, across)), width, height)


def _without_cracks(nearest: Array) -> Array:
    """Fill the gaps of one cell that rounding leaves, but not the shadows behind edges."""
    closed = cv2.morphologyEx(nearest, cv2.MORPH_OPEN, _CRACK)
    depth = np.where(nearest < _EMPTY, nearest, closed)
    return np.where(depth < _EMPTY, depth, np.float32(0))


@lru_cache(maxsize=8)
def _rays(camera: Calibration, step: int) -> Array:
    rows, columns = np.mgrid[: camera.height : step, : camera.width : step]
    return camera.rays(columns, rows)


@lru_cache(maxsize=8)
def _warp(source: Calibration, colour: Calibration) -> tuple[Any, Any]:
    columns, rows = source.pixels(_rays(colour, 1))
    return columns.astype(np.float32), rows.astype(np.float32)
