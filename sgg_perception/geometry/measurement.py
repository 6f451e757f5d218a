"""Where the object in each box is, from a small fixed sample of its depth.

A box also holds the table under its object, the wall behind and whatever stands in front. All of
those go on outside the box, so a ring of samples around it tells them from the object.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from sgg_perception.boxes import area
from sgg_perception.geometry.projection import Array, DepthCamera, grid_spots, pixels_in, ring_spots
from sgg_perception.geometry.solids import enclose, noise

_GRID, _SIDE = 16, 8
SAMPLES = _GRID * _GRID
# The outer samples lie close to the box's sides, where an object's far edges show.
_INSIDE, _RING = grid_spots(_GRID, margin=-0.025), ring_spots(_SIDE)
_SPOTS = np.concatenate([_INSIDE, _RING])
_CENTRALITY = np.exp(-((_INSIDE - 0.5) ** 2).sum(1) / (2 * 0.25**2))
_CENTRALITY /= _CENTRALITY.sum()
_LEAST_WEIGHT = 0.1
"""The share of a box, weighted towards its centre, that must show the object."""
_OWNER_CELL = 4


def _plane_hypotheses(count: int = 20) -> tuple[Array, Array]:
    """Triples of ring spots, and the matrix that spreads each one's plane over the whole ring.

    Inverse depth is linear across the image of a plane, so this is the same for every box.
    """
    turn = np.arange(count)
    bottom = turn * 3 % _SIDE
    left, right = (2 * _SIDE - 1 - turn % 5, 3 * _SIDE - 1 - turn * 2 // 3 % 5)
    triples = np.column_stack([bottom, left, right])
    # With a wall or the table's edge on one side, the other side and the bottom are enough.
    triples[0::4, 1], triples[2::4, 2] = (bottom[0::4] + 3) % _SIDE, (bottom[2::4] + 5) % _SIDE
    triples[3::8, 0] = 3 * _SIDE + bottom[3::8]
    spread = np.zeros((len(_RING), count, len(_RING)), np.float32)
    for index, triple in enumerate(triples):
        spread[triple, index] = (_RING_TERMS @ np.linalg.inv(_RING_TERMS[triple])).T
    return triples, spread.reshape(len(_RING), -1)


_TERMS = np.column_stack([_SPOTS, np.ones(len(_SPOTS), np.float32)])
_RING_TERMS = _TERMS[SAMPLES:]
_RING_PRODUCTS = (_RING_TERMS[:, :, None] * _RING_TERMS[:, None, :]).reshape(-1, 9).astype(float)
_TRIPLES, _SPREAD = _plane_hypotheses()
# What an object stands on shows below it and beside its foot.
_FOOT = np.where(_RING[:, 1] > 0.5, 1.0, 0.3).astype(np.float32)


class Measurement(NamedTuple):
    """n objects in 3D."""

    solids: Array
    """n of `SOLID`."""
    heights: Array
    """n x SAMPLES: the z of each of an object's points; NaN for the other samples."""
    ground: Array
    """n: the z of the level plane that each stands on, or NaN."""


def measure(camera: DepthCamera, boxes: Array, sure: Array) -> Measurement:
    """Measure n boxes. The points of `sure` ones are kept out of larger boxes around them."""
    columns, rows = pixels_in(boxes, _SPOTS)
    depth = camera.read(columns, rows)
    offsets = camera.offsets(columns, rows, depth)
    inside = np.s_[..., :SAMPLES]

    on_plane, normals = _ring_planes(camera, boxes, depth)
    owners = _smaller_owners(camera, boxes, sure, columns[inside], rows[inside])
    weights = _CENTRALITY * np.where(owners < 0, np.float32(1), np.float32(0.3))
    candidates = (depth > 0) & ~on_plane
    if camera.has_gravity:
        candidates &= ~_on_crossing_level(offsets[2], depth, candidates)
    coverage = (depth[inside] > 0) @ _CENTRALITY
    flat = _is_flat(depth[inside] > 0, on_plane[inside], weights, coverage)
    candidates[flat, :SAMPLES] = on_plane[flat, :SAMPLES]

    focal = (camera.intrinsics.fx + camera.intrinsics.fy) / 2
    spans = np.maximum(boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1]) / focal
    step = (0.035 + 3 * spans[:, None] / _GRID).astype(np.float32)
    nearest, furthest = _depth_ranges(np.where(candidates, depth, np.inf), weights, spans, step)
    below = np.s_[:, SAMPLES : SAMPLES + _SIDE]
    in_front = candidates[below] & (depth[below] < nearest[:, None] * (1 - step))
    depth = depth[inside]
    kept = candidates[inside] & (depth >= nearest[:, None]) & (depth <= furthest[:, None])
    kept = _main_piece(depth, kept, weights, step)
    shown = (kept @ _CENTRALITY) >= _LEAST_WEIGHT
    kept &= shown[:, None]
    theirs = (owners >= 0) & (depth >= nearest[owners]) & (depth <= furthest[owners])
    own = kept & ~(theirs & shown[owners])
    kept = np.where((own.sum(1) * 3 >= kept.sum(1))[:, None], own, kept)

    solids = enclose(camera, offsets[inside], depth, kept)
    solids["tolerance"] += spans * solids["depth"] / _GRID
    solids["occluded"] = (in_front.sum(1) >= _SIDE // 2) * spans * solids["depth"]
    solids["coverage"] = coverage
    foot = on_plane[:, SAMPLES:]
    ground = (offsets[2, :, SAMPLES:] * foot).sum(1) / foot.sum(1).clip(min=1) + camera.origin[2]
    level = np.abs(normals @ camera.pose[2, :3]) > 0.9
    stands = solids["valid"] & level & (np.abs(solids["low"][:, 2] - ground) < solids["tolerance"])
    # An object's lowest points were taken for the plane that it stands on.
    bottom = solids["low"][:, 2]
    bottom[stands] = np.clip(ground, bottom - noise(solids["depth"]), bottom)[stands]
    heights = np.where(kept, offsets[2][inside] + camera.origin[2], np.nan)
    return Measurement(solids, heights, np.where(stands, ground, np.nan))


def _ring_planes(camera: DepthCamera, boxes: Array, depth: Array) -> tuple[Array, Array]:
    """The plane around each box: which samples lie on it, and its normal (zero without one)."""
    ring = depth[:, SAMPLES:]
    seen = ring > 0
    inverse = seen / np.where(seen, ring, np.float32(1))
    predicted = (inverse @ _SPREAD).reshape(len(ring), len(_TRIPLES), -1)
    fits = np.abs(predicted * ring[:, None] - 1) < 0.02
    votes = (fits @ _FOOT) * seen[:, _TRIPLES].all(2)
    inliers = fits[np.arange(len(ring)), votes.argmax(1)]
    found = votes.max(1) >= np.maximum(0.45 * (seen @ _FOOT), 4.5)

    moments = (inliers @ _RING_PRODUCTS).reshape(-1, 3, 3) + 1e-9 * np.eye(3)
    plane = np.linalg.solve(moments, ((inverse * inliers) @ _RING_TERMS)[..., None])[..., 0]
    fx, fy, cx, cy = camera.intrinsics
    slopes = plane[:, :2] / np.maximum(boxes[:, 2:] - boxes[:, :2], 1)
    on_axis = plane[:, 2] + (slopes * ((cx, cy) - boxes[:, :2])).sum(1)
    normals = np.column_stack([slopes * (fx, fy), on_axis])
    distance = 1 / (np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9)
    off_plane = np.abs(depth * (plane.astype(np.float32) @ _TERMS.T) - 1)
    on_plane = off_plane * distance.astype(np.float32) < noise(depth)
    on_plane &= (depth > 0) & found[:, None]
    return on_plane, normals * distance * found[:, None]


def _on_crossing_level(heights: Array, depth: Array, candidates: Array) -> Array:
    """Samples of a level surface that crosses a box part way up, as a table does a chair's."""
    sides = np.s_[:, SAMPLES + _SIDE : SAMPLES + 3 * _SIDE]
    beside, tolerance = np.where(candidates, heights, np.nan)[sides], noise(depth)
    climbs, runs = (abs(np.diff(values)) for values in (beside, depth[sides]))
    is_level = (climbs < tolerance[sides][:, 1:]) & (runs > 2 * tolerance[sides][:, 1:])
    level = np.where(is_level, beside[:, 1:], np.float32(-np.inf)).max(1, keepdims=True)
    rise = heights - level
    stands_out = ((rise > tolerance) & candidates)[:, :SAMPLES].sum(1) > SAMPLES / 5
    return np.asarray((abs(rise) < tolerance) & stands_out[:, None])


def _is_flat(seen: Array, on_plane: Array, weights: Array, coverage: Array) -> Array:
    """Objects that lie in the plane around them, as opposed to those that give no depth."""
    raised, level = ((seen & ~on_plane) * weights).sum(1), (on_plane * weights).sum(1)
    centre_is_seen = coverage >= np.maximum(0.8 * seen.mean(1), 0.45)
    return np.asarray((raised < 0.2 * level) & centre_is_seen)


def _smaller_owners(
    camera: DepthCamera, boxes: Array, sure: Array, columns: Array, rows: Array
) -> Array:
    """For each sample, the smallest other `sure` box that holds it, if smaller; or else -1."""
    height, width = camera.depth.shape
    cell = max(_OWNER_CELL, width // 160)
    painted = np.full((height // cell + 1, width // cell + 1), -1, np.int16)
    sizes = area(boxes)
    cells = (boxes.clip(min=0) / cell).astype(int).tolist()
    order = np.argsort(-sizes)
    for index in order[sure[order]].tolist():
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
    against = np.full((count, len(_RING)), -0.7 / len(_RING), np.float32)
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
    grid = np.zeros((count, _GRID + 1, _GRID + 1), np.float32)
    grid[:, :-1, :-1] = (depth * kept).reshape(count, _GRID, _GRID)
    # Gaps take a neighbour's depth, so that holes do not break an object up.
    filled = cv2.dilate(grid.reshape(-1, _GRID + 1), np.ones((3, 3), np.uint8)).reshape(grid.shape)
    grid = np.where(grid > 0, grid, filled)[:, :-1, :-1]
    reach = grid * step[:, None]
    # One picture of all the grids, with a pixel for each sample and one for each link.
    links = np.zeros((count, 2 * _GRID, 2 * _GRID), np.uint8)
    links[:, ::2, ::2] = 1
    links[:, 1:-1:2, ::2] = np.abs(grid[:, 1:] - grid[:, :-1]) < reach[:, 1:]
    links[:, ::2, 1:-1:2] = np.abs(grid[:, :, 1:] - grid[:, :, :-1]) < reach[:, :, 1:]
    labels = cv2.connectedComponents(links.reshape(-1, 2 * _GRID), connectivity=4)[1]
    pieces = labels[::2, ::2].reshape(count, SAMPLES).astype(np.intp)

    weights = weights * kept
    mass = np.bincount(pieces.ravel(), weights.ravel())
    middle = np.bincount(pieces.ravel(), (weights * depth).ravel()) / (mass + 1e-12)
    bulk = middle[pieces[np.arange(count), mass.take(pieces).argmax(1)], None]
    return np.asarray(kept & (np.abs(middle.take(pieces) - bulk) <= step * bulk))
