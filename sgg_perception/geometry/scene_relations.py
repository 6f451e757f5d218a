"""All the relations between one frame's nodes: the model's, the image's and the metric ones."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from sgg_perception.config.geometry import GeometrySettings
from sgg_perception.geometry.image_plane import stated_edges, with_stated
from sgg_perception.geometry.metric import SolidLayout
from sgg_perception.geometry.pairs import NEAR, BoxLayout
from sgg_perception.graph import Edge, Node


class Relations:
    """Image relations join visible nodes only, and yield to what depth disproves."""

    def __init__(
        self,
        nodes: Sequence[Node],
        model_edges: Iterable[Edge],
        solids: SolidLayout | None,
        settings: GeometrySettings,
    ) -> None:
        self.nodes, self.solids, self._limit = nodes, solids, settings.max_geometric_edges
        visible = np.array([node.visible for node in nodes], bool)
        self.in_view = visible[:, None] & visible
        stated = stated_edges([node for node in nodes if node.visible], model_edges, settings)
        self.stated = [edge for edge in stated if solids is None or not solids.disproves(edge)]

        self.boxes = BoxLayout(nodes, settings.near_rule)
        self.image = self.boxes.pairs()
        self.image.holds[:] &= self.in_view
        if solids is not None:
            self.image.holds[NEAR] &= ~solids.not_near(leeway=0)

    def edges(self) -> tuple[Edge, ...]:
        """As this frame alone shows them."""
        drawn, _ = self.image.edges(self.nodes, self._limit)
        measured = self.solids.pairs().edges(self.nodes, self._limit)[0] if self.solids else []
        return (*with_stated(self.stated, drawn), *measured)
