"""Relations between boxes, as the camera sees them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgg_perception.config.geometry import GeometrySettings
from sgg_perception.geometry.refinement import consistent, refine
from sgg_perception.graph import Edge, Node

PREDICATES = ("left_of", "right_of", "above", "below", "near", "far")
_LEFT, _ABOVE, _NEAR = 0, 2, 4  # Each is followed by its opposite.
_OPPOSITES = {name: PREDICATES[code ^ 1] for code, name in enumerate(PREDICATES)}
_NAMES = np.array(PREDICATES, object)


def image_edges(
    nodes: Sequence[Node], model_edges: Iterable[Edge], settings: GeometrySettings
) -> tuple[Edge, ...]:
    """The edges to publish: the model's that can be true, then directions and near or far."""
    stated = consistent(_between(nodes, model_edges, settings))
    drawn = _geometric_edges(nodes, settings.near_rule, settings.max_geometric_edges)
    if any(edge.predicate in PREDICATES for edge in stated):  # The shipped model has none.
        if settings.refine_relations:
            denied = {(edge.subject, _OPPOSITES[edge.predicate], edge.object) for edge in drawn}
            stated = [edge for edge in stated if edge[:3] not in denied]
        repeats = {edge[:3] for edge in stated}
        drawn = [edge for edge in drawn if edge[:3] not in repeats]
    return (*stated, *drawn)


def pair_edges(
    nodes: Sequence[Node], model_edges: Iterable[Edge], settings: GeometrySettings
) -> tuple[Edge, ...]:
    """One edge for each ordered pair, as benchmarks ask: the model's best, or else a direction.

    A direction takes the score of the model's edge that it replaces, and 0 where there was none.
    """
    ranked = sorted(model_edges, key=lambda edge: edge.score)
    scores = {(edge.subject, edge.object): edge.score for edge in ranked}
    best = {(edge.subject, edge.object): edge for edge in _between(nodes, ranked, settings)}
    if settings.max_geometric_edges:
        for edge in _geometric_edges(nodes, settings.near_rule, 2 * len(nodes) ** 2):
            if (pair := (edge.subject, edge.object)) not in best:
                best[pair] = edge._replace(score=scores.get(pair, 0.0))
    return tuple(best.values())


def _between(
    nodes: Sequence[Node], edges: Iterable[Edge], settings: GeometrySettings
) -> list[Edge]:
    boxes = {node.id: node.box for node in nodes}
    own = [e for e in edges if e.subject in boxes and e.object in boxes and e.subject != e.object]
    return refine(own, boxes) if settings.refine_relations else own


@lru_cache(maxsize=64)
def _pairs(count: int) -> NDArray[np.intp]:
    return np.column_stack(np.triu_indices(count, 1))


def _geometric_edges(nodes: Sequence[Node], near_rule: str, limit: int) -> list[Edge]:
    """Nearest pairs first: each pair's direction both ways, then its distance both ways."""
    if len(nodes) < 2 or limit == 0:
        return []
    boxes = np.array([node.box for node in nodes], np.float64)
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    radii = np.hypot(*(boxes[:, 2:] - boxes[:, :2]).T) / 2

    pairs = _pairs(len(nodes))
    offsets = centres[pairs[:, 0]] - centres[pairs[:, 1]]
    distances = np.hypot(*offsets.T)
    nearest = np.argsort(distances, kind="stable")[: (limit + 1) // 2]
    pairs, (dx, dy), distances = pairs[nearest], offsets[nearest].T, distances[nearest, None]

    direction = np.where(np.abs(dx) >= np.abs(dy), _LEFT + (dx > 0), _ABOVE + (dy > 0))
    reach = radii[pairs] if near_rule == "paper" else radii[pairs] + radii[pairs[:, ::-1]]
    codes = np.column_stack([direction, direction ^ 1, _NEAR + (distances >= reach)])
    defined = np.ones(codes.shape, bool)
    defined[:, :2] = distances > 0
    chosen = np.flatnonzero(defined)[:limit]
    subjects = pairs[:, [0, 1, 0, 1]].ravel()[chosen]
    objects = pairs[:, [1, 0, 1, 0]].ravel()[chosen]

    ids = np.array([node.id for node in nodes], object)
    scores = np.array([node.score for node in nodes])
    columns = ids[subjects], _NAMES[codes.ravel()[chosen]], ids[objects]
    rows = zip(
        *(column.tolist() for column in (*columns, scores[subjects] * scores[objects])),
        repeat("geometry"),
        repeat("image"),
    )
    build: Any = tuple.__new__  # Three times as fast as Edge(...), which runs Python code.
    return list(map(build, repeat(Edge), rows))
