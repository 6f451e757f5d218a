"""Relations measured in metres, and the image's relations that they disprove."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import numpy as np

from sgg_perception.geometry.class_facts import (
    FLOOR_STANDING,
    LONGEST_SIDE,
    MOUNTED,
    PERSON,
    are_among,
)
from sgg_perception.geometry.pairs import NEAR, Pairs
from sgg_perception.geometry.projection import Array
from sgg_perception.geometry.solids import centres, gaps, noise
from sgg_perception.graph import Edge, Node
from sgg_perception.predicates import METRIC_PREDICATES, meaning

PREDICATES = METRIC_PREDICATES
ON, _BELOW, _IN_FRONT, _BEHIND = 0, 2, 3, 4
IN_VIEW_ONLY = np.isin(PREDICATES, ("in_front_of", "behind", "far"))
"""Stated only between visible nodes: they depend on the view, or there would be too many."""

_DEPTH_MARGIN = 0.02
_FOOTPRINT_MARGIN = 0.02
_PAPER = 0.01
_WHOLE_PERSON = 1.0
_REACH = 0.3
"""Only one side of each object is seen, so two that touch can show a gap this wide."""


class SolidLayout:
    """How n nodes lie to each other in 3D. Those without a position have no relations.

    A `leeway` of 1 gives each predicate the benefit of the doubt; 0 gives none.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        solids: Array,
        has_gravity: bool,
        near_distance: float,
        resting: Collection[tuple[int, int]] = (),
        supporters: Mapping[int, int | None] | None = None,
    ) -> None:
        """`resting` are the (subject, object) ids that were `on` when last published.

        `supporters` are known from many views, and overrule this one. A node with an entry bears
        only what is known or stands on its level patch. With None, it can stand only on a patch.
        """
        self._rows = rows = {node.id: row for row, node in enumerate(nodes)}
        self._has_gravity, self._near_distance = has_gravity, near_distance
        self._visible = visible = np.array([node.visible for node in nodes], bool)
        self.placed = solids["valid"][:, None] & solids["valid"] & ~np.eye(len(nodes), dtype=bool)
        self._in_view = visible[:, None] & visible
        # An unseen object stays on what it was on: the part of a table in view says nothing of it.
        self._left_on = np.zeros(self.placed.shape, bool)
        for subject, support in resting if not visible.all() else ():
            if subject in rows and support in rows and not visible[rows[subject]]:
                self._left_on[rows[subject], rows[support]] = True
        self._known_on, self._may_be_on = np.zeros_like(self.placed), np.ones_like(self.placed)
        is_patch = np.isfinite(solids["support_z"])
        for subject, supporter in (supporters or {}).items():
            row = rows[subject]
            self._may_be_on[row] &= is_patch & (supporter is None)
            self._may_be_on[:, row] &= is_patch[row]
            if supporter is not None:
                self._known_on[row, rows[supporter]] = True

        self._gaps = gaps(solids, solids)
        self._tolerance = solids["tolerance"][:, None] + solids["tolerance"]
        self._lead = solids["front"] - solids["back"][:, None]
        self._suits_labels = _suits_labels([node.label for node in nodes], solids)
        self._gravity = _Gravity(solids, self._suits_labels) if has_gravity else None
        self._holds = self._judge(0)
        self._gaps[self._holds[ON] | self._holds[ON].T] = 0

    def pairs(self) -> Pairs:
        return Pairs("metric", PREDICATES, self._holds, self._gaps)

    @cached_property
    def nearly_holds(self) -> Array:
        """Like `Pairs.holds`, with leeway."""
        return self._judge(1)

    def clearly_holds(self) -> Array:
        """Like `Pairs.holds`, less what a little error could turn into something else."""
        clear, maybe_on = self._holds.copy(), self.nearly_holds[ON]
        clear[ON + 1 : NEAR] &= ~(maybe_on | maybe_on.T)
        clear[_IN_FRONT] &= self._lead > self._tolerance
        clear[_BEHIND] = clear[_IN_FRONT].T
        return clear

    def not_near(self, leeway: int) -> Array:
        """n x n: the pairs that are not near, however close they look."""
        separated = self._gaps > max(self._near_distance, _REACH) + leeway * self._tolerance
        return np.asarray(separated & self.placed & (self._gaps > self._tolerance))

    def disproves(self, edge: Edge, leeway: int = 0) -> bool:
        """Whether an edge of the model's only looks true."""
        pair = self._rows[edge.subject], self._rows[edge.object]
        if not self.placed[pair]:
            return False
        gap, tolerance = self._gaps.item(pair), self._tolerance.item(pair)
        separated: bool = gap > max(tolerance, _REACH) + leeway * tolerance
        claim = meaning(edge.predicate)
        if claim.rests:
            return separated or bool(self._gravity and self._gravity.cannot_carry[pair])
        if claim.contact:
            return separated
        if claim.direction == "near":
            return separated and bool(gap > self._near_distance)
        if claim.order == "support":  # Without contact, the subject must be below the object.
            return separated and self._has_gravity and not self._holds[_BELOW][pair]
        if claim.order == "depth":
            return bool(self._holds[_BEHIND if claim.rank > 0 else _IN_FRONT][pair])
        return False

    def _judge(self, leeway: int) -> Array:
        on = above = self._left_on
        if self._gravity:
            on, above = self._gravity.on_and_above(self.placed, leeway)
            above &= ~on | bool(leeway)
            on = (on & self._visible[:, None]) | self._left_on
            on = (on & self._may_be_on & ~self._known_on.T) | self._known_on
            on &= self._suits_labels
        surely_on = self._holds[ON] if leeway else on
        margin, free = leeway * self._tolerance, ~(surely_on | surely_on.T)
        above, in_view = above & free, self._in_view & free
        in_front = (self._lead > _DEPTH_MARGIN - margin) & in_view
        near = (self._gaps <= self._near_distance + margin) | on | on.T
        far = (self._gaps > self._near_distance - margin) & in_view
        return np.asarray(
            np.array([on, above, above.T, in_front, in_front.T, near, far]) & self.placed
        )


def _suits_labels(labels: Sequence[str], solids: Array) -> Array:
    """n x n: whether one could be on another, given what they are called."""
    longest = (solids["high"] - solids["low"]).max(1)
    mounted, furniture = are_among(labels, MOUNTED), are_among(labels, FLOOR_STANDING)
    # The mask of a keyboard may take in the desk, and what is on that.
    bears = ~mounted & (longest <= [LONGEST_SIDE.get(label, np.inf) for label in labels])
    # All that shows of a chair or a person behind a table begins at the table's top.
    rests = ~mounted & ~(are_among(labels, {PERSON}) & (longest < _WHOLE_PERSON))
    may_be_floor = np.isfinite(solids["support_z"]) & ~furniture
    return np.asarray(rests[:, None] & bears & (~furniture[:, None] | may_be_floor))


class _Gravity:
    """How each of n solids stands to each other one, where z is up."""

    def __init__(self, solids: Array, suits_labels: Array) -> None:
        low, high, tolerance = solids["low"].T, solids["high"].T, solids["tolerance"]
        (x, y, z), (width, length, _) = centres(solids).T, high - low
        self._tolerance = tolerance
        self._overhang = np.maximum(
            abs(x[:, None] - x) - width / 2, abs(y[:, None] - y) - length / 2
        )

        # A level patch that was found under objects is a surer top than the highest point.
        has_support = np.isfinite(solids["support_z"])
        top = np.where(has_support, solids["support_z"], high[2])
        self._clearance, peak = low[2][:, None] - top, high[2][:, None] - top
        self._occluded = solids["occluded"][:, None]
        self._contact_margin = np.where(
            has_support, tolerance[:, None], 1.5 * np.minimum(tolerance, tolerance[:, None])
        )
        self._is_raised = self._clearance > (noise(solids["depth"]) + _PAPER)[:, None]

        footprints, spans, rise = width * length, np.maximum(width, length), z[:, None] - z
        # A sheet of paper is no higher than its table, but it is the smaller of the two.
        is_sheet = (footprints[:, None] < footprints / 2) & (rise > -self._contact_margin)
        rises_over = peak >= self._contact_margin
        self._could_rest = (rises_over | is_sheet) & (spans[:, None] < 2 * spans)
        self._could_rest &= suits_labels
        self._is_higher = (self._clearance > 0) & (rise > 0)
        margin = tolerance[:, None] + tolerance
        floats = low[2][:, None] - self._occluded - high[2] > 2 * margin
        self.cannot_carry = floats | (high[2][:, None] < low[2] - margin)

    def on_and_above(self, placed: Array, leeway: int) -> tuple[Array, Array]:
        over = placed & (self._overhang <= _FOOTPRINT_MARGIN + leeway * self._tolerance)
        margin = self._contact_margin * (1 + leeway / 2)
        on = over & self._could_rest & (self._clearance > -0.8 * margin)
        on &= self._clearance < margin + self._occluded
        on &= ~on.T
        if not leeway:
            # What stands on a book is within reach of the table's height too.
            steps = on.astype(np.float32)
            on &= ~(self._is_raised & (steps @ steps > 0))
        return on, (over | over.T) & self._is_higher
