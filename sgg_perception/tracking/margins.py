"""Which changes of a relation could be mere noise, and for how many seconds to doubt them.

Without margins, a pair that lies on the border between two predicates would flicker for ever.
"""

from __future__ import annotations

from collections.abc import Sequence, Set
from math import hypot, inf

from sgg_perception.config import Config
from sgg_perception.geometry.metric import Layout
from sgg_perception.graph import Edge, Node

_SECTOR_SLOPE = 2.0
"""A direction holds up to 63 degrees off its axis, where it would begin only within 45."""
_REACH = 1.3
_BOX_JITTER = 0.1
_SCORE_MARGIN = 0.45
_WEAK_EDGE_SECONDS = 3.0
_AXES = {"left_of": (-1, 0), "right_of": (1, 0), "above": (0, -1), "below": (0, 1)}


class Margins:
    """Its methods take an edge, and whether the change is its being present or absent."""

    def __init__(
        self, nodes: Sequence[Node], moving: Set[int], layout: Layout | None, config: Config
    ) -> None:
        self._boxes = {node.id: node.box for node in nodes}
        self._moving, self._layout, self._config = moving, layout, config

    def metric(self, edge: Edge, is_present: bool) -> float:
        return inf if self._layout and self._layout.is_borderline(edge, is_present) else 0.0

    def image(self, edge: Edge, is_present: bool) -> float:
        if self._layout and self._layout.clearly_disproves(edge):
            return 0.0
        if edge.source == "geometry":
            if is_present:  # `far` where depth had vetoed `near`, or a pair that was over the limit
                edge = edge._replace(predicate="near" if edge.predicate == "far" else "")
            return inf if edge.predicate and self._nearly_holds(edge) else 0.0
        # Between objects at rest, a weak relation that comes or goes is the model wavering.
        is_weak = edge.score < self._config.relation_threshold + _SCORE_MARGIN
        at_rest = edge.subject not in self._moving and edge.object not in self._moving
        return _WEAK_EDGE_SECONDS if is_weak and at_rest else 0.0

    def _nearly_holds(self, edge: Edge) -> bool:
        a, b = self._boxes[edge.subject], self._boxes[edge.object]
        dx, dy = (a[0] + a[2] - b[0] - b[2]) / 2, (a[1] + a[3] - b[1] - b[3]) / 2
        own, other = hypot(a[2] - a[0], a[3] - a[1]) / 2, hypot(b[2] - b[0], b[3] - b[1]) / 2
        if edge.predicate in _AXES:
            x, y = _AXES[edge.predicate]
            along = x * dx + y * dy + _BOX_JITTER * (own + other) / 2
            return _SECTOR_SLOPE * along > abs(y * dx + x * dy)
        share = hypot(dx, dy) / (own + other * (self._config.near_rule != "paper") + 1e-9)
        return share < _REACH if edge.predicate == "near" else share > 1 / _REACH
