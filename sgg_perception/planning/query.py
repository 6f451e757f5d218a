"""Patterns over a graph, such as (unknown, on, dining table)."""

from __future__ import annotations

from typing import NamedTuple, get_args

from sgg_perception.errors import InputError
from sgg_perception.graph import UNKNOWN, Basis, Edge, Node, SceneGraph

ANY_BASIS = "any"


class Match(NamedTuple):
    """An edge that fits a pattern, with its two nodes."""

    subject: Node
    edge: Edge
    object: Node


def find_nodes(graph: SceneGraph, pattern: str | int = "") -> list[Node]:
    """The nodes that a label or an id (`17`, `"#17"`) names, best first. Empty names all."""
    wanted = _plain(str(pattern))

    def fits(node: Node) -> bool:
        names = ("", _plain(node.label), str(node.id), f"#{node.id}")
        return wanted in names or (wanted == UNKNOWN and node.unknown)

    return sorted(filter(fits, graph.nodes), key=lambda node: -node.score)


def find(
    graph: SceneGraph,
    subject: str | int = "",
    predicate: str = "",
    object: str | int = "",
    basis: str = "image",
) -> list[Match]:
    """The edges that fit a pattern, best first. An empty part fits anything.

    Case does not matter, and a space equals an underscore. `basis` is as in `edges_of`.
    """
    subjects = {node.id: node for node in find_nodes(graph, subject)}
    objects = {node.id: node for node in find_nodes(graph, object)}
    wanted = _plain(predicate)
    matches = [
        Match(subjects[edge.subject], edge, objects[edge.object])
        for edge in edges_of(graph, basis)
        if edge.subject in subjects
        and edge.object in objects
        and wanted in ("", _plain(edge.predicate))
    ]
    return sorted(matches, key=lambda match: -match.edge.score)


def edges_of(graph: SceneGraph, basis: str = "image") -> list[Edge]:
    """The edges of one basis, `image` (also when empty) or `metric`, or of both for `any`.

    The default is fixed, so that an answer never changes its meaning as depth comes and goes.
    """
    basis = _plain(basis) or "image"
    if basis not in (*get_args(Basis), ANY_BASIS):
        raise InputError(f"basis must be image, metric or any, not {basis!r}")
    return [edge for edge in graph.edges if basis in (edge.basis, ANY_BASIS)]


def _plain(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())
