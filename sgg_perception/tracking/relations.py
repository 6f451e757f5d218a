"""Relations that hold steady from frame to frame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from itertools import islice
from operator import countOf, itemgetter

from sgg_perception.graph import Edge
from sgg_perception.tracking.clock import Tick

Triplet = tuple[int, str, int]
_triplet, _source = itemgetter(0, 1, 2), itemgetter(4)
_LAYOUT = ("far", "near", "left_of", "right_of", "above", "below", "in_front_of", "behind")


class SteadyEdges:
    """The published edges of one basis.

    An edge is added once it has been there, and removed once it has been absent, for a frame's
    `patience` on end. Both take equally long, so an edge has left before its opposite can enter.
    """

    def __init__(self) -> None:
        self.published: dict[Triplet, Edge] = {}
        self._ids: Set[int] = frozenset()
        self._disputed_since: dict[Triplet, float] = {}

    def update(
        self, edges: Sequence[Edge], ids: Set[int], tick: Tick, limit: int
    ) -> tuple[list[Edge], list[Edge]]:
        """Take a frame's edges between the nodes `ids`; return the news, as added and removed.

        No more than `limit` geometric edges are published.
        """
        old, current = self.published, dict(zip(map(_triplet, edges), edges, strict=True))
        lasting, disputed = self._ids & ids, {}
        last_frame, due = tick.now - tick.step, tick.now - tick.patience
        # Sets reuse the hashes that a dict has stored. Sorting makes the events repeatable.
        keys, old_keys = set(current), set(old)
        entering, leaving = sorted(keys - old_keys), sorted(old_keys - keys)
        for key in (*entering, *leaving):
            since = self._disputed_since.get(key, last_frame)
            if since > due and key[0] in lasting and key[2] in lasting:
                disputed[key] = since
                if current.pop(key, None) is None:
                    current[key] = old[key]
        if len(current) > limit:
            excess = countOf(map(_source, current.values()), "geometry") - limit
            furthest = (key for key in reversed(current) if current[key].source == "geometry")
            for key in list(islice(furthest, max(excess, 0))):
                del current[key]
        self.published, self._ids, self._disputed_since = current, ids, disputed
        return (
            [current[key] for key in entering if key in current and _is_news(key, lasting, old)],
            [old[key] for key in leaving if key not in current and _is_news(key, lasting, current)],
        )


def _is_news(key: Triplet, lasting: Set[int], others: Mapping[Triplet, Edge]) -> bool:
    """Every node lies somewhere to every other, so that is news only where it has changed."""
    subject, predicate, other = key
    if predicate not in _LAYOUT:
        return True
    both_stay = subject in lasting and other in lasting
    return both_stay and any((subject, name, other) in others for name in _LAYOUT)
