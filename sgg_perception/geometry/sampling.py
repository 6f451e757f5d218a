"""A small fixed sample of the depth in and around each box, whatever its size."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sgg_perception.geometry.projection import Array, DepthCamera, grid_spots, pixels_in, ring_spots

GRID, SIDE = 16, 8
"""The samples along each side of the grid in a box, and of the ring around it."""
SAMPLES = GRID * GRID
# The outer samples lie close to the box's sides, where an object's far edges show.
GRID_SPOTS, RING_SPOTS = grid_spots(GRID, margin=-0.025), ring_spots(SIDE)
SPOTS = np.concatenate([GRID_SPOTS, RING_SPOTS])
IN_BOX, IN_RING = np.s_[..., :SAMPLES], np.s_[..., SAMPLES:]


class Samples(NamedTuple):
    """n boxes x `SPOTS`."""

    columns: Array
    rows: Array
    depth: Array
    offsets: Array
    """3 x ...: the points, less the camera's origin."""

    @classmethod
    def of(cls, camera: DepthCamera, boxes: Array) -> Samples:
        columns, rows = pixels_in(boxes, SPOTS)
        depth = camera.read(columns, rows)
        return cls(columns, rows, depth, camera.offsets(columns, rows, depth))
