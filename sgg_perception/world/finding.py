"""What a planner's words for a label and a colour stand for."""

from __future__ import annotations

from collections.abc import Collection

from sgg_perception.errors import InputError
from sgg_perception.graph import UNKNOWN
from sgg_perception.planning.possible_words import Vocabulary
from sgg_perception.planning.synonyms import EVERYDAY_CLASSES, meant
from sgg_perception.spelling import snake_case
from sgg_perception.world.look import COLOURS


def meant_label(label: str, given: Collection[str], possible: Collection[str]) -> str:
    """What a word such as "Mugs" stands for. Where any are `possible`, another is refused."""
    if possible:
        return snake_case(Vocabulary({*possible, *given, UNKNOWN}, {}).label(label))
    name = snake_case(label)
    return meant(name, set(map(snake_case, given)), EVERYDAY_CLASSES) or name


def meant_colour(colour: str) -> str:
    name = snake_case(colour).replace("gray", "grey")
    if name not in COLOURS:
        raise InputError(f"there is no colour {colour!r}; the colours are {', '.join(COLOURS)}")
    return name
