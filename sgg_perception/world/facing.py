"""Where on the floor a robot can stand to face an object."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import atan2, hypot

import cv2
import numpy as np

from sgg_perception.geometry.projection import Array
from sgg_perception.world.contents import Contents
from sgg_perception.world.grid_index import around
from sgg_perception.world.landmark import Landmark
from sgg_perception.world.level import SAME_HEIGHT
from sgg_perception.world.upright_box import bottom_of, corners, top_of
from sgg_perception.world_state import FacingPose

FURTHEST = 3.0
"""The most metres that can be asked for, as a distance or as a robot's radius."""
_CELL = 0.04
_SLACK = 1.2
"""How many metres further away than was asked a pose may be, as across a wide table."""
_ROBOT_HEIGHT = 1.8
_SCREEN = 0.5
"""What rises this many metres over an object hides it."""
_APART = 0.5

# Each cost is in metres, by which a pose may miss the distance and be as good.
_UNSEEN_COST, _COST_PER_UNSEEN_METRE = 0.15, 0.6
_COST_PER_METRE_DRIVEN = 0.05
_GAIN_PER_METRE_OF_ROOM = 0.5


def facing_poses(
    contents: Contents,
    target: Landmark,
    distance: float,
    robot_radius: float,
    near: Sequence[float],
    limit: int,
) -> list[FacingPose]:
    """Best first. Walls are no objects, so floor that was seen counts for much, as does `near`."""
    x, y, _, length, width, *_ = target.box.tolist()
    furthest = max(distance, robot_radius) + _SLACK
    plan = _Plan(x, y, hypot(length, width) / 2 + furthest + robot_radius)
    floors = [e for e in contents.level_index.near(plan.bounds) if e.id and e.is_floor]
    floors = [e for e in floors if e.height < top_of(target.box) + SAME_HEIGHT]
    height = max(floors, key=lambda each: each.inset(x, y)).height if floors else None

    obstacles = list(_obstacles(contents, plan, height))
    room = plan.distances_to([outline for outline, _ in obstacles]) - 1.5 * _CELL
    gap = plan.distances_to([corners(target.box)])
    screens = [outline for outline, top in obstacles if top > top_of(target.box) + _SCREEN]
    is_possible = (room >= robot_radius) & (gap <= furthest) & ~plan.behind(screens)

    spots, gap, room = plan.spots(is_possible), gap[is_possible], room[is_possible]
    off_floor = plan.distances_to([each.outline for each in floors])[is_possible]
    drive = np.hypot(*(spots - near[:2]).T)
    cost = abs(gap - distance) + _COST_PER_METRE_DRIVEN * drive
    cost += _UNSEEN_COST * (off_floor > 0) + _COST_PER_UNSEEN_METRE * np.minimum(off_floor, drive)
    # Of the poses at one distance, that with the most room faces the table's edge squarely.
    cost -= _GAIN_PER_METRE_OF_ROOM * np.minimum(room, max(distance, robot_radius))

    poses: list[FacingPose] = []
    while len(poses) < limit and np.isfinite(cost).any():
        best = cost.argmin()
        its_x, its_y = spots[best].round(4).tolist()
        position, yaw = (its_x, its_y, round(height or 0.0, 4)), atan2(y - its_y, x - its_x)
        metres, is_seen = round(float(gap[best]), 2), not off_floor[best]
        poses.append(FacingPose(target.id, contents.frame, position, yaw, metres, is_seen))
        cost[np.hypot(*(spots - spots[best]).T) < _APART] = np.inf
    return poses


def _obstacles(
    contents: Contents, plan: _Plan, floor: float | None
) -> Iterator[tuple[Array, float]]:
    """The outline and the top of all that a robot on that floor could drive into."""
    low, high = (-np.inf, np.inf) if floor is None else (floor - SAME_HEIGHT, floor + _ROBOT_HEIGHT)
    for each in contents.object_index.near(plan.bounds):
        if each.id and top_of(each.box) > low and bottom_of(each.box) < high:
            yield corners(each.box), top_of(each.box)
    for level in contents.level_index.near(plan.bounds):
        if level.id and not level.is_floor and low < level.height < high:
            yield level.outline, level.height


class _Plan:
    """A raster of the floor around a spot."""

    def __init__(self, x: float, y: float, reach: float) -> None:
        self.bounds = around(x, y, reach)
        self._centre, self._middle = np.array([x, y]), round(reach / _CELL)

    def spots(self, chosen: Array) -> Array:
        return np.asarray((np.argwhere(chosen)[:, ::-1] - self._middle) * _CELL + self._centre)

    def distances_to(self, outlines: list[Array]) -> Array:
        """In metres, for each cell. Without any outline, they are beyond all measure."""
        free = self._free_of([self._cells(outline) for outline in outlines])
        return np.asarray(cv2.distanceTransform(free, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * _CELL)

    def behind(self, outlines: list[Array]) -> Array:
        """The cells from which the outlines hide the centre. One that holds it hides nothing."""
        shadows, middle = [], self._middle
        for cells in map(self._cells, outlines):
            if cv2.pointPolygonTest(cells, (middle, middle), True) < -2:
                far = (cells - middle) * middle + middle
                shadows.append(cv2.convexHull(np.concatenate([cells, far])))
        return np.asarray(self._free_of(shadows) == 0)

    def _cells(self, outline: Array) -> Array:
        return np.asarray(np.rint((outline - self._centre) / _CELL) + self._middle, np.int32)

    def _free_of(self, polygons: list[Array]) -> Array:
        free = np.ones((2 * self._middle + 1,) * 2, np.uint8)
        for cells in filter(len, polygons):  # One call would leave their overlaps empty.
            cv2.fillPoly(free, [cells], (0,))
        return free
