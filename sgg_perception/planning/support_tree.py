"""A graph or the world as one kind of thing: objects, each under the one that supports it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sgg_perception.graph import SceneGraph, Vector
from sgg_perception.planning.query import ANY_BASIS, edges_of
from sgg_perception.predicates import meaning
from sgg_perception.world_state import WorldState

Scene = SceneGraph | WorldState
HELD, FLOOR, NOTHING = "held", "floor", "nothing"
_WITH_TOPS = "dining table", "counter", "shelf"
_LONG_AGO = 60.0
"""Seconds. Most of a world is out of view, so only a long absence is worth a remark."""


class Thing(NamedTuple):
    id: int
    label: str
    unknown: bool
    score: float
    position: Vector | None
    size: Vector | None
    colour: str = ""
    pixel: tuple[float, float] | None = None
    unseen_for: float | None = None
    """Seconds, if it is remembered rather than seen."""
    ground: str = NOTHING
    """Where it is if no object supports it: `HELD`, `FLOOR`, `NOTHING` or a key of `levels`."""


class Support(NamedTuple):
    base: int
    inside: bool
    is_measured: bool = True
    is_part: bool = False
    """A door or a handle belongs to its base, and is no load on it."""


class SupportTree:
    def __init__(self, scene: Scene, basis: str = ANY_BASIS) -> None:
        """`basis` chooses a graph's edges. Under `any`, a measured one wins."""
        self.things: dict[int, Thing] = {}
        self.supports: dict[int, Support] = {}
        self.loads: defaultdict[int, list[int]] = defaultdict(list)
        """What lies directly on or in each object."""
        self.levels: dict[str, float] = {}
        """The heights of the raised surfaces that belong to no object, by names like `surface4`."""
        self.tops: set[int] = set()
        """The objects that things can be put on."""
        self.frame = ""
        if isinstance(scene, WorldState):
            self._add_world(scene)
        else:
            self._add_graph(scene, basis)
        self.has_positions = any(each.position for each in self.things.values())

    def beneath(self, thing_id: int) -> Iterator[int]:
        """What supports it, what supports that, and so on."""
        while thing_id in self.supports:
            thing_id = self.supports[thing_id].base
            yield thing_id

    def carried_by(self, thing_id: int) -> list[int]:
        """All that rests on it, however indirectly."""
        carried = list(self.loads[thing_id])
        for each in carried:
            carried += self.loads[each]
        return carried

    def ground_named(self, pattern: str | int) -> str:
        """`FLOOR` or a key of `levels`, if the pattern names one."""
        name = str(pattern).strip().lower()
        return name if name in (FLOOR, *self.levels) else ""

    def with_supporters(self, ids: Iterable[int]) -> list[int]:
        """In the same order, but each comes after all that is beneath it."""
        chains = ([*self.beneath(each)][::-1] + [each] for each in ids)  # noqa: RUF005
        return list(dict.fromkeys(each for chain in chains for each in chain))

    def _add_world(self, world: WorldState) -> None:
        self.frame, grounds = world.frame, {}
        present = {each.id for each in world.objects}
        for surface in world.surfaces:
            if surface.is_floor:
                grounds[surface.id] = FLOOR
            elif surface.object in present:
                self.tops.add(surface.object)
            else:
                grounds[surface.id] = f"surface{surface.id}"
                self.levels[grounds[surface.id]] = surface.height
        for each in (*world.objects, *world.parts):
            age = (world.stamp_ns - each.last_seen_ns) / 1e9
            is_held = each.status == HELD
            self.things[each.id] = Thing(
                *(each.id, each.label, each.unknown, each.confidence, each.position, each.size),
                colour=each.colour,
                unseen_for=age if age >= _LONG_AGO and not is_held else None,
                ground=HELD if is_held else grounds.get(each.surface or 0, NOTHING),
            )
            if each.part_of in present:
                self.supports[each.id] = Support(each.part_of, inside=False, is_part=True)
            elif each.on in present and not is_held:
                self._link(each.id, Support(each.on, each.inside))

    def _add_graph(self, graph: SceneGraph, basis: str) -> None:
        for node in graph.nodes:
            self.frame = self.frame or node.position_frame
            self.things[node.id] = Thing(
                *(node.id, node.label, node.unknown, node.score, node.position, node.size),
                pixel=node.centroid,
                unseen_for=None if node.visible else (graph.stamp_ns - node.last_seen_ns) / 1e9,
            )
            if node.source == "surface" or node.label in _WITH_TOPS:
                self.tops.add(node.id)
        edges = [
            edge
            for edge in edges_of(graph, basis)
            if meaning(edge.predicate).rests or edge.predicate == "in"
        ]
        for edge in sorted(edges, key=lambda edge: (edge.basis != "metric", -edge.score)):
            support = Support(edge.object, edge.predicate == "in", edge.basis == "metric")
            self._link(edge.subject, support)

    def _link(self, thing_id: int, support: Support) -> None:
        """The first supporter stays, and none may close a ring."""
        is_ring = thing_id == support.base or thing_id in self.beneath(support.base)
        if thing_id not in self.supports and not is_ring:
            self.supports[thing_id] = support
            self.loads[support.base].append(thing_id)
