"""Relations that hold steady from frame to frame."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Set
from itertools import islice
from math import inf
from operator import countOf, itemgetter
from typing import NamedTuple

from sgg_perception.geometry.metric import IN_VIEW_ONLY
from sgg_perception.geometry.refinement import consistent
from sgg_perception.graph import Edge
from sgg_perception.tracking.clock import Tick

Triplet = tuple[int, str, int]
_triplet, _source = itemgetter(0, 1, 2), itemgetter(4)
_DIRECTIONS, _DISTANCES = ("left_of", "right_of", "above", "below"), ("far", "near")
_LAYOUT = (*_DISTANCES, *_DIRECTIONS, "in_front_of", "behind")

IMAGE_RIVALS = {name: family for family in (_DIRECTIONS, _DISTANCES) for name in family}
METRIC_RIVALS = dict.fromkeys(_DISTANCES, _DISTANCES)


class Offer(NamedTuple):
    """One frame's edges of one basis."""

    edges: Sequence[Edge]
    visible: Set[int]
    remembered: Set[int]
    """The unseen nodes that may have such edges too."""
    margin: Callable[[Edge, bool], float]
    """Seconds to doubt an edge's being absent (False) or present (True), where it may be noise."""


class SteadyEdges:
    """The published edges of one basis.

    An edge leaves once it has been clearly false for a frame's `patience` on end. One of a family
    of `rivals` takes over when the published one leaves. Any other enters once it has been clearly
    true for as long, by which time whatever contradicts it has left.
    """

    def __init__(self, rivals: Mapping[str, Sequence[str]]) -> None:
        self.published: dict[Triplet, Edge] = {}
        self._rivals = rivals
        self._last = Offer((), set(), set(), lambda *_: 0.0)
        self._disputed_since: dict[Triplet, float] = {}

    def update(self, offer: Offer, tick: Tick, limit: int) -> tuple[list[Edge], list[Edge]]:
        """Publish up to `limit` geometric edges. Returns the news, as added and removed."""
        old = self.published
        current = dict(zip(map(_triplet, offer.edges), offer.edges, strict=True))
        last, disputed = self._last, {}
        in_view = last.visible & offer.visible
        known = (last.visible | last.remembered) & (offer.visible | offer.remembered)

        def has_past(key: Triplet) -> bool:
            """Whether the edge could be in both graphs. Others come and go with their nodes."""
            ids = in_view if key[1] in IN_VIEW_ONLY else known
            return key[0] in ids and key[2] in ids

        last_frame, patience = tick.now - tick.step, tick.patience

        def is_doubted(key: Triplet, edge: Edge, is_present: bool) -> bool:
            since = self._disputed_since.get(key, last_frame)
            margin = offer.margin(edge, is_present)
            if tick.now - since >= max(margin, patience):
                return False
            if margin < inf:
                disputed[key] = since
            return True

        # Sets reuse the hashes that a dict has stored. Sorting makes the events repeatable.
        keys, old_keys = set(current), set(old)
        entering, leaving = sorted(keys - old_keys), sorted(old_keys - keys)
        held = {
            key: old[key] for key in leaving if has_past(key) and is_doubted(key, old[key], False)
        }
        for key in entering:
            rivals = [(key[0], name, key[2]) for name in self._rivals.get(key[1], ())]
            if old_keys.isdisjoint(rivals):
                waits = has_past(key) and is_doubted(key, current[key], True)
            else:
                waits = not held.keys().isdisjoint(rivals)
            if waits:
                del current[key]
        current.update(held)
        if held and any(current[key].source == "model" for key in entering if key in current):
            _drop_contradicted(current)
        _trim(current, old, limit)
        self.published, self._last = current, offer
        self._disputed_since = disputed
        return (
            [current[key] for key in entering if key in current and _is_news(key, has_past, old)],
            [
                old[key]
                for key in leaving
                if key not in current and _is_news(key, has_past, current)
            ],
        )


def _drop_contradicted(edges: dict[Triplet, Edge]) -> None:
    """A weak edge that is still being held yields to a better one of the model's."""
    stated = [edge for edge in edges.values() if edge.source == "model"]
    best = {(edge.subject, edge.object): edge for edge in reversed(consistent(stated))}
    for edge in set(stated).difference(best.values()):
        del edges[edge[:3]]


def _trim(edges: dict[Triplet, Edge], old: Mapping[Triplet, Edge], limit: int) -> None:
    """Drop geometric edges from the far end; new ones first, or pairs would take turns."""
    if len(edges) <= limit:
        return
    excess = countOf(map(_source, edges.values()), "geometry") - limit
    if excess > 0:
        furthest = (key for key in reversed(edges) if edges[key].source == "geometry")
        for key in sorted(islice(furthest, 3 * excess), key=old.__contains__)[:excess]:
            del edges[key]


def _is_news(
    key: Triplet, has_past: Callable[[Triplet], bool], others: Mapping[Triplet, Edge]
) -> bool:
    """Every node lies somewhere to every other, so that is news only where it has changed."""
    subject, predicate, other = key
    if predicate not in _LAYOUT:
        return True
    # A pair with no other edge has only crossed the limit on their number.
    return has_past(key) and any((subject, name, other) in others for name in _LAYOUT)
