"""Boxes that turn about z only. Each is 7 numbers: its centre, its size and its yaw."""

from __future__ import annotations

from math import cos, hypot, pi, sin

import numpy as np

from sgg_perception.geometry.projection import Array

_FITTED_POINTS, _STRAYS = 160, 2
"""A box is fitted to this many points, and leaves this many outside each side."""
_SHARES = (np.arange(_FITTED_POINTS) + 0.5) / _FITTED_POINTS
_YAWS = np.radians(np.arange(0, 180, 2.5))
_AXES = np.array([np.cos(_YAWS), np.sin(_YAWS)], np.float32).T
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2


def fit_box(points: Array, weights: Array) -> Array:
    """The box whose sides the points lie closest to, with its longer side along its yaw."""
    running = np.cumsum(weights)
    chosen = points[np.searchsorted(running, _SHARES * running[-1])]
    middle = chosen[0]
    along = _AXES @ (chosen - middle)[:, :2].T.astype(np.float32)
    ordered = np.sort(along)
    low, high = ordered[:, _STRAYS], ordered[:, -1 - _STRAYS]
    sides, quarter = high - low, len(_YAWS) // 2
    # By area alone, two faces seen from a corner fit a box along their diagonal equally well.
    to_side = np.abs(np.minimum(along - low[:, None], high[:, None] - along))
    to_outline = np.minimum(to_side[:quarter], to_side[quarter:]).mean(1)
    first = int((np.sqrt(sides[:quarter] * sides[quarter:]) + 2 * to_outline).argmin())
    axes = [first, first + quarter]
    if sides[axes[1]] > sides[first]:
        axes.reverse()
    x, y = middle[:2] + (low + high)[axes] / 2 @ _AXES[axes]
    bottom, top = np.sort(chosen[:, 2])[[_STRAYS, -1 - _STRAYS]]
    yaw = (_YAWS[axes[0]] + pi / 2) % pi - pi / 2
    return np.array([x, y, (bottom + top) / 2, *sides[axes], top - bottom, yaw])


def turn(yaw: float) -> Array:
    """The 2 x 2 matrix whose columns are the axes of a frame at this yaw."""
    return np.array([[cos(yaw), -sin(yaw)], [sin(yaw), cos(yaw)]])


def corners(box: Array) -> Array:
    """4 x 2, anticlockwise."""
    return np.asarray(box[:2] + _CORNERS * box[3:5] @ turn(box[6]).T)


def bottom_of(box: Array) -> float:
    return float(box[2] - box[5] / 2)


def top_of(box: Array) -> float:
    return float(box[2] + box[5] / 2)


def diagonal(box: Array) -> float:
    return hypot(*box[3:6].tolist())


def between(box: Array, bottom: float, top: float) -> Array:
    """The same footprint at other heights."""
    box = box.copy()
    box[2], box[5] = (bottom + top) / 2, top - bottom
    return box


def outside_by(boxes: Array, points: Array) -> Array:
    """... x k: how far each of ... x k x 3 points lies beyond a face of its box; under 0 inside."""
    boxes = boxes[..., None, :]
    offsets = points - boxes[..., :3]
    x, y, c, s = offsets[..., 0], offsets[..., 1], np.cos(boxes[..., 6]), np.sin(boxes[..., 6])
    along, across = abs(x * c + y * s) - boxes[..., 3] / 2, abs(y * c - x * s) - boxes[..., 4] / 2
    return np.asarray(
        np.maximum(np.maximum(along, across), abs(offsets[..., 2]) - boxes[..., 5] / 2)
    )
