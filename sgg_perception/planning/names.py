"""How objects are named in patterns, in PDDL and in prompts. A label is only ever text."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterable
from typing import Protocol

from sgg_perception.graph import UNKNOWN
from sgg_perception.planning.synonyms import EVERYDAY_CLASSES, meant
from sgg_perception.spelling import snake_case


class Labelled(Protocol):
    @property
    def id(self) -> int: ...
    @property
    def label(self) -> str: ...
    @property
    def unknown(self) -> bool: ...


def name_among(things: Iterable[Labelled], pattern: str | int) -> str:
    """The label that an everyday name such as "Mugs" stands for here, or else the pattern."""
    labels = {snake_case(each.label) for each in things} | {UNKNOWN}
    name = snake_case(str(pattern))
    return meant(name, labels, EVERYDAY_CLASSES) or name


def has_name(thing: Labelled, name: str) -> bool:
    """`name` is a label in snake case, an id, or empty for any."""
    names = ("", snake_case(thing.label), str(thing.id), f"#{thing.id}")
    return name in names or (name == UNKNOWN and thing.unknown)


def pddl_name(text: str) -> str:
    """A letter, then letters, digits and underscores.

    Other signs become their code points, so that "C++" and "C#" stay apart in every graph.
    """
    signs = unicodedata.normalize("NFD", text.lower())
    spelled = re.sub(r"[^a-z0-9\s_'-]", lambda sign: f"u{ord(sign[0]):x}", signs)
    name = "_".join(re.findall("[a-z0-9]+", spelled))
    return name if name[:1].isalpha() else f"x{name}"


def class_fact(thing: Labelled) -> str:
    kind = "unknown" if thing.unknown else f"is_{pddl_name(thing.label)}"
    return f"({kind} {object_name(thing)})"


def object_name(thing: Labelled) -> str:
    """Its id keeps it apart, so it can do without accents and punctuation."""
    letters = unicodedata.normalize("NFKD", thing.label)
    plain = "".join(c if c.isalnum() else " " for c in letters if not unicodedata.combining(c))
    return f"{pddl_name(plain)}_{thing.id}"


def spoken(thing: Labelled) -> str:
    if thing.unknown:
        return f"unknown object #{thing.id}"
    # A label that is more than words is quoted, so that it cannot pass for a sentence.
    is_words = re.fullmatch(r"\w+([ -]\w+){0,3}", thing.label)
    return f"{thing.label if is_words else quoted(thing.label)} #{thing.id}"


def quoted(text: str) -> str:
    """A JSON string on one line, whose letters stay readable."""
    return json.dumps(text, ensure_ascii=not text.isprintable())
