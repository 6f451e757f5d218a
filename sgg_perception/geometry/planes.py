"""The planes that show in an object's box but are no part of it, such as its table or wall.

They go on outside the box, so the ring of samples around it finds them.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sgg_perception.geometry.projection import Array, DepthCamera
from sgg_perception.geometry.sampling import RING_SPOTS, SAMPLES, SIDE, SPOTS
from sgg_perception.geometry.solids import noise


def _plane_hypotheses(count: int = 20) -> tuple[Array, Array]:
    """Triples of ring spots, and the matrix that spreads each one's plane over the whole ring.

    Inverse depth is linear across the image of a plane, so this is the same for every box.
    """
    turn = np.arange(count)
    bottom = turn * 3 % SIDE
    left, right = (2 * SIDE - 1 - turn % 5, 3 * SIDE - 1 - turn * 2 // 3 % 5)
    triples = np.column_stack([bottom, left, right])
    # With a wall or the table's edge on one side, the other side and the bottom are enough.
    triples[0::4, 1], triples[2::4, 2] = (bottom[0::4] + 3) % SIDE, (bottom[2::4] + 5) % SIDE
    triples[3::8, 0] = 3 * SIDE + bottom[3::8]
    spread = np.zeros((len(RING_SPOTS), count, len(RING_SPOTS)), np.float32)
    for index, triple in enumerate(triples):
        spread[triple, index] = (_RING_TERMS @ np.linalg.inv(_RING_TERMS[triple])).T
    return triples, spread.reshape(len(RING_SPOTS), -1)


_TERMS = np.column_stack([SPOTS, np.ones(len(SPOTS), np.float32)])
_RING_TERMS = _TERMS[SAMPLES:]
_RING_PRODUCTS = (_RING_TERMS[:, :, None] * _RING_TERMS[:, None, :]).reshape(-1, 9).astype(float)
_TRIPLES, _SPREAD = _plane_hypotheses()
# What an object stands on shows below it and beside its foot.
_FOOT = np.where(RING_SPOTS[:, 1] > 0.5, 1.0, 0.3).astype(np.float32)


class Planes(NamedTuple):
    """The plane around each of n boxes."""

    holds: Array
    """n x `SPOTS`: which samples lie on it."""
    clearance: Array
    """n x `SPOTS`: how far each sample stands out of it, towards the camera, in metres."""
    normals: Array
    """n x 3, in the optical frame and away from the camera; zero where there is no plane."""


def surrounding_planes(camera: DepthCamera, boxes: Array, depth: Array) -> Planes:
    """`depth` is n x `SPOTS`."""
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
    clearance = (1 - depth * (plane.astype(np.float32) @ _TERMS.T)) * distance.astype(np.float32)
    holds = (np.abs(clearance) < noise(depth)) & (depth > 0) & found[:, None]
    return Planes(holds, clearance, normals * distance * found[:, None])


def on_crossing_level(heights: Array, depth: Array, candidates: Array) -> Array:
    """Samples of a level surface that crosses a box part way up, as a table does a chair's."""
    sides = np.s_[:, SAMPLES + SIDE : SAMPLES + 3 * SIDE]
    beside, tolerance = np.where(candidates, heights, np.nan)[sides], noise(depth)
    climbs, runs = (abs(np.diff(values)) for values in (beside, depth[sides]))
    is_level = (climbs < tolerance[sides][:, 1:]) & (runs > 2 * tolerance[sides][:, 1:])
    level = np.where(is_level, beside[:, 1:], np.float32(-np.inf)).max(1, keepdims=True)
    rise = heights - level
    stands_out = ((rise > tolerance) & candidates)[:, :SAMPLES].sum(1) > SAMPLES / 5
    return np.asarray((abs(rise) < tolerance) & stands_out[:, None])
