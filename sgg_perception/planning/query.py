"""Patterns over a graph, such as (unknown, on, dining table)."""

from __future__ import annotations

from difflib import get_close_matches
from typing import NamedTuple, get_args

from sgg_perception.errors import InputError
from sgg_perception.graph import Basis, Edge, Node, SceneGraph
from sgg_perception.planning.names import has_name, name_among
from sgg_perception.planning.possible_words import Vocabulary
from sgg_perception.planning.synonyms import EVERYDAY_PREDICATES, meant
from sgg_perception.predicates import METRIC_PREDICATES, PREDICATES
from sgg_perception.spelling import snake_case

ANY_BASIS = "any"
_NO_DEPTH = "without depth, nothing can be said in the metric basis"
_SLIP = 0.8


class Match(NamedTuple):
    """An edge that fits a pattern, with its two nodes."""

    subject: Node
    edge: Edge
    object: Node


def find_nodes(graph: SceneGraph, pattern: str | int = "") -> list[Node]:
    """The nodes that a label or an id (`17`, `"#17"`) names, best first. Empty names all.

    An everyday name such as "mug" names the cups, unless a node has that very label.
    """
    return _named(graph, name_among(graph.nodes, pattern))


def find(
    graph: SceneGraph,
    subject: str | int = "",
    predicate: str = "",
    object: str | int = "",
    basis: str = "image",
    vocabulary: Vocabulary | None = None,
) -> list[Match]:
    """The edges that fit a pattern, best first. An empty part fits anything.

    Case does not matter, and a space equals an underscore. `basis` is as in `edges_of`. Raises
    `InputError` where no match would be a wrong "no": for a pattern that can never fit, and for a
    metric one about objects without positions. Only a `vocabulary` tells which labels can be.
    """
    basis = checked_basis(basis)
    if vocabulary is None:
        ends = [find_nodes(graph, end) for end in (subject, object)]
        wanted = _guess_predicate(graph, predicate, basis)
    else:
        ends = [_named(graph, vocabulary.label(str(end))) for end in (subject, object)]
        wanted = vocabulary.predicate(predicate, basis)
    subjects, objects = ({node.id: node for node in nodes} for nodes in ends)
    matches = [
        Match(subjects[edge.subject], edge, objects[edge.object])
        for edge in edges_of(graph, basis)
        if edge.subject in subjects
        and edge.object in objects
        and wanted in ("", snake_case(edge.predicate))
    ]
    if basis == "metric" and not matches and all(ends):
        for nodes in ends:
            if all(node.position is None for node in nodes):
                raise InputError(f"{nodes[0].label} #{nodes[0].id} has no position: {_NO_DEPTH}")
    return sorted(matches, key=lambda match: -match.edge.score)


def edges_of(graph: SceneGraph, basis: str = "image") -> list[Edge]:
    """The edges of one basis, `image` (also when empty) or `metric`, or of both for `any`.

    The default is fixed, so that an answer never changes its meaning as depth comes and goes.
    Raises `InputError` for `metric` if the graph has nodes, and none has a position.
    """
    basis = checked_basis(basis)
    edges = [edge for edge in graph.edges if basis in (edge.basis, ANY_BASIS)]
    unplaced = graph.nodes and all(node.position is None for node in graph.nodes)
    if basis == "metric" and unplaced and not edges:
        raise InputError(f"no node has a position: {_NO_DEPTH}")
    return edges


def checked_basis(basis: str) -> str:
    basis = snake_case(basis) or "image"
    if basis not in (*get_args(Basis), ANY_BASIS):
        raise InputError(f"basis must be image, metric or any, not {basis!r}")
    return basis


def _named(graph: SceneGraph, name: str) -> list[Node]:
    nodes = (node for node in graph.nodes if has_name(node, snake_case(name)))
    return sorted(nodes, key=lambda node: -node.score)


def _guess_predicate(graph: SceneGraph, pattern: str, basis: str) -> str:
    """Another model may have any predicate, so in the image only a slip of the pen is refused."""
    name, said = snake_case(pattern), {snake_case(edge.predicate) for edge in graph.edges}
    metric = {edge.predicate for edge in graph.edges if edge.basis == "metric"}
    words = {"image": {*PREDICATES, *said}, "metric": {*METRIC_PREDICATES, *metric}}
    is_ours = meant(name, words["image"], EVERYDAY_PREDICATES)
    if basis == "metric" or is_ours or get_close_matches(name, PREDICATES, cutoff=_SLIP):
        return Vocabulary((), words).predicate(pattern, basis)
    return name
