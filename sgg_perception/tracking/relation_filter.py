"""Relations that hold steady from frame to frame.

A relation leaves once it has been clearly false for a frame's `patience` on end, and enters once
it has been clearly true for as long, by which time whatever contradicts it has left. Without the
"clearly", a pair on the border between two predicates would flicker for ever.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence, Set
from typing import NamedTuple

import numpy as np

from sgg_perception.geometry.pairs import FAR, NEAR, Pairs
from sgg_perception.geometry.projection import Array
from sgg_perception.geometry.refinement import consistent
from sgg_perception.graph import Edge, Node
from sgg_perception.tracking.clock import Tick

Triplet = tuple[int, str, int]
_TIER = 1e7
"""More than any distance."""


class Doubts(NamedTuple):
    """Tables shaped like `Pairs.holds`."""

    nearly: Array
    clearly: Array
    allowed: Array
    """What may be stated at all. It comes and goes at once, with its nodes."""
    judged: Array
    """What this frame could measure."""


class SteadyGeometry:
    """The published geometric relations of one basis."""

    def __init__(self, count: int, families: Sequence[slice]) -> None:
        """Of the `count` predicates, a pair has at most one of each family."""
        self._families = families
        self._ids: list[int] = []
        self._holds = self._known = np.zeros((count, 0, 0), bool)
        self._agreed_at = np.zeros((count, 0, 0))
        self._included = np.zeros((0, 0), bool)
        self._changed = self._holds

    def update(
        self, nodes: Sequence[Node], pairs: Pairs, doubts: Doubts, tick: Tick, limit: int
    ) -> list[Edge]:
        """The edges to publish."""
        self._follow([node.id for node in nodes])
        old, has_past = self._holds, self._known & doubts.allowed
        clearly = doubts.clearly.copy()
        for family in self._families:
            clearly[family] &= doubts.nearly[family].sum(0) == 1
        disputed = has_past & ((old & ~doubts.nearly) | (~old & clearly))
        np.copyto(self._agreed_at, tick.now, where=~disputed)
        due = disputed & (self._agreed_at <= tick.now - tick.patience)
        holds = (has_past & (old ^ due)) | (~has_past & pairs.holds)
        for family in self._families:
            # The published member keeps the others out, and its successor takes over at once.
            stays = (old & has_past & ~due)[family]
            takes_over = holds[family] | (pairs.holds[family] & (old & due)[family].any(0))
            holds[family] = stays | (takes_over & ~stays.any(0))

        ranks = pairs.distances + _TIER * self._tiers(holds, has_past, limit)
        edges, included = pairs._replace(holds=holds, distances=ranks).edges(nodes, limit)
        # An edge that ends for want of a measurement is no change: it will come back unannounced.
        self._changed = has_past & (holds ^ old) & (included & self._included & doubts.judged)
        self._agreed_at[self._changed] = tick.now
        self._holds, self._included = holds, included
        self._known = doubts.allowed & (doubts.judged | holds)
        return edges

    def changes(self, predicates: Sequence[str]) -> list[tuple[Triplet, bool]]:
        """What the last update added (True) and removed, other than along with a node."""
        places = np.unravel_index(np.flatnonzero(self._changed), self._changed.shape)
        found = zip(*(axis.tolist() for axis in places), strict=True)
        ids = self._ids
        return [((ids[s], predicates[p], ids[o]), bool(self._holds[p, s, o])) for p, s, o in found]

    def pairs_with(self, predicate: int) -> set[tuple[int, int]]:
        """The subject and object of each published edge of one predicate."""
        found = np.argwhere(self._holds[predicate] & self._included).tolist()
        return {(self._ids[subject], self._ids[other]) for subject, other in found}

    def _tiers(self, holds: Array, has_past: Array, limit: int) -> Array:
        """At the limit on edges, pairs must not take turns.

        Near pairs come first, then those that had edges, then new ones. A pair that was left out
        waits until there is room to spare.
        """
        is_near = holds[NEAR] | holds[NEAR].T
        is_tight = np.count_nonzero(holds) > 0.8 * limit
        lasting = np.where(self._included, 1, np.inf if is_tight else 2)
        return np.where(is_near, 0, np.where(has_past[FAR], lasting, 2))

    def _follow(self, ids: list[int]) -> None:
        """Rearrange the tables for a new list of nodes."""
        if ids == self._ids:
            return
        before = {node_id: row for row, node_id in enumerate(self._ids)}
        rows = np.array([before.get(node_id, -1) for node_id in ids], np.intp)
        lasting = np.minimum(rows[:, None], rows) >= 0

        def moved(table: Array) -> Array:
            if not before:
                return np.zeros((*table.shape[:-2], *lasting.shape), table.dtype)
            return np.asarray(table.take(rows, -1).take(rows, -2) * lasting)

        self._holds, self._known = moved(self._holds), moved(self._known)
        self._agreed_at, self._included = moved(self._agreed_at), moved(self._included)
        self._ids = ids


class SteadyStatements:
    """The published relations of the model."""

    def __init__(self) -> None:
        self.published: dict[Triplet, Edge] = {}
        self._visible: Set[int] = frozenset()
        self._agreed_at: dict[Triplet, float] = {}

    def update(
        self, edges: Sequence[Edge], visible: Set[int], doubt: Callable[[Edge], float], tick: Tick
    ) -> None:
        """`doubt` may give an edge more seconds."""
        old, offered = self.published, {edge[:3]: edge for edge in edges}
        lasting, current, disputed = self._visible & visible, dict(offered), {}
        for key in sorted(offered.keys() ^ old.keys()):
            edge = offered.get(key) or old[key]
            agreed_at = self._agreed_at.get(key, tick.now - tick.step)
            has_past = edge.subject in lasting and edge.object in lasting
            if has_past and tick.now - agreed_at < max(doubt(edge), tick.patience):
                disputed[key] = agreed_at
                if current.pop(key, None) is None:
                    current[key] = edge
        if current.keys() - old.keys() and current.keys() - offered.keys():
            # A weak edge that is still being held yields to a better one that has entered.
            best = {(e.subject, e.object): e for e in reversed(consistent(current.values()))}
            current = {edge[:3]: edge for edge in reversed(best.values())}
        self.published, self._visible, self._agreed_at = current, visible, disputed
