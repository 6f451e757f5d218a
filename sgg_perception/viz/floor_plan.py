"""The world from above."""

from __future__ import annotations

from math import ceil, floor

import cv2
import numpy as np
from numpy.typing import NDArray

from sgg_perception.viz.canvas import Canvas, make_tag
from sgg_perception.viz.style import caption, colour_of
from sgg_perception.world_state import Polygon, WorldState

_SIDE = 1400
_MARGIN = 0.4
_GROUND, _GRID, _FLOOR, _SURFACE = (22, 24, 30), (52, 56, 66), (38, 42, 52), (88, 96, 116)


def draw_world(world: WorldState) -> NDArray[np.uint8]:
    """x points right and y up. The grid's lines are a metre apart, or ten in a large world."""
    objects = [each for each in world.objects if each.status == "present"]
    outlines = [each.footprint for each in objects] + [each.polygon for each in world.surfaces]
    spots = np.concatenate([np.reshape(each, (-1, 2)) for each in outlines] or [np.zeros((1, 2))])
    low, high = spots.min(0) - _MARGIN, spots.max(0) + _MARGIN
    scale = _SIDE / (high - low).max()
    width, height = np.ceil((high - low) * scale).clip(64).astype(int).tolist()
    picture = np.full((height, width, 3), _GROUND, np.uint8)

    def pixels(polygon: Polygon) -> NDArray[np.int32]:
        return np.array(np.subtract(polygon, (low[0], high[1])) * (scale, -scale) + 0.5, np.int32)

    for surface in sorted(world.surfaces, key=lambda each: each.height):
        corners = [pixels(surface.polygon)]
        cv2.fillPoly(picture, corners, _FLOOR if surface.is_floor else _SURFACE, cv2.LINE_AA)
        cv2.polylines(picture, corners, True, _GROUND, 1, cv2.LINE_AA)
    step = 10 ** max(0, ceil(np.log10(25 / scale)))
    for metre in range(floor(low[0] / step) * step, ceil(high[0]), step):
        cv2.polylines(picture, [pixels(((metre, low[1]), (metre, high[1])))], False, _GRID)
    for metre in range(floor(low[1] / step) * step, ceil(high[1]), step):
        cv2.polylines(picture, [pixels(((low[0], metre), (high[0], metre)))], False, _GRID)
    footprints = [pixels(each.footprint) for each in objects]
    for each, corners_of_one in zip(objects, footprints, strict=True):
        cv2.polylines(picture, [corners_of_one], True, colour_of(each), 2, cv2.LINE_AA)

    boxes = np.array([(*each.min(0), *each.max(0)) for each in footprints], float).reshape(-1, 4)
    canvas = Canvas(picture, boxes[:0])
    for each, (x0, y0, x1, y1) in zip(objects, boxes.tolist(), strict=True):
        tag = make_tag(caption(each, with_id=True), "", 13, _GROUND, colour_of(each))
        above, left = y0 - tag.height, x1 - tag.width
        canvas.place(tag, [(x0, above), (x0, y1), (left, above), (left, y1), (x1, y0)], 0.2)
    canvas.paint_tags()
    return canvas.pixels
