"""Which changes of relations are worth an event.

A camera that moves through a still room changes what is left of what, and what the model can make
out, many times a second. None of that is news to a planner.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set
from math import dist, inf

from sgg_perception.geometry.class_facts import PERSON
from sgg_perception.geometry.projection import Array
from sgg_perception.graph import Node, Vector
from sgg_perception.tracking.relation_filter import Triplet

Changes = list[tuple[Triplet, bool]]
"""Each relation, and whether it was added or removed."""
_LEAST_MOTION = 0.03
"""In metres and radians. A camera that stays within this is still."""
_STEP, _STEP_SECONDS = 0.3, 1.5


class News:
    def __init__(self, lingering: float) -> None:
        """What the camera's motion has changed may take `lingering` seconds to show."""
        self._lingering, self._moved_at = lingering, -inf
        self._pose: Array | None = None
        self._bystanders: Set[int] = frozenset()
        self._told: set[Triplet] = set()
        self._stands: dict[int, tuple[Vector | None, float]] = {}
        """Where each person is, and since when."""

    def watch(self, pose: Array | None, stayers: Sequence[Node], now: float) -> None:
        """Begin a frame, given the nodes that are neither new nor moving.

        Without a `pose` in a fixed frame, nobody knows what is at rest.
        """
        if self._pose is None:
            self._pose = pose
        elif pose is not None and abs(pose - self._pose).max() > _LEAST_MOTION:
            self._pose, self._moved_at = pose, now
        walkers = self._walkers([node for node in stayers if node.label == PERSON], now)
        is_moving = now - self._moved_at <= self._lingering
        self._bystanders = {node.id for node in stayers if is_moving} - walkers

    def among(self, changes: Iterable[tuple[Triplet, bool]]) -> Changes:
        quiet = self._bystanders
        return [(each, added) for each, added in changes if not {each[0], each[2]} <= quiet]

    def about(self, published: Set[Triplet]) -> Changes:
        """How these differ from what was told. What is no news yet is told once it is."""
        changes = self.among((each, each in published) for each in sorted(published ^ self._told))
        self._told ^= {each for each, _ in changes}
        return changes

    def _walkers(self, people: Sequence[Node], now: float) -> set[int]:
        """People walk too slowly for their size for the tracker to count them as moving."""
        before, self._stands = self._stands, {}
        for person in people:
            place, since = before.get(person.id, (None, now))
            has_stayed = place and person.position and dist(place, person.position) < _STEP
            self._stands[person.id] = (place, since) if has_stayed else (person.position, now)
        return {each for each, (_, since) in self._stands.items() if now - since < _STEP_SECONDS}
