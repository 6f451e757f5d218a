"""How far two upright 3D boxes agree. Each is 7 numbers: its centre, its size and its yaw."""

from collections.abc import Iterator
from math import degrees, pi

import numpy as np

from sgg_perception.geometry.projection import Array
from sgg_perception.world.upright_box import bottom_of, corners, top_of, turn


def box_iou(first: Array, second: Array) -> float:
    """By volume."""
    height = min(top_of(first), top_of(second)) - max(bottom_of(first), bottom_of(second))
    if height <= 0:
        return 0.0
    # OpenCV's intersections go wrong where two sides lie on one line, as a good match's do.
    outline = [complex(x, y) for x, y in (corners(first) - second[:2]) @ turn(second[6])]
    for half in (second[[3, 4, 3, 4]] / 2).tolist():
        outline = [corner * -1j for corner in _left_of(outline, half)]
    sides = zip(outline, outline[1:] + outline[:1], strict=True)
    shared = height * sum((start.conjugate() * end).imag for start, end in sides) / 2
    return float(shared / (first[3:6].prod() + second[3:6].prod() - shared))


def _left_of(outline: list[complex], limit: float) -> Iterator[complex]:
    """The part of a convex outline whose x is at most `limit`."""
    for start, end in zip(outline, outline[1:] + outline[:1], strict=True):
        if start.real <= limit:
            yield start
        if (start.real <= limit) != (end.real <= limit):
            yield start + (end - start) * (limit - start.real) / (end.real - start.real)


def box_errors(found: Array, true: Array) -> tuple[float, float, float]:
    """Metres between the centres, metres that the worst side is off, and degrees of heading.

    A box that is given a quarter turn, with its length and width swapped, is the same box.
    """
    quarters = round((found[6] - true[6]) / (pi / 2))
    size = found[[4, 3, 5]] if quarters % 2 else found[3:6]
    return (
        float(np.linalg.norm(found[:3] - true[:3])),
        float(abs(size - true[3:6]).max()),
        degrees(abs(found[6] - true[6] - quarters * pi / 2)),
    )
