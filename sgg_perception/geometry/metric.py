"""Relations measured in metres, and the image's relations that they disprove."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from sgg_perception.config import Config
from sgg_perception.geometry.camera import Array
from sgg_perception.geometry.solids import centres, gaps
from sgg_perception.graph import Edge, Node

PREDICATES = ("on", "above", "below", "in_front_of", "behind", "near", "far")
_NAMES = np.array(PREDICATES, object)
_DEPTH_MARGIN = 0.02
_FOOTPRINT_MARGIN = 0.02

_RESTING = ("on", "sitting_on", "standing_on", "lying_on", "riding")
_TOUCHING = (*_RESTING, "in", "holding", "carrying", "wearing", "attached_to")


class Layout:
    """How n nodes lie to each other in 3D. Each matrix is indexed by subject, then object."""

    def __init__(
        self,
        nodes: Sequence[Node],
        solids: Array,
        has_gravity: bool,
        config: Config,
        resting: Collection[tuple[int, int]] = (),
    ) -> None:
        """`resting` are the (subject, object) ids that were `on` when last published."""
        placed = [row for row, node in enumerate(nodes) if node.position is not None]
        self._nodes = nodes = [nodes[row] for row in placed]
        self._rows = {node.id: row for row, node in enumerate(nodes)}
        self._limit = config.max_geometric_edges
        solids = solids[placed]
        visible = np.array([node.visible for node in nodes], bool)

        self._gaps = gaps(solids, solids)
        self._in_front = solids["back"][:, None] + _DEPTH_MARGIN < solids["front"]
        self._in_front &= visible[:, None] & visible
        self._on = self._above = self._no_support = np.zeros(self._gaps.shape, bool)
        if has_gravity:
            self._on, self._above, self._no_support = _by_gravity(solids)
        # The part of a table that is in view says nothing about what lies on the rest.
        for subject, support in resting:
            row, other = self._rows.get(subject), self._rows.get(support)
            if row is not None and other is not None and not visible[row]:
                self._on[row, other] = True
        self._above = self._above & ~self._on
        in_contact = self._on | self._on.T
        self._gaps[in_contact], self._in_front[in_contact] = 0, False
        self._near = self._gaps <= config.near_distance
        self._apart = self._gaps > np.maximum(solids["slack"][:, None] + solids["slack"], 0.3)

    def edges(self) -> list[Edge]:
        """The metric edges, nearest pairs first."""
        if len(self._nodes) < 2:
            return []
        facts = (self._on, self._above, self._above.T, self._in_front, self._in_front.T)
        holds = np.stack([*facts, self._near, ~self._near], -1)
        first, second = np.nonzero(~np.tri(len(holds), dtype=bool))
        nearest = np.argsort(self._gaps[first, second], kind="stable")[: (self._limit + 1) // 2]
        pairs = np.column_stack([first[nearest], second[nearest]])
        subjects, objects = pairs.ravel(), pairs[:, ::-1].ravel()
        chosen, predicates = (
            found[: self._limit] for found in np.nonzero(holds[subjects, objects])
        )
        subjects, objects = subjects[chosen], objects[chosen]

        ids = np.array([node.id for node in self._nodes], object)
        scores = np.array([node.score for node in self._nodes])
        columns = (
            ids[subjects],
            _NAMES[predicates],
            ids[objects],
            scores[subjects] * scores[objects],
        )
        rows = zip(*(column.tolist() for column in columns), repeat("geometry"), repeat("metric"))
        build: Any = tuple.__new__
        return list(map(build, repeat(Edge), rows))

    def without_disproved(self, edges: Iterable[Edge]) -> list[Edge]:
        """Image edges, less those that only look true. One with an unplaced node stays."""
        if len(self._nodes) < 2:
            return list(edges)
        disproved = {
            **dict.fromkeys(_TOUCHING, self._apart.tolist()),
            **dict.fromkeys(_RESTING, (self._apart | self._no_support).tolist()),
            **dict.fromkeys(("near", "next_to"), (self._apart & ~self._near).tolist()),
            "in_front_of": self._in_front.T.tolist(),
            "behind": self._in_front.tolist(),
        }
        rows = self._rows
        return [
            edge
            for edge in edges
            if edge[1] not in disproved
            or not (edge[0] in rows and edge[2] in rows)
            or not disproved[edge[1]][rows[edge[0]]][rows[edge[2]]]
        ]


def _by_gravity(solids: Array) -> tuple[Array, Array, Array]:
    """Which is on which, which is above which, and which cannot be carried by which."""
    low, high, middle, slack = solids["low"], solids["high"], centres(solids), solids["slack"]
    over = np.ones((len(solids),) * 2, bool)
    for axis in (0, 1):
        over &= middle[:, None, axis] >= low[:, axis] - _FOOTPRINT_MARGIN
        over &= middle[:, None, axis] <= high[:, axis] + _FOOTPRINT_MARGIN

    # A level patch that was found under objects is a surer top than the highest point.
    has_deck = np.isfinite(solids["deck"])
    top = np.where(has_deck, solids["deck"], high[:, 2])
    clearance = low[:, None, 2] - top
    play = slack[:, None] + np.where(has_deck, 0, np.minimum(slack, slack[:, None]))
    footprints = np.prod(high[:, :2] - low[:, :2], 1)
    # A sheet of paper is no higher than its table, but it is the smaller of the two.
    upper = np.where(
        np.abs(high[:, None, 2] - top) < play,
        (footprints[:, None] < footprints / 2) & (middle[:, None, 2] > middle[:, 2] - play),
        high[:, None, 2] > top,
    )
    on = over & upper & (clearance > -play) & (clearance < play + solids["hidden"][:, None])
    on &= ~on.T
    # What stands on a thin book is within reach of the table's height too.
    on &= (on.astype(np.float32) @ on.astype(np.float32)) == 0

    over_top = (low[:, 2] - solids["hidden"])[:, None] - high[:, 2]
    above = (over | over.T) & (clearance > 0) & (middle[:, None, 2] > middle[:, 2])
    margin = slack[:, None] + slack
    return on, above, (over_top > 2 * margin) | (high[:, None, 2] < low[:, 2] - margin)
