"""Gives ids, and keeps them when an object moves or turns out to have been known already."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields
from math import dist

import numpy as np

from sgg_perception.geometry.class_facts import PARTS, SECTIONAL
from sgg_perception.graph import UNKNOWN
from sgg_perception.world.contents import Contents
from sgg_perception.world.correspondence import overlapping
from sgg_perception.world.landmark import Landmark
from sgg_perception.world.support import settle
from sgg_perception.world.upright_box import diagonal
from sgg_perception.world.wholes import FURNITURE_SIZE

LEAST_MOVE = 0.08
"""Metres. Less than this may be an error of the pose."""
_MISPLACED = 0.1
"""Metres by which pose and depth together may misplace a view from across a room."""
_SAME_SIZE = 0.65
_SIDE_THICKNESS = 0.1
_ONE_BOX = 0.65
"""The share of their joint extent along each axis that two outlines of one thing both cover."""
_LASTING = {"id", "label", "is_renamed", "votes", "look", "first_seen_ns", "first_update"}
"""What an object takes with it to another place."""


def admit(contents: Contents, newcomer: Landmark, nearby: Iterable[Landmark]) -> Landmark:
    """Something has been seen at rest for long enough. Returns the object that it is."""
    newcomer.crept = 0
    missing = [*contents.absent.values(), *(each for each in nearby if each.id and each.empty_for)]
    earlier = [each for each in missing if each.last_update < newcomer.last_update]
    settle(contents, newcomer)
    known = _most_alike(
        newcomer,
        [each for each in earlier if each.id in contents.objects and _may_be_at(each, newcomer)],
    )
    if known is None and (twin := _misplaced_twin(contents, newcomer)):
        return _merge(contents, twin, newcomer)
    if known is None:
        contents.publish(newcomer)
        return newcomer
    if known.status == "held":  # The camera sees it in the gripper.
        contents.drop(newcomer)
    else:
        _move(contents, known, newcomer)
    return known


def retire(contents: Contents, landmark: Landmark) -> None:
    """Its place is empty. It is gone, unless it has already been seen elsewhere as a new object."""
    later = [
        each
        for each in contents.recent
        if each.status == "present" and each.first_update > landmark.last_update
    ]
    if (found := _most_alike(landmark, later)) is not None:
        contents.record("merged", found, into=landmark.id)
        _move(contents, landmark, found)
    else:
        contents.set_gone(landmark)


def absorb_double(contents: Contents, landmark: Landmark) -> Landmark:
    """Two views may each have started an object before they overlapped. Returns the one left."""
    others = [other for other in contents.near(landmark, margin=0) if not other.empty_for]
    for other in overlapping(landmark, others):
        if _are_one(contents, landmark, other):
            return _merge(contents, landmark, other)
    return landmark


def _merge(contents: Contents, first: Landmark, second: Landmark) -> Landmark:
    keeper, lost = sorted((first, second), key=lambda each: each.id or float("inf"))
    keeper.add_points(lost.shape.points)
    _take_labels(keeper, lost)
    keeper.was_whole |= lost.was_whole
    if lost.last_update > keeper.last_update:
        keeper.last_update, keeper.last_seen_ns = lost.last_update, lost.last_seen_ns
    if lost.id:
        contents.record("merged", lost, into=keeper.id)
    contents.drop(lost, heir=keeper.id)
    contents.put(keeper)
    contents.touch("points", keeper.id)
    settle(contents, keeper)
    return keeper


def _misplaced_twin(contents: Contents, newcomer: Landmark) -> Landmark | None:
    """What looks like a close neighbour, and was never seen beside it, is that neighbour."""
    reach = _MISPLACED + diagonal(newcomer.measured) / 4
    close = [
        other
        for other in contents.near(newcomer, margin=_MISPLACED)
        if other.is_in_place
        and other.id not in newcomer.seen_with
        and dist(other.measured[:3], newcomer.measured[:3]) < reach
    ]
    return _most_alike(newcomer, close)


def _may_be_at(known: Landmark, newcomer: Landmark) -> bool:
    """What is held rests on nothing, unless it has yet to be lifted."""
    is_resting = newcomer.on or newcomer.surface
    is_elsewhere = dist(known.position, newcomer.position) > LEAST_MOVE
    return not (known.status == "held" and is_resting and is_elsewhere)


def _are_one(contents: Contents, landmark: Landmark, other: Landmark) -> bool:
    """Of two that overlap. If this frame shows them to be two, that is remembered."""
    if landmark.look.is_unlike(other.look):
        return False
    # A model may outline one thing twice: a basket and the fruit in it, or a shelf and its end.
    if _have_one_box(landmark, other) or landmark.label == other.label in SECTIONAL:
        return True
    if other.id in landmark.apart_from or landmark.id in other.apart_from:
        return False
    if other.last_update != landmark.last_update or _is_side(landmark, other):
        return True
    if landmark.label == other.label != UNKNOWN:  # The image's edge or a table cuts one in two.
        return not (landmark.was_whole and other.was_whole)
    if landmark.id:
        landmark.apart_from = {n for n in landmark.apart_from if n in contents.objects} | {other.id}
    return False


def _have_one_box(first: Landmark, second: Landmark) -> bool:
    """A cabinet that is seen only from its front has the box of its door, and is not that door."""
    if (first.label in PARTS) != (second.label in PARTS):
        return False
    lows = np.array([each.shape.points.min(0) for each in (first, second)])
    highs = np.array([each.shape.points.max(0) for each in (first, second)])
    shared, joined = highs.min(0) - lows.max(0), highs.max(0) - lows.min(0)
    return bool((shared > _ONE_BOX * joined).all())


def _is_side(first: Landmark, second: Landmark) -> bool:
    """A model also outlines a whole side of a piece of furniture as a nameless thing."""
    return min(diagonal(first.box), diagonal(second.box)) > FURNITURE_SIZE and any(
        each.label == UNKNOWN and each.box[3:6].min() < _SIDE_THICKNESS for each in (first, second)
    )


def _most_alike(landmark: Landmark, others: Iterable[Landmark]) -> Landmark | None:
    size = diagonal(landmark.measured)
    alike = [
        other
        for other in others
        if _SAME_SIZE < (diagonal(other.measured) + 0.02) / (size + 0.02) < 1 / _SAME_SIZE
        and (UNKNOWN in (landmark.label, other.label) or landmark.votes.keys() & other.votes.keys())
        and other.look.is_like(landmark.look)
    ]

    def unlikeness(other: Landmark) -> float:
        cosine = other.look.cosine(landmark.look) or 0.0
        return 0.02 * min(dist(other.position, landmark.position), 5) - cosine

    return min(alike, key=unlikeness, default=None)


def _move(contents: Contents, landmark: Landmark, found: Landmark) -> None:
    before, was_gone = landmark.position, landmark.status == "gone"
    contents.lift(landmark)
    for each in fields(Landmark):
        if each.name not in _LASTING:
            setattr(landmark, each.name, getattr(found, each.name))
    _take_labels(landmark, found)
    contents.drop(found, heir=landmark.id)
    contents.set_status(landmark, "present")
    contents.touch("points", landmark.id)
    contents.touch("picture", landmark.id)
    settle(contents, landmark)
    if dist(before, landmark.position) > LEAST_MOVE:
        contents.record("moved", landmark)
    elif was_gone:
        contents.record("appeared", landmark)


def _take_labels(keeper: Landmark, lost: Landmark) -> None:
    keeper.look.learn(lost.look, 0.2)
    for label, votes in lost.votes.items():
        keeper.vote(label, votes)
    if lost.is_renamed and not keeper.is_renamed:
        keeper.label, keeper.is_renamed = lost.label, True
