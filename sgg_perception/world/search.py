"""Finds objects by what a planner knows of them."""

from __future__ import annotations

from collections.abc import Collection
from heapq import nsmallest
from math import dist

from sgg_perception.errors import InputError
from sgg_perception.graph import UNKNOWN
from sgg_perception.planning.possible_words import Vocabulary
from sgg_perception.planning.synonyms import EVERYDAY_CLASSES, meant
from sgg_perception.spelling import snake_case
from sgg_perception.world.contents import Contents
from sgg_perception.world.grid_index import around
from sgg_perception.world.landmark import Landmark
from sgg_perception.world.look import COLOURS

_INDEXED_RADIUS = 30.0
"""Past this many metres, going through all objects is faster than going through the index."""


def candidates(
    contents: Contents, on: Landmark | None, near: tuple[float, ...] | None, radius: float
) -> list[Landmark]:
    """All objects that may fit, by the cheapest way to narrow them down."""
    if on is not None:
        present = contents.near(on, margin=0.5)
    elif near is not None and 0 < radius < _INDEXED_RADIUS:
        found = contents.object_index.near(around(near[0], near[1], radius))
        present = [each for each in found if each.id]
    else:
        return list(contents.objects.values())
    return [*present, *contents.absent.values()]


def with_label(landmarks: list[Landmark], label: str, possible: Collection[str]) -> list[Landmark]:
    """Where `possible` lists the labels that there can be, any other is refused."""
    labels = {each.label for each in landmarks}
    spelt = set(map(snake_case, labels))
    name = snake_case(label)
    if possible:
        name = Vocabulary({*possible, *labels, UNKNOWN}, {}).label(label)
    name = meant(name, spelt, () if possible else EVERYDAY_CLASSES) or name
    wanted = {each for each in labels if snake_case(each) == name}
    return [each for each in landmarks if each.label in wanted]


def with_colour(landmarks: list[Landmark], colour: str) -> list[Landmark]:
    name = snake_case(colour).replace("gray", "grey")
    if name not in COLOURS:
        raise InputError(f"there is no colour {colour!r}; the colours are {', '.join(COLOURS)}")
    return [each for each in landmarks if each.look.colour == name]


def nearest(
    landmarks: list[Landmark], near: tuple[float, ...], radius: float, limit: int
) -> list[Landmark]:
    """Those that are present come first. A `near` without z measures on the floor plan."""
    axes = len(near)
    ranked = [
        (each.status == "gone", dist(each.box.tolist()[:axes], near), each.id, each)
        for each in landmarks
    ]
    if radius:
        ranked = [entry for entry in ranked if entry[1] <= radius]
    return [entry[-1] for entry in nsmallest(limit, ranked)]
