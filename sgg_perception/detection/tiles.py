"""A very wide or tall picture as overlapping tiles.

Shrunk whole, a panorama leaves its objects a few pixels each, in a shape that no model has seen.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from math import ceil
from operator import add

import numpy as np

from sgg_perception.boxes import iou
from sgg_perception.detections import Array, Detections
from sgg_perception.frame import Frame
from sgg_perception.masks import reframed

# In lengths of the picture's short side. An object as long as the overlap is whole in some tile.
_LONGEST_WHOLE, _TILE, _OVERLAP = 2.5, 1.7, 0.7
_EDGE = 0.02
_MOST_TILES = 16
_LEAST_SIDE = 32  # pixels
_SAME_IOU = 0.6


def tiles_of(frame: Frame) -> list[Frame]:
    """The frame itself, if it has an ordinary shape."""
    axis, spans = _spans(frame)
    if len(spans) == 1:
        return [frame]
    tiles = []
    for start, end in spans.tolist():
        window = np.s_[start:end] if axis else np.s_[:, start:end]
        rgb = np.ascontiguousarray(frame.rgb[window])
        depth = None if frame.depth is None else frame.depth[window]
        if intrinsics := frame.intrinsics:
            cx, cy = intrinsics.cx - start * (not axis), intrinsics.cy - start * axis
            intrinsics = intrinsics._replace(cx=cx, cy=cy)
        tiles.append(replace(frame, rgb=rgb, depth=depth, intrinsics=intrinsics))
    return tiles


def tile_at(frame: Frame, point: Array) -> tuple[Frame, Array]:
    """The tile whose middle is nearest to a point, and its top left corner in the frame."""
    axis, spans = _spans(frame)
    number = int(abs(spans.mean(1) - point[axis]).argmin())
    return tiles_of(frame)[number], spans[number, 0] * (np.arange(2) == axis)


def stitched(parts: Sequence[Detections], frame: Frame) -> Detections:
    """The regions of each of `tiles_of(frame)` as the frame's, with each object once."""
    if len(parts) == 1:
        return parts[0]
    axis, spans = _spans(frame)
    edge, along = _EDGE * min(frame.width, frame.height), [axis, axis + 2]
    kept = []
    for number, part in enumerate(parts):
        box = part.box.copy()
        box[:, along] += spans[number, 0]
        low, high = box[:, along].T
        # What this tile cuts and its neighbour shows more of is left to the neighbour.
        left_to_next = left_to_last = np.zeros(len(box), bool)
        if number + 1 < len(spans):
            left_to_next = (high > spans[number, 1] - edge) & (low > spans[number + 1, 0] + edge)
        if number:
            left_to_last = (low < spans[number, 0] + edge) & (high < spans[number - 1, 1] - edge)
        kept.append(part.updated(box=box)[~(left_to_next | left_to_last)])
    tiles = np.repeat(np.arange(len(kept)), [len(part) for part in kept])
    regions = reduce(add, kept)
    return _merged(regions, _groups(regions, tiles, spans, along))


def _spans(frame: Frame) -> tuple[int, Array]:
    """The long axis, 0 for x, and where each tile starts and ends along it."""
    short, long = sorted((frame.width, frame.height))
    axis = int(frame.height > frame.width)
    if long <= _LONGEST_WHOLE * short or short < _LEAST_SIDE:
        return axis, np.array([[0, long]])
    overlap = _OVERLAP * short
    count = min(ceil((long - overlap) / (_TILE * short - overlap)), _MOST_TILES)
    length = ceil((long - overlap) / count + overlap)
    starts = np.linspace(0, long - length, count).round().astype(int)
    return axis, np.column_stack([starts, starts + length])


def _groups(regions: Detections, tiles: Array, spans: Array, along: list[int]) -> Array:
    """For each region, the first that shows the same object, as seen where two tiles overlap."""
    first = np.arange(len(regions))
    for tile in range(1, len(spans)):
        shared = regions.box.copy()
        shared[:, along] = shared[:, along].clip(spans[tile, 0], spans[tile - 1, 1])
        before, here = np.flatnonzero(tiles == tile - 1), np.flatnonzero(tiles == tile)
        is_alike = regions.label[before, None] == regions.label[here]
        is_same = is_alike & (iou(shared[before], shared[here]) > _SAME_IOU)
        worth = is_same * np.outer(regions.score[before], regions.score[here])
        while worth.any():
            row, column = np.unravel_index(worth.argmax(), worth.shape)
            first[here[column]] = first[before[row]]
            worth[row], worth[:, column] = 0, 0
    return first


def _merged(regions: Detections, groups: Array) -> Detections:
    """The surest of each group, with the extent and the relations of all its members."""
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    box, soft_mask = regions.box.copy(), regions.soft_mask.copy()
    predicate, prob = regions.predicate.copy(), regions.predicate_prob.copy()
    best = [int(rows[regions.score[rows].argmax()]) for rows in members]
    for row, rows in zip(best, members, strict=True):
        if len(rows) == 1:
            continue
        box[row] = *regions.box[rows, :2].min(0), *regions.box[rows, 2:].max(0)
        if soft_mask.size:
            pieces = (reframed(regions.soft_mask[r], regions.box[r], box[row]) for r in rows)
            soft_mask[row] = reduce(np.maximum, pieces)
        for names, probs in ((predicate, prob), (predicate.T, prob.T)):
            surest, each = rows[probs[rows].argmax(0)], np.arange(len(regions))
            names[row], probs[row] = names[surest, each], probs[surest, each]
    columns = {"box": box, "soft_mask": soft_mask, "predicate": predicate, "predicate_prob": prob}
    return regions.updated(**columns)[best].updated(id=np.arange(len(best)))
