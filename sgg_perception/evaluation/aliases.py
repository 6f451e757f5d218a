"""Matches the names that a model uses with those of the annotations."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import yaml

from sgg_perception.config.yaml_text import load_yaml
from sgg_perception.errors import InputError
from sgg_perception.fixtures import DEFAULT_CLASSES, FIXTURES
from sgg_perception.graph import UNKNOWN, Node
from sgg_perception.planning.synonyms import CLASS_ALIASES, PREDICATE_ALIASES
from sgg_perception.spelling import snake_case


class Aliases(NamedTuple):
    """A user's own table: each name, and the one that it stands for."""

    classes: Mapping[str, str] = {}
    predicates: Mapping[str, str] = {}


NO_ALIASES = Aliases()


def read_aliases(path: Path | None) -> Aliases:
    """Read YAML or JSON such as `predicates: {on: [atop, upon]}`."""
    if path is None:
        return NO_ALIASES
    try:
        document = load_yaml(path.read_bytes(), only_words=True) or {}
        if not isinstance(document, dict) or not set(document) <= set(Aliases._fields):
            raise InputError("expected the sections `classes` and `predicates`, and no others")
        return Aliases(**{name: _section(name, table or {}) for name, table in document.items()})
    except (InputError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {' '.join(str(error).split())}") from error


def _section(section: str, table: object) -> dict[str, str]:
    if not isinstance(table, dict):
        raise InputError(f"`{section}` must hold indented lines such as `name: [alias, alias]`")
    meanings = {snake_case(name): snake_case(name) for name in table}
    for name, value in table.items():
        for alias in value.split(",") if isinstance(value, str) else value:
            if not isinstance(alias, str) or isinstance(value, dict):
                raise InputError(f"{section}: {name} must be followed by a list of names")
            if meanings.setdefault(snake_case(alias), snake_case(name)) != snake_case(name):
                raise InputError(f"{section}: {alias.strip()!r} is given two meanings")
    return meanings


class Names:
    """Brings classes to the model's words, and predicates to the annotations'.

    The built-in table never merges two words of one side, as that would inflate a benchmark's
    figures. A user's table does, on both sides.

    Where the model has COCO's classes and the fixtures, only COCO's are `known`: a named fixture is
    then an unknown object, as it is for every other COCO detector.
    """

    def __init__(
        self, known: Iterable[str], predicates: Iterable[str] = (), aliases: Aliases = NO_ALIASES
    ) -> None:
        self._classes = _Vocabulary(known, CLASS_ALIASES, aliases.classes)
        self._predicates = _Vocabulary(predicates, PREDICATE_ALIASES, aliases.predicates)
        named = self._classes.words - {UNKNOWN}
        is_default = named >= set(map(self.label, DEFAULT_CLASSES))
        self._fixtures = frozenset(map(self.label, FIXTURES))
        self.fixtures = self._fixtures if is_default else frozenset()
        self.known = named - self.fixtures
        self.predicates = self._predicates.words

    def label(self, name: str) -> str:
        return self._classes[name]

    def open_label(self, name: str) -> str:
        """The same, with one name for every class outside the known ones."""
        label = self._classes[name]
        return label if label in self.known else UNKNOWN

    def is_unknown(self, node: Node) -> bool:
        """Whether a node counts as the claim that an unknown object is there."""
        label = self._classes[node.label]
        is_fixture = label in self._fixtures and label not in self.known
        return node.unknown or label == UNKNOWN or is_fixture

    def predicate(self, name: str) -> str:
        return self._predicates[name]


class _Vocabulary(dict[str, str]):
    """Looks a name up once: itself if it is one of `words`, or else its first alias that is."""

    def __init__(self, words: Iterable[str], groups: Iterable[str], own: Mapping[str, str]) -> None:
        self._groups, self._own = [group.split() for group in groups], own
        self.words = frozenset(map(self._merged, words))

    def _merged(self, name: str) -> str:
        return self._own.get(snake_case(name), snake_case(name))

    def __missing__(self, key: str) -> str:
        name = self._merged(key)
        # A name that heads a group takes no other group's words: `on` is not `sitting_on`.
        groups = [group for group in self._groups if group[0] == name] or self._groups
        choices = [name, *(self._merged(w) for group in groups if name in group for w in group)]
        self[key] = next((choice for choice in choices if choice in self.words), name)
        return self[key]
