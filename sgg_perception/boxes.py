"""Arithmetic on x0, y0, x1, y1 boxes, for numpy arrays and torch tensors alike."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from sgg_perception.graph import Node

Array = TypeVar("Array", bound=Any)
_TINY = 1e-9
SAME_OBJECT_IOU = 0.5
"""Two boxes that overlap by more show one object, unless more is known of them."""


def node_boxes(nodes: Iterable["Node"]) -> NDArray[np.float32]:
    """n x 4, also for no nodes."""
    return np.array([node.box for node in nodes], np.float32).reshape(-1, 4)


def area(boxes: Array) -> Array:
    """(..., 4) -> (...)."""
    result: Array = (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])
    return result


def intersection(first: Array, second: Array) -> Array:
    """Shared area of every pair: (..., n, 4), (..., m, 4) -> (..., n, m)."""
    a, b = first[..., :, None, :], second[..., None, :, :]
    width = a[..., 2].clip(max=b[..., 2]) - a[..., 0].clip(min=b[..., 0])
    height = a[..., 3].clip(max=b[..., 3]) - a[..., 1].clip(min=b[..., 1])
    result: Array = width.clip(min=0) * height.clip(min=0)
    return result


def iou(first: Array, second: Array) -> Array:
    """Intersection over union of every pair: (..., n, 4), (..., m, 4) -> (..., n, m)."""
    shared = intersection(first, second)
    union = area(first)[..., :, None] + area(second)[..., None, :] - shared
    result: Array = shared / (union + _TINY)
    return result


def share_inside(inner: Array, outer: Array) -> Array:
    """How much of each `inner` box lies in each `outer` one: (..., n, m)."""
    result: Array = intersection(inner, outer) / (area(inner)[..., :, None] + _TINY)
    return result


def suppress(repeats: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which of n objects, listed best first, are kept. `repeats[a, b]` says that b repeats a."""
    kept = np.ones(len(repeats), bool)
    for row in np.flatnonzero(np.triu(repeats, 1).any(1)).tolist():
        if kept[row]:
            kept[row + 1 :] &= ~repeats[row, row + 1 :]
    return kept
