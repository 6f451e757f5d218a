"""Where on a surface something can be put down."""

from __future__ import annotations

from math import hypot

import cv2
import numpy as np

from sgg_perception.geometry.projection import Array
from sgg_perception.world.contents import Contents
from sgg_perception.world.level import HEADROOM, Level
from sgg_perception.world.upright_box import bottom_of, corners, top_of
from sgg_perception.world_state import FreePlace

_ROOMY = 0.15
"""Metres to spare, beyond which a place is no better for having more."""


def free_places(
    contents: Contents,
    level: Level,
    footprint: tuple[float, float],
    margin: float,
    near: tuple[float, ...] | None,
    limit: int,
) -> list[FreePlace]:
    """Places where the footprint fits at any yaw. They do not overlap each other."""
    radius = hypot(*footprint) / 2
    clearance = _clearance(contents, level)
    cells = np.argwhere(clearance >= radius + margin)
    spots, room = level.to_world(cells[:, ::-1]), clearance[tuple(cells.T)]
    if near is None:
        cost = -np.minimum(room, radius + margin + _ROOMY) - room / 100
    else:
        cost = np.hypot(*(spots - near[:2]).T)
    places: list[FreePlace] = []
    while len(places) < limit and np.isfinite(cost).any():
        best = cost.argmin()
        x, y = spots[best].round(4).tolist()
        position = x, y, round(level.height, 4)
        places.append(FreePlace(position, level.id, round(float(room[best]), 4)))
        cost[((spots - spots[best]) ** 2).sum(1) <= (2 * radius + margin) ** 2] = np.inf
    return places


def _clearance(contents: Contents, level: Level) -> Array:
    """For each cell, the metres to the nearest one that is not known to be bare."""
    free = np.zeros(level.evidence.shape, np.uint8)
    cv2.fillPoly(free, [level.to_cells(level.outline).astype(np.int32)], (1,))
    free &= level.firm & level.bare
    for landmark in contents.object_index.near(level.bounds):
        box = landmark.box
        is_in_the_way = (
            level.height - 0.02 < top_of(box) and bottom_of(box) < level.height + HEADROOM
        )
        # What is larger than the surface is a shelf around it, or its table under another name.
        is_around = box[3] * box[4] > 0.8 * level.area and bottom_of(box) < level.height - 0.02
        if is_in_the_way and not is_around and landmark.id != level.owner:
            cv2.fillConvexPoly(free, level.to_cells(corners(box)).astype(np.int32), (0,))
    distances = cv2.distanceTransform(np.pad(free, 1), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.asarray((distances[1:-1, 1:-1] - 1) * level.cell)
