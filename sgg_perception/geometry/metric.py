"""Relations measured in metres, and the image's relations that they disprove."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from sgg_perception.config import Config
from sgg_perception.geometry.camera import Array
from sgg_perception.geometry.solids import centres, gaps, noise
from sgg_perception.graph import Edge, Node

PREDICATES = ("on", "above", "below", "in_front_of", "behind", "near", "far")
IN_VIEW_ONLY = ("in_front_of", "behind", "far")
"""Stated only between visible nodes: they depend on the view, or there would be too many."""
_NAMES = np.array(PREDICATES, object)
_DEPTH_MARGIN = 0.02
_FOOTPRINT_MARGIN = 0.02
_PAPER = 0.01
_REACH = 0.3
"""Only one side of each object is seen, so two that touch can show a gap this wide."""

_RESTING = ("on", "sitting_on", "standing_on", "lying_on", "riding")
_TOUCHING = (*_RESTING, "in", "holding", "carrying", "wearing", "attached_to")


class _Facts(NamedTuple):
    """n x n matrices, indexed by subject, then object, in the order of `PREDICATES`."""

    on: Array
    above: Array
    below: Array
    in_front_of: Array
    behind: Array
    near: Array
    far: Array


class Layout:
    """How two or more placed nodes lie to each other in 3D."""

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
        self._rows = rows = {node.id: row for row, node in enumerate(nodes)}
        self._solids = solids = solids[placed]
        self._has_gravity, self._config = has_gravity, config
        visible = np.array([node.visible for node in nodes], bool)
        self._both_visible = visible[:, None] & visible
        # The part of a table that is in view says nothing about what lies on the rest.
        self._left_on = np.zeros(self._both_visible.shape, bool)
        for subject, support in resting:
            if subject in rows and support in rows and not visible[rows[subject]]:
                self._left_on[rows[subject], rows[support]] = True

        self._gaps = gaps(solids, solids)
        self._slack = solids["slack"][:, None] + solids["slack"]
        self._facts = self._judge(0)
        self._gaps[self._facts.on | self._facts.on.T] = 0

    def edges(self) -> list[Edge]:
        """The metric edges, nearest pairs first."""
        limit, facts = self._config.max_geometric_edges, self._facts
        holds = np.stack(facts, -1)
        first, second = np.nonzero(np.triu(facts.near | facts.far | facts.above | facts.below, 1))
        nearest = np.argsort(self._gaps[first, second], kind="stable")[: (limit + 1) // 2]
        pairs = np.column_stack([first[nearest], second[nearest]])
        subjects, objects = pairs.ravel(), pairs[:, ::-1].ravel()
        chosen, predicates = (found[:limit] for found in np.nonzero(holds[subjects, objects]))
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
        disproved, rows = self._disproved(self._facts, 0), self._rows
        return [
            edge
            for edge in edges
            if edge[1] not in disproved
            or not (edge[0] in rows and edge[2] in rows)
            or not disproved[edge[1]][rows[edge[0]]][rows[edge[2]]]
        ]

    def is_borderline(self, edge: Edge, is_present: bool) -> bool:
        """Whether a little error could explain a metric edge's being present, or absent."""
        if edge.subject not in self._rows or edge.object not in self._rows:
            return False
        pair, loosely = (self._rows[edge.subject], self._rows[edge.object]), self._loosely
        if not is_present:
            return bool(getattr(loosely, edge.predicate)[pair])
        if edge.predicate in ("in_front_of", "behind"):
            first, last = pair if edge.predicate == "in_front_of" else pair[::-1]
            lead = self._solids["front"][last] - self._solids["back"][first]
            return bool(lead < self._slack[pair])
        return edge.predicate != "on" and bool(loosely.on[pair] or loosely.on.T[pair])

    def clearly_disproves(self, edge: Edge) -> bool:
        """Whether an image edge would be dropped even if the measurements were a little off."""
        table, rows = self._clearly_disproved.get(edge.predicate), self._rows
        placed = edge.subject in rows and edge.object in rows
        return bool(table and placed and table[rows[edge.subject]][rows[edge.object]])

    @cached_property
    def _loosely(self) -> _Facts:
        return self._judge(1)

    @cached_property
    def _clearly_disproved(self) -> dict[str, list[list[bool]]]:
        return self._disproved(self._facts._replace(near=self._loosely.near), 1)

    def _judge(self, leeway: int) -> _Facts:
        """With a `leeway` of 1, each predicate gets the benefit of the doubt."""
        solids, margin = self._solids, leeway * self._slack
        on = above = self._left_on
        if self._has_gravity:
            on, above = _by_gravity(solids, leeway)
            on |= self._left_on
        apart = ~(on | on.T)
        above = above & apart
        lead = solids["front"] - solids["back"][:, None]
        in_front = (lead > _DEPTH_MARGIN - margin) & self._both_visible & apart
        near = (self._gaps <= self._config.near_distance + margin) | ~apart
        far = (self._gaps > self._config.near_distance - margin) & self._both_visible & apart
        return _Facts(on, above, above.T, in_front, in_front.T, near, far)

    def _disproved(self, facts: _Facts, leeway: int) -> dict[str, list[list[bool]]]:
        """For each image predicate that depth can judge, the pairs that cannot have it."""
        solids = self._solids
        apart = self._gaps > np.maximum(self._slack, _REACH) + leeway * self._slack
        bottom, top = solids["low"][:, 2], solids["high"][:, 2]
        floats = (bottom - solids["hidden"])[:, None] - top > 2 * self._slack
        unsupported = (floats | (top[:, None] < bottom - self._slack)) & self._has_gravity
        return {
            **dict.fromkeys(_TOUCHING, apart.tolist()),
            **dict.fromkeys(_RESTING, (apart | unsupported).tolist()),
            **dict.fromkeys(("near", "next_to"), (apart & ~facts.near).tolist()),
            "under": (apart & ~facts.below & self._has_gravity).tolist(),
            "in_front_of": facts.behind.tolist(),
            "behind": facts.in_front_of.tolist(),
        }


def _by_gravity(solids: Array, leeway: int) -> tuple[Array, Array]:
    """Which is on which, and which is above which."""
    low, high, middle, slack = solids["low"], solids["high"], centres(solids), solids["slack"]
    # A level patch that was found under objects is a surer top than the highest point.
    has_deck = np.isfinite(solids["deck"])
    over = np.ones((len(solids),) * 2, bool)
    for axis in (0, 1):
        half = (high[:, axis] - low[:, axis]) / 2
        over &= (
            abs(middle[:, None, axis] - middle[:, axis])
            <= half + _FOOTPRINT_MARGIN + leeway * slack
        )

    top = np.where(has_deck, solids["deck"], high[:, 2])
    clearance = low[:, None, 2] - top
    play = np.where(has_deck, slack[:, None], 1.5 * np.minimum(slack, slack[:, None]))
    footprints = np.prod(high[:, :2] - low[:, :2], 1)
    # A sheet of paper is no higher than its table, but it is the smaller of the two.
    upper = np.where(
        np.abs(high[:, None, 2] - top) < play,
        (footprints[:, None] < footprints / 2) & (middle[:, None, 2] > middle[:, 2] - play),
        high[:, None, 2] > top,
    )
    play *= 1 + leeway / 2
    on = over & upper & (clearance > -play) & (clearance < play + solids["hidden"][:, None])
    widths = (high - low)[:, :2].max(1)
    on &= ~on.T & (widths[:, None] < 2 * widths)
    if not leeway:
        # What stands on a book is within reach of the table's height too. Paper does not count.
        is_raised = clearance > noise(solids["depth"])[:, None] + _PAPER
        on &= ~(is_raised & (on.astype(np.float32) @ on.astype(np.float32) > 0))
    return on, (over | over.T) & (clearance > 0) & (middle[:, None, 2] > middle[:, 2])
