"""What each object rests on, and whose top each surface is. In doubt, the answer is nothing."""

from __future__ import annotations

import numpy as np

from sgg_perception.geometry.class_facts import (
    CONTAINERS,
    FLOOR_STANDING,
    MOUNTED,
    SECTIONAL,
    TABLES,
)
from sgg_perception.world.contents import Contents
from sgg_perception.world.grid_index import around
from sgg_perception.world.landmark import Landmark
from sgg_perception.world.level import Level
from sgg_perception.world.upright_box import between, bottom_of, corners, outside_by, top_of
from sgg_perception.world.wholes import whole_of

_SUNK, _HOVERING = 0.05, 0.07
"""How far under and over a surface the lowest points of what stands on it may be measured."""
_FEET = 0.25
"""The share of its height by which the unseen feet of a thing on the floor may lift it."""
_CONTACT = 0.03
_THINNEST_BASE = 0.025
"""Depth cannot tell what lies on a thinner thing from what lies beside it."""
_OWNED_POINTS, _OWNED_BY_SECTION = 0.15, 0.03
"""The mask of a counter is mostly its front, and that of a couch its back."""
_LONGEST_LEGS = 1.0


def choose_owner(contents: Contents, level: Level) -> None:
    """A surface belongs to the object that covers most of it, and has points in it."""
    best, owner = 0.0, None
    for landmark in contents.object_index.near(level.bounds) if level.is_raised else ():
        length, width = landmark.measured[3:5].tolist()
        covered = length * width / level.area
        least = 0.15 if landmark.label in TABLES else 0.5
        if not landmark.id or landmark.part_of or covered < least:
            continue
        points = landmark.shape.points
        at_height = points[abs(points[:, 2] - level.height) < _CONTACT, :2]
        share = (level.evidence_at(at_height) > 0).sum() / len(points)
        fit = min(covered, covered**-0.5) * (
            1 + (landmark.label in FLOOR_STANDING) + 2 * (landmark.label in TABLES)
        )
        fit *= 1 + 0.3 * (landmark.id == level.owner)
        is_its = share > (_OWNED_BY_SECTION if landmark.label in SECTIONAL else _OWNED_POINTS)
        if is_its and fit > best:
            best, owner = fit, landmark
    if level.owner != (owner and owner.id):
        level.owner = owner.id if owner else None
        for landmark in contents.object_index.near(level.bounds):
            if landmark.surface == level.id or landmark is owner:
                settle(contents, landmark)


def settle(contents: Contents, landmark: Landmark) -> None:
    """Find its whole or its supporter, and complete its box from what was measured."""
    landmark.settled_update = contents.updates
    _choose_whole(contents, landmark)
    box = landmark.measured
    x, y = box[:2].tolist()
    levels = [level for level in contents.level_index.near(around(x, y, 0.5)) if level.id]
    own = [level for level in levels if level.owner == landmark.id]
    if own and landmark.label in TABLES:
        # A table's mask takes in chairs and clutter, and its top does not.
        top = max(own, key=lambda level: level.area)
        box = between(top.box(), min(bottom_of(box), top.height - _CONTACT), top.height)
    before = landmark.on, landmark.inside, landmark.surface
    landmark.on, landmark.inside, landmark.surface, landmark.box = None, False, None, box
    others = [level for level in levels if level not in own]
    level = None
    if landmark.part_of:
        pass  # Its whole bears it.
    elif landmark.label in FLOOR_STANDING:
        level = _floor_under(landmark, others)
    elif landmark.label not in MOUNTED:
        level = _level_under(landmark, others)
        base, landmark.inside = _object_under(contents, landmark, level)
        if base is not None:
            landmark.on, level = base.id, None
    if level is not None:
        landmark.surface = level.id
        landmark.box = between(box, level.height, max(top_of(box), level.height + 0.005))
        if level.owner and not _carries(contents, landmark, level.owner):
            landmark.on = level.owner
    if before != (landmark.on, landmark.inside, landmark.surface) or box is not landmark.measured:
        contents.put(landmark)


def _choose_whole(contents: Contents, landmark: Landmark) -> None:
    whole = whole_of(contents, landmark)
    if landmark.part_of != (whole and whole.id):
        landmark.part_of = whole.id if whole else None
        contents.touch("object", landmark.id)
        for other in contents.near(landmark):
            if landmark.id in (other.part_of, other.on):
                settle(contents, other)


def _floor_under(landmark: Landmark, levels: list[Level]) -> Level | None:
    (x, y), bottom = landmark.box[:2].tolist(), bottom_of(landmark.box)
    floors = [
        level
        for level in levels
        if level.is_floor and -2 * _SUNK < bottom - level.height < _LONGEST_LEGS
    ]
    # The floor right under furniture is seldom seen.
    return max(floors, key=lambda level: level.inset(x, y), default=None)


def _level_under(landmark: Landmark, levels: list[Level]) -> Level | None:
    box = landmark.box
    (x, y), bottom = box[:2].tolist(), bottom_of(box)
    for level in sorted(levels, key=lambda level: abs(bottom - level.height)):
        hovering = max(_HOVERING, _FEET * box[5]) if level.is_floor else _HOVERING
        if not -_SUNK < bottom - level.height < min(hovering, 3 * _HOVERING):
            continue
        inset = level.inset(x, y)
        if level.is_floor and inset > -box[3] / 2 - 0.2:
            return level
        if box[3] * box[4] > 1.5 * level.area:
            continue
        # An object hides the surface behind it, so the outline may stop at its foot. But what
        # shows above a table's far edge has a drop under it.
        if inset > min(box[4] / 4, 0.05) or (
            inset > -box[4] / 2 - level.cell and (level.evidence_at(corners(box)) >= 0).all()
        ):
            return level
    return None


def _object_under(
    contents: Contents, landmark: Landmark, level: Level | None
) -> tuple[Landmark | None, bool]:
    """The object that it is stacked on or lies in, and whether it is the latter."""
    box = landmark.box
    x, y, z, length, width, height, _ = box.tolist()
    bottom, best, highest = z - height / 2, None, -np.inf
    if level is not None:
        highest = level.height + max(_THINNEST_BASE, 2 * (bottom - level.height) - _CONTACT) / 2
    for other in contents.near(landmark, margin=0):
        its_x, its_y, its_z, its_length, its_width, its_height, _ = other.box.tolist()
        top, is_container = its_z + its_height / 2, other.label in CONTAINERS
        if abs(its_x - x) + abs(its_y - y) > its_length + its_width or its_z - its_height > bottom:
            continue
        area_ratio = its_length * its_width / max(length * width, 1e-6)
        is_in = is_container and area_ratio > 1.5 and top - its_height < bottom < top - _CONTACT
        is_on = (
            abs(bottom - top) < min(_CONTACT, its_height / 2)
            and its_height > _THINNEST_BASE
            and its_width > 0.04
            and area_ratio > 0.5
            and top > highest
            # Two things that hang on one wall, one over the other, do not carry each other.
            and (other.surface or other.on or its_width > 0.15)
            and not (other.label in FLOOR_STANDING and level is not None)
        )
        if not (is_in or is_on) or other.label in MOUNTED or other.part_of:
            continue
        overhang = outside_by(between(other.box, -1e9, 1e9), box[None, :3])[0]
        if overhang > -0.2 * min(width, its_width) or _carries(contents, landmark, other.id):
            continue
        if is_in:
            return other, True
        if is_on:
            best, highest = other, top
    return best, False


def _carries(contents: Contents, landmark: Landmark, other: int | None) -> bool:
    """Whether `other` rests on it, however indirectly."""
    while other in contents.objects and other != landmark.id:
        assert other is not None
        other = contents.objects[other].on
    return other == landmark.id
