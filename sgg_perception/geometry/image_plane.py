"""Relations between boxes, as the camera sees them."""

from collections.abc import Iterable, Sequence

from sgg_perception.config.geometry import GeometrySettings
from sgg_perception.geometry.pairs import IMAGE_PREDICATES, BoxLayout
from sgg_perception.geometry.refinement import consistent, refine
from sgg_perception.graph import Edge, Node
from sgg_perception.predicates import meaning


def stated_edges(
    nodes: Sequence[Node], model_edges: Iterable[Edge], settings: GeometrySettings
) -> list[Edge]:
    """The model's edges between `nodes` that contradict neither the boxes nor each other."""
    stated = consistent(_between(nodes, model_edges, settings))
    # The shipped model has none of these predicates.
    if settings.refine_relations and any(edge.predicate in IMAGE_PREDICATES for edge in stated):
        drawn = _geometric_edges(nodes, settings.near_rule, settings.max_geometric_edges)
        denied = {(edge.subject, meaning(edge.predicate).opposite, edge.object) for edge in drawn}
        stated = [edge for edge in stated if edge[:3] not in denied]
    return stated


def with_stated(stated: Sequence[Edge], drawn: Sequence[Edge]) -> tuple[Edge, ...]:
    """The model's edges, then those from the boxes that do not repeat one."""
    if repeats := {edge[:3] for edge in stated if edge.predicate in IMAGE_PREDICATES}:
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
    by_id = {node.id: node for node in nodes}
    own = [e for e in edges if e.subject in by_id and e.object in by_id and e.subject != e.object]
    return refine(own, by_id) if settings.refine_relations else own


def _geometric_edges(nodes: Sequence[Node], near_rule: str, limit: int) -> list[Edge]:
    return BoxLayout(nodes, near_rule).pairs().edges(nodes, limit)[0]
