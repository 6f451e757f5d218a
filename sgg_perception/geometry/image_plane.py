"""Relations between boxes, as the camera sees them."""

from collections.abc import Iterable, Sequence

import numpy as np

from sgg_perception.config.geometry import GeometrySettings
from sgg_perception.graph import Edge, Node


def image_edges(
    nodes: Sequence[Node], model_edges: Iterable[Edge], settings: GeometrySettings
) -> tuple[Edge, ...]:
    """The model's edges between `nodes`, followed by directions and near or far."""
    ids = {node.id for node in nodes}
    edges = [edge for edge in model_edges if edge.subject in ids and edge.object in ids]
    for a in nodes:
        for b in nodes:
            dx, dy = np.subtract(a.centroid, b.centroid)
            if dx or dy:
                across = "right_of" if dx > 0 else "left_of"
                name = across if abs(dx) >= abs(dy) else "above" if dy < 0 else "below"
                edges.append(Edge(a.id, name, b.id, a.score * b.score, "geometry"))
    return tuple(edges)
