"""Finds objects by what a planner knows of them."""

from __future__ import annotations

from collections.abc import Collection, Iterator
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

_CIRCLES = (3.0, 10.0)
"""Metres. The nearest objects are looked for within these, before all are gone through."""


def widening(
    contents: Contents, on: Landmark | None, near: tuple[float, ...], radius: float
) -> Iterator[tuple[list[Landmark], float]]:
    """Ever more objects, each time with the radius within which none is missing; 0 for any."""
    absent = contents.absent.values()
    if on is not None:
        yield [*contents.near(on, margin=0.5), *absent], radius
        return
    for circle in _CIRCLES:
        reach = min(radius or circle, circle)
        found = contents.object_index.near(around(near[0], near[1], reach))
        yield [*(each for each in found if each.id), *absent], reach
        if reach == radius:
            return
    yield list(contents.objects.values()), radius


def with_label(landmarks: list[Landmark], name: str) -> list[Landmark]:
    wanted = {label for label in {each.label for each in landmarks} if snake_case(label) == name}
    return [each for each in landmarks if each.label in wanted]


def meant_label(label: str, given: Collection[str], possible: Collection[str]) -> str:
    """What a word such as "Mugs" stands for. Where any are `possible`, another is refused."""
    if possible:
        return snake_case(Vocabulary({*possible, *given, UNKNOWN}, {}).label(label))
    name = snake_case(label)
    return meant(name, set(map(snake_case, given)), EVERYDAY_CLASSES) or name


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
