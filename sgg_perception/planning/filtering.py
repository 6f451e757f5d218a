"""Narrows a graph or the world to the objects that a task is about."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import dist, inf, isfinite

from sgg_perception.errors import InputError
from sgg_perception.planning.names import has_name, name_among
from sgg_perception.planning.query import ANY_BASIS
from sgg_perception.planning.support_tree import Scene, SupportTree, Thing

_MOST_CHOICES = 10


@dataclass(frozen=True, kw_only=True)
class Filter:
    """An object is chosen if it fits all that is given. What supports it is kept as well."""

    min_score: float = 0.0
    """The least `score` of a node, or `confidence` of an object of the world."""
    labels: str | int | Sequence[str | int] = ()
    """Labels, everyday names such as "mugs", or ids such as "#7"."""
    on: str | int = ""
    """What it rests on or in, however indirectly: a label, an id, "floor" or "surface4"."""
    near: Sequence[float] = ()
    """x, y and perhaps z in metres. Without z, distances are measured on the floor plan."""
    radius: float = 0.0
    """The greatest distance of its centre from `near`, or 0 for any."""
    box: Sequence[float] = ()
    """x0, y0, x1, y1: the pixels within which the centre of a node's box lies."""

    def __post_init__(self) -> None:
        if not 0 <= self.min_score <= 1:
            raise InputError(f"min_score must be from 0 to 1, not {self.min_score:g}")
        if len(self.near) not in (0, 2, 3) or not all(map(isfinite, self.near)):
            raise InputError(f"near is x, y and perhaps z in metres, not {list(self.near)}")
        if not self.radius >= 0 or (self.radius and not len(self.near)):
            raise InputError("radius must be 0 or more metres, and needs near for its centre")
        box = list(self.box)
        if box and not (len(box) == 4 and box[0] < box[2] and box[1] < box[3]):
            raise InputError(f"box is x0, y0, x1, y1 in pixels, with x0 < x1 and y0 < y1: {box}")

    @property
    def names(self) -> list[str]:
        labels = self.labels
        return list(map(str, [labels] if isinstance(labels, str | int) else labels))

    def choose(self, tree: SupportTree) -> list[int]:
        """The ids that fit. Raises `InputError` for a region that the scene cannot be tested on."""
        everything = tree.things.values()
        if everything and len(self.near) and not tree.has_positions:
            raise InputError("no node has a position, so none can be near a point: use box")
        if len(self.box) and any(each.pixel is None for each in everything):
            raise InputError("the world has no pixels, so it cannot be cut by box: use near")
        ids = set(tree.things)
        if self.names:
            ids &= {each for label in self.names for each in named(tree, label)}
        if ground := tree.ground_named(self.on):
            standing = [each.id for each in everything if each.ground == ground]
            ids &= {each for base in standing for each in (base, *tree.carried_by(base))}
        elif self.on != "":
            ids &= {each for base in named(tree, self.on) for each in tree.carried_by(base)}
        return [each.id for each in everything if each.id in ids and self._fits(each)]

    def distance(self, thing: Thing) -> float:
        if thing.position is None:
            return inf
        return dist(thing.position[: len(self.near)], self.near)

    def _fits(self, thing: Thing) -> bool:
        if thing.score < self.min_score or (self.radius and self.distance(thing) > self.radius):
            return False
        if len(self.box) and thing.pixel:
            (x, y), (x0, y0, x1, y1) = thing.pixel, self.box
            return x0 <= x <= x1 and y0 <= y <= y1
        return True


EVERYTHING = Filter()


def named(tree: SupportTree, pattern: str | int) -> list[int]:
    """The ids that a label, an everyday name or an id stands for. An empty one names all."""
    things = tree.things.values()
    name = name_among(things, pattern)
    return [each.id for each in things if has_name(each, name)]


def the_one(tree: SupportTree, pattern: str | int) -> int:
    """As `named`, but raises `InputError` unless exactly one object fits."""
    ids = named(tree, pattern)
    if not ids:
        raise InputError(f"no object is called {pattern!r}")
    if len(ids) > 1:
        choices = ", ".join(map(str, ids[:_MOST_CHOICES])) + ", ..." * (len(ids) > _MOST_CHOICES)
        raise InputError(f"{len(ids)} objects are called {pattern!r}: give one's id ({choices})")
    return ids[0]


def kept_ids(scene: Scene, only: Filter, basis: str = ANY_BASIS) -> set[int]:
    """The chosen objects and their supporters."""
    tree = SupportTree(scene, basis)
    return set(tree.with_supporters(only.choose(tree)))
