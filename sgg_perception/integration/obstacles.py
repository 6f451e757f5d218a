"""The world as the solid boxes that an arm must keep out of."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import hypot, radians

import cv2
import numpy as np

from sgg_perception.geometry.class_facts import TABLES
from sgg_perception.geometry.projection import Array
from sgg_perception.integration.object_frames import OBJECT_PREFIX
from sgg_perception.world.level import SAME_HEIGHT
from sgg_perception.world.upright_box import between, bottom_of, corners, outside_by, top_of
from sgg_perception.world_state import THINNEST, WorldObject, WorldState, WorldSurface

_TOLERANCE = 0.01
"""A box whose corners and ends have moved fewer metres than this is as it was."""
_BOARD = 0.03
_TALLEST_TABLE = 1.2


@dataclass(frozen=True, eq=False)
class Obstacle:
    label: str
    box: Array
    """As in `world.upright_box`."""

    def is_like(self, other: Obstacle) -> bool:
        # Each corner goes to the nearest, since a box that is turned by half is the same box.
        across = abs(corners(self.box)[:, None] - corners(other.box)).max(2).min(1).max()
        upwards = (abs(end(self.box) - end(other.box)) for end in (bottom_of, top_of))
        return self.label == other.label and bool(max(across, *upwards) < _TOLERANCE)

    def is_over(self, other: Obstacle) -> bool:
        """Whether their footprints may overlap."""
        middle = np.array([[*self.box[:2], other.box[2]]])
        return bool(outside_by(other.box, middle)[0] < hypot(*self.box[3:5]) / 2)

    def between(self, bottom: float, top: float) -> Obstacle:
        return replace(self, box=between(self.box, min(bottom, top - THINNEST), top))


def obstacles(world: WorldState) -> dict[str, Obstacle]:
    """By name: the objects that are present, and the raised surfaces that belong to none."""
    raised = [each for each in world.surfaces if not each.is_floor and len(each.polygon) > 2]
    highest = {each.object: each.height for each in sorted(raised, key=lambda each: each.height)}
    ground = _Ground(raised, [each.height for each in world.surfaces if each.is_floor])
    present = {each.id: each for each in world.objects if each.status == "present"}
    found = {
        f"{OBJECT_PREFIX}{each.id}": _of_object(each, highest.get(each.id), ground)
        for each in present.values()
    }
    for surface in raised:
        if surface.object not in present:
            board = Obstacle("surface", _board(surface))
            found[f"sgg_surface_{surface.id}"] = ground.filled_under(board)
    return found


def _of_object(found: WorldObject, surface: float | None, ground: _Ground) -> Obstacle:
    size = (max(side, THINNEST) for side in found.size)
    obstacle = Obstacle(found.label, np.array([*found.position, *size, found.yaw]))
    is_table = found.label in TABLES
    # Its box takes in some noise above its top, in which all that stands there would collide.
    if surface is not None and abs(top_of(obstacle.box) - surface) < SAME_HEIGHT:
        obstacle = obstacle.between(bottom_of(obstacle.box), surface)
        is_table |= found.unknown
    return ground.filled_under(obstacle) if is_table and found.on is None else obstacle


def _board(surface: WorldSurface) -> Array:
    polygon = np.array(surface.polygon)
    centre, sides, degrees = cv2.minAreaRect((polygon - polygon[0]).astype(np.float32))
    middle = surface.height - _BOARD / 2
    return np.array([*(polygon[0] + centre), middle, *sides, _BOARD, radians(degrees)])


class _Ground:
    def __init__(self, raised: list[WorldSurface], floors: list[float]) -> None:
        self._boards = np.array([_board(each) for each in raised]).reshape(-1, 7)
        self._floors = floors

    def filled_under(self, table: Obstacle) -> Obstacle:
        """Down to the floor, as legs are seldom seen. A shelf over a counter stays as it is."""
        bottom, top = bottom_of(table.box), top_of(table.box)
        lower = self._boards[self._boards[:, 2] < bottom - SAME_HEIGHT].copy()
        lower[:, 2] = table.box[2]
        if (outside_by(lower, table.box[None, :3]) < 0).any():
            return table
        floor = max((h for h in self._floors if h < top), default=top - _TALLEST_TABLE)
        return table.between(min(floor, bottom), top)
