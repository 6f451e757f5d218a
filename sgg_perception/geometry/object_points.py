"""Which of a box's depth samples show its object.

A mask says most of it. But a mask is a pixel or two off at its edge, where the depth may be that of
a far wall, and a model may give no mask at all. So the depth has the last word.
"""

from __future__ import annotations

import cv2
import numpy as np

from sgg_perception.boxes import area
from sgg_perception.detections import Detections
from sgg_perception.geometry.class_facts import MOUNTED, are_among
from sgg_perception.geometry.planes import Planes, on_crossing_level
from sgg_perception.geometry.projection import Array, DepthCamera
from sgg_perception.geometry.sampling import GRID, GRID_SPOTS, IN_BOX, RING_SPOTS, SAMPLES, Samples
from sgg_perception.masks import INSIDE, OUTSIDE, sampled

_CENTRALITY = np.exp(-((GRID_SPOTS - 0.5) ** 2).sum(1) / (2 * 0.25**2))
_SHARES = tuple(GRID_SPOTS[:GRID, 0].tolist())
_LEAST_WEIGHT = 0.1
"""The share of an object, weighted towards its centre, that must have depth."""
_OWNER_CELL = 4


def prior_weights(seen: Detections) -> Array:
    """n x SAMPLES, each row summing to 1: where the object is likely, before depth is read."""
    weights = np.tile(_CENTRALITY, (len(seen), 1))
    if seen.soft_mask.size:
        probs = sampled(seen.soft_mask, _SHARES).reshape(len(seen), SAMPLES)
        inside = probs > INSIDE
        weights *= np.where(inside.any(1, keepdims=True), probs * inside, 1)
    return np.asarray(weights / weights.sum(1, keepdims=True))


def object_points(
    camera: DepthCamera, seen: Detections, samples: Samples, planes: Planes, prior: Array
) -> Array:
    """n x SAMPLES flags. The points of sure objects are kept out of larger ones around them."""
    depth, within = samples.depth, prior > 0
    owners = _smaller_owners(camera, seen, samples.columns[IN_BOX], samples.rows[IN_BOX])
    weights = prior * np.where(owners < 0, np.float32(1), np.float32(0.3))
    candidates = (depth > 0) & ~planes.holds
    candidates[IN_BOX] &= within
    if camera.has_gravity:
        candidates &= ~on_crossing_level(samples.offsets[2], depth, candidates)
    on_plane = planes.holds[IN_BOX] & within
    flat = _is_flat(depth[IN_BOX] > 0, on_plane, weights, prior)
    candidates[flat, :SAMPLES] = on_plane[flat]

    spans = camera.spans(seen.box)
    step = (0.035 + 3 * spans[:, None] / GRID).astype(np.float32)
    nearest, furthest = _depth_ranges(np.where(candidates, depth, np.inf), weights, spans, step)
    depth = depth[IN_BOX]
    kept = candidates[IN_BOX] & (depth >= nearest[:, None]) & (depth <= furthest[:, None])
    kept = _main_piece(depth, kept, weights, step)
    shown = (kept * prior).sum(1) >= _LEAST_WEIGHT
    kept &= shown[:, None]
    theirs = (owners >= 0) & (depth >= nearest[owners]) & (depth <= furthest[owners])
    own = kept & ~(theirs & shown[owners])
    # What is nearly all covered by smaller things keeps their points.
    return np.where((own.sum(1) * 3 >= kept.sum(1))[:, None], own, kept)


def masks_from_depth(kept: Array, depth: Array) -> Array:
    """n x GRID x GRID soft masks, for a model that gives none. Holes side with their neighbours."""
    grids = np.zeros((len(kept), GRID + 2, GRID, 2), np.float32)  # Blank rows part the objects.
    grids[:, :GRID] = np.stack([kept, depth > 0], -1).reshape(len(kept), GRID, GRID, 2)
    blurred = cv2.GaussianBlur(grids.reshape(-1, GRID, 2), (5, 5), 0.7).reshape(grids.shape)
    own, measured = blurred[:, :GRID].transpose(3, 0, 1, 2)
    # Depth alone can mistake what is on a table for the table, so it rules no pixel out.
    probs = ((own + 1e-5) / (measured + 1e-5)).clip(min=1.5 * OUTSIDE)
    return np.asarray(probs * kept.any(1)[:, None, None])


def _is_flat(seen: Array, on_plane: Array, weights: Array, prior: Array) -> Array:
    """Objects that lie in the plane around them, as opposed to those that give no depth."""
    raised, level = ((seen & ~on_plane) * weights).sum(1), (on_plane * weights).sum(1)
    overall = np.mean(seen, 1, where=prior > 0)
    centre_is_seen = (seen * prior).sum(1) >= np.maximum(0.8 * overall, 0.45)
    return np.asarray((raised < 0.2 * level) & centre_is_seen)


def _smaller_owners(camera: DepthCamera, seen: Detections, columns: Array, rows: Array) -> Array:
    """For each sample, the smallest other `sure` box that holds it, if smaller; or else -1."""
    height, width = camera.depth.shape
    cell = max(_OWNER_CELL, width // 160)
    painted = np.full((height // cell + 1, width // cell + 1), -1, np.int16)
    sizes = area(seen.box)
    cells = (seen.box.clip(min=0) / cell).astype(int).tolist()
    order = np.argsort(-sizes)
    # A cabinet keeps the points of its doors.
    is_owner = seen.sure & ~are_among(seen.label, MOUNTED)
    for index in order[is_owner[order]].tolist():
        x0, y0, x1, y1 = cells[index]
        painted[y0 : y1 + 1, x0 : x1 + 1] = index
    owners = painted.take(rows // cell * painted.shape[1] + columns // cell, mode="clip")
    return np.where(sizes.take(owners) < 0.6 * sizes[:, None], owners, -1)


def _depth_ranges(depth: Array, weights: Array, spans: Array, step: Array) -> tuple[Array, Array]:
    """The nearest and furthest depth of each object, given its samples with inf for the unused.

    Depths fall into layers, parted by gaps of `step` times the depth. The object is the layer
    that fills the most of the box's centre and the least of its ring. `spans` is each box's size
    in metres at a depth of 1.
    """
    count, width = depth.shape
    each = np.arange(count)
    order = np.argsort(depth) + each[:, None] * width
    depth = np.minimum(depth.take(order), np.float32(1e6))
    against = np.full((count, len(RING_SPOTS)), -0.7 / len(RING_SPOTS), np.float32)
    weights = np.concatenate([weights, against], 1).take(order) * (depth < 1e6)

    starts = np.ones(depth.shape, bool)
    starts[:, 1:] = depth[:, 1:] - depth[:, :-1] > step * depth[:, :-1]
    layers = np.cumsum(starts).reshape(depth.shape)
    filled = np.bincount(layers.ravel(), np.maximum(weights, 0).ravel())
    worth = np.maximum(np.bincount(layers.ravel(), weights.ravel()), 0.1 * filled)
    chosen = layers == layers[each, worth.take(layers).argmax(1), None]

    # A wall that touches the object joins its layer, but things are seldom much deeper than wide.
    running = np.cumsum(np.maximum(weights, 0) * chosen, 1)
    middle = depth[each, (running >= running[:, -1:] / 2).argmax(1)]
    reach = middle * (0.02 + spans)
    first = chosen.argmax(1)
    nearest, furthest = depth[each, first], depth[each, first + chosen.sum(1) - 1]
    return np.maximum(nearest, middle - reach), np.minimum(furthest, middle + reach)


def _main_piece(depth: Array, kept: Array, weights: Array, step: Array) -> Array:
    """The kept samples that hang together with the object's bulk, or lie at its depth.

    The floor beside a table can be as far away as the table's far end, but does not join it.
    """
    count = len(depth)
    grid = np.zeros((count, GRID + 1, GRID + 1), np.float32)
    grid[:, :-1, :-1] = (depth * kept).reshape(count, GRID, GRID)
    # Gaps take a neighbour's depth, so that holes do not break an object up.
    filled = cv2.dilate(grid.reshape(-1, GRID + 1), np.ones((3, 3), np.uint8)).reshape(grid.shape)
    grid = np.where(grid > 0, grid, filled)[:, :-1, :-1]
    reach = grid * step[:, None]
    # One picture of all the grids, with a pixel for each sample and one for each link.
    links = np.zeros((count, 2 * GRID, 2 * GRID), np.uint8)
    links[:, ::2, ::2] = 1
    links[:, 1:-1:2, ::2] = np.abs(grid[:, 1:] - grid[:, :-1]) < reach[:, 1:]
    links[:, ::2, 1:-1:2] = np.abs(grid[:, :, 1:] - grid[:, :, :-1]) < reach[:, :, 1:]
    labels = cv2.connectedComponents(links.reshape(-1, 2 * GRID), connectivity=4)[1]
    pieces = labels[::2, ::2].reshape(count, SAMPLES).astype(np.intp)

    weights = weights * kept
    mass = np.bincount(pieces.ravel(), weights.ravel())
    middle = np.bincount(pieces.ravel(), (weights * depth).ravel()) / (mass + 1e-12)
    bulk = middle[pieces[np.arange(count), mass.take(pieces).argmax(1)], None]
    return np.asarray(kept & (np.abs(middle.take(pieces) - bulk) <= step * bulk))
