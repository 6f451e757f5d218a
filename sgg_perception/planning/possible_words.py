"""The words that a pipeline's graphs can have, and so the patterns that can ever match."""

from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import NamedTuple

from sgg_perception.errors import InputError
from sgg_perception.planning.synonyms import EVERYDAY_CLASSES, EVERYDAY_PREDICATES, meant
from sgg_perception.predicates import PREDICATES, meaning
from sgg_perception.spelling import snake_case


class Vocabulary(NamedTuple):
    labels: Collection[str]
    predicates: Mapping[str, Collection[str]]
    """By basis."""
    filtered_out: Collection[str] = ()
    """The labels that the settings keep from being published."""

    def label(self, pattern: str) -> str:
        """The label that a name stands for. An id or an empty pattern stays as it is."""
        name = snake_case(pattern)
        if not name or name.removeprefix("#").isdigit():
            return pattern
        label = meant(name, _spelt(self.labels), EVERYDAY_CLASSES)
        if label is None:
            nearest = _nearest(name, self.labels, EVERYDAY_CLASSES)
            raise InputError(
                f"no object can have the label {pattern!r}; the nearest is {nearest!r}. "
                "What the model does not know is `unknown` until it is taught"
            )
        if label in _spelt(self.filtered_out):
            raise InputError(f"{label!r} is never published: see classes and ignore_classes")
        return label

    def predicate(self, pattern: str, basis: str) -> str:
        """The predicate that a name stands for in a basis, or in either for `any`."""
        name = snake_case(pattern)
        every = _spelt(word for words in self.predicates.values() for word in words)
        possible = _spelt(self.predicates[basis]) if basis in self.predicates else every
        if not possible:
            raise InputError(f"there are no {basis} edges, as max_geometric_edges is 0")
        word = name if name in PREDICATES else meant(name, every, EVERYDAY_PREDICATES) or name
        if not name or word in possible:
            return word
        others = [other for other, words in self.predicates.items() if word in _spelt(words)]
        kind = f"{basis} edge" if basis in self.predicates else "edge"
        raise InputError(
            f"no {kind} can have the predicate {pattern!r}; "
            f"the nearest is {_nearest_predicate(word, possible)!r}"
            + "".join(f", or ask for it in the basis {other}" for other in others)
        )


def _spelt(names: Iterable[str]) -> set[str]:
    return set(map(snake_case, names))


def _nearest_predicate(word: str, possible: Collection[str]) -> str:
    """By meaning for one that is ours, else by spelling."""
    direction = meaning(word).direction
    if direction in ("left", "right"):
        direction = "near"
    alike = [p for p in PREDICATES if p in possible and meaning(p).direction == direction]
    if direction and alike:
        return min(alike, key=lambda p: meaning(p).contact != meaning(word).contact)
    return _nearest(word, possible, EVERYDAY_PREDICATES)


def _nearest(name: str, words: Collection[str], groups: Iterable[str]) -> str:
    """A mistyped synonym leads to the word that it stands for."""
    spelt = {snake_case(word): word for word in words}
    synonyms = (word for group in groups for word in group.split())
    meanings = {word: meant(word, spelt, groups) for word in (*spelt, *synonyms)}
    (closest,) = get_close_matches(name, [w for w in meanings if meanings[w]], n=1, cutoff=0)
    return spelt[meanings[closest] or closest]
