"""From soft masks to pixels.

An object's mask travels as a small square of probabilities that is stretched over its box. It is
pasted into the image only for a picture, an image of ids or JSON.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from sgg_perception.boxes import area, node_boxes
from sgg_perception.graph import Mask, SceneGraph

Array = NDArray[Any]
Window = tuple[slice, slice]
NO_OBJECT = -1
"""In an image of ids. It cannot be 0, which is the first id of a graph that is not tracked."""
INSIDE = 0.5
"""The probability over which a pixel belongs to a mask."""
OUTSIDE = 0.2
"""The probability under which it surely does not."""


def fitted(soft_masks: Array, boxes: Array, cut_boxes: Array) -> Array:
    """A model's n masks, for boxes that were cut to the image. Each then has some pixels."""
    if not soft_masks.size:
        return soft_masks
    soft_masks = soft_masks.clip(0, 1)
    for row in np.flatnonzero((boxes != cut_boxes).any(1)).tolist():
        soft_masks[row] = reframed(soft_masks[row], boxes[row], cut_boxes[row])
    # A model that doubts all of an object still says where it is likeliest.
    peaks = soft_masks.max((1, 2))
    faint = peaks <= 1.2 * INSIDE
    soft_masks[faint] = (soft_masks[faint] + 1e-6) / (peaks[faint, None, None] + 1e-6)
    return soft_masks


def reframed(soft_mask: Array, box: Array, new_box: Array) -> Array:
    """A mask that is stretched over `box`, as one over `new_box`."""
    cells, sides = np.array(soft_mask.shape[::-1]), np.maximum(new_box[2:] - new_box[:2], 1e-6)
    scale = (box[2:] - box[:2]) / sides
    shift = (box[:2] - new_box[:2]) / sides * cells + (scale - 1) / 2
    matrix = np.column_stack([np.diag(scale), shift])
    return np.asarray(cv2.warpAffine(soft_mask, matrix, soft_mask.shape[::-1]))


def sampled(soft_masks: Array, shares: tuple[float, ...]) -> Array:
    """n x k x k: the masks at k shares of their boxes' height and width."""
    weights = _interpolation(shares, soft_masks.shape[-1])
    return np.asarray(weights @ soft_masks @ weights.T)


def window_of(box: Sequence[float], shape: Sequence[int]) -> Window:
    """The rows and columns of an image that a box covers: at least one of each."""
    height, width = shape
    x0, y0 = min(max(round(box[0]), 0), width - 1), min(max(round(box[1]), 0), height - 1)
    x1, y1 = min(max(round(box[2]), x0 + 1), width), min(max(round(box[3]), y0 + 1), height)
    return slice(y0, y1), slice(x0, x1)


def paste(
    soft_mask: Array | None, box: Sequence[float], shape: Sequence[int]
) -> tuple[Window, Array]:
    """A box's window, and which pixels of it are inside the mask. With no mask, all are."""
    window = down, across = window_of(box, shape)
    size = across.stop - across.start, down.stop - down.start
    if soft_mask is None:
        return window, np.ones(size[::-1], bool)
    probs = cv2.resize(soft_mask, size)
    inside = probs > INSIDE
    # A box can have fewer pixels than its mask, and miss all of a thin object's.
    return window, inside if inside.any() else probs == probs.max()


def owners(
    soft_masks: Sequence[Array | None], boxes: Array, shape: Sequence[int], ids: Array | None = None
) -> Array:
    """For each pixel, the object that it shows, or `NO_OBJECT`. `ids` default to the rows.

    The smallest mask that claims a pixel gets it: a cup's pixels are not the table's, and a
    handle's are not its door's.
    """
    ids = np.arange(len(boxes), dtype=np.int16) if ids is None else ids
    filled = [1 if m is None else np.count_nonzero(m > INSIDE) / m.size for m in soft_masks]
    image, corners = np.full(shape, NO_OBJECT, ids.dtype), boxes.tolist()
    for row in np.argsort(area(boxes) * filled, kind="stable")[::-1].tolist():
        window, inside = paste(soft_masks[row], corners[row], shape)
        np.copyto(image[window], ids[row], where=inside)
    return image


def id_image(graph: SceneGraph) -> NDArray[np.int32]:
    """Height x width: the id of the visible node that each pixel shows, or `NO_OBJECT`."""
    nodes, shape = [node for node in graph.nodes if node.visible], (graph.height, graph.width)
    if all(node.mask and node.soft_mask is None for node in nodes):  # It was read from JSON.
        image = np.full(shape, NO_OBJECT, np.int32)
        for node in nodes:
            assert node.mask is not None
            image[node.mask.pixels()] = node.id
        return image
    ids = np.array([node.id for node in nodes], np.int32)
    return owners([node.soft_mask for node in nodes], node_boxes(nodes), shape, ids)


def with_masks(graph: SceneGraph, *, overlapping: bool = False) -> SceneGraph:
    """Give each visible node its `mask`. No two share a pixel, unless `overlapping`."""
    if not overlapping:
        return with_masks_from(graph, id_image(graph))
    shape = graph.height, graph.width
    masks = [_encode(*paste(node.soft_mask, node.box, shape), shape) for node in graph.nodes]
    nodes = (replace(node, mask=mask) for node, mask in zip(graph.nodes, masks, strict=True))
    return replace(graph, nodes=tuple(nodes))


def with_masks_from(graph: SceneGraph, ids: Array) -> SceneGraph:
    """Give each visible node the `mask` that it has in the graph's image of ids."""
    nodes, boxes = list(graph.nodes), node_boxes(graph.nodes).tolist()
    for row, node in enumerate(nodes):
        if node.visible:
            window = window_of(boxes[row], ids.shape)
            nodes[row] = replace(node, mask=_encode(window, ids[window] == node.id, ids.shape))
    return replace(graph, nodes=tuple(nodes))


def _encode(window: Window, inside: Array, shape: Sequence[int]) -> Mask:
    """Runs go down the columns. Only the window is searched for them."""
    height, width = shape
    padded = np.zeros((len(inside) + 2, inside.shape[1]), bool)
    padded[1:-1] = inside
    rows, columns = np.divmod(np.flatnonzero(padded[1:] != padded[:-1]), inside.shape[1])
    changes = np.sort((columns + window[1].start) * height + rows + window[0].start)
    if len(inside) == height:  # A run may go on from the foot of a column to the head of the next.
        places, counts = np.unique(changes, return_counts=True)
        changes = places[counts == 1]
    runs = np.diff(changes[changes < height * width], prepend=0, append=height * width)
    packed = coco_mask.frPyObjects({"size": [height, width], "counts": runs}, height, width)
    return Mask((height, width), packed["counts"].decode())


@lru_cache(maxsize=8)
def _interpolation(shares: tuple[float, ...], side: int) -> Array:
    """k x side: the weights that read a row of cells at k shares of its length."""
    places = (np.array(shares) * side - 0.5).clip(0, side - 1)
    return np.asarray((1 - abs(places[:, None] - np.arange(side))).clip(min=0), np.float32)
