"""A graph for networkx, for a PDDL planner and for a language model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, NamedTuple

from sgg_perception.graph import Edge, Node, SceneGraph
from sgg_perception.planning.filtering import EVERYTHING, Filter, kept_ids
from sgg_perception.planning.names import class_fact, object_name, pddl_name, spoken
from sgg_perception.planning.query import ANY_BASIS, edges_of, find
from sgg_perception.predicates import meaning, wording, yields_to_converse

if TYPE_CHECKING:
    import networkx

# Words that PDDL gives a meaning to at the head of a list, and our own facts about one object.
_RESERVED = frozenset(
    {"and", "or", "not", "imply", "exists", "forall", "when", "either", "at", "over", "define"}
    | {"assign", "increase", "decrease", "preference", "always", "sometime", "within", "object"}
    | {"visible", "unknown"}
)


class Pddl(NamedTuple):
    """The part of a PDDL problem that perception knows. `str` gives its two sections."""

    objects: dict[str, int]
    """Each object's name, with its node's id."""
    facts: list[str]

    def __str__(self) -> str:
        facts = "".join(f"\n  {fact}" for fact in self.facts)
        return f"(:objects {' '.join(self.objects)})\n(:init{facts})"


def to_networkx(graph: SceneGraph, basis: str = "image") -> networkx.MultiDiGraph:
    """Nodes by id, with their fields as attributes; edges from subject to object."""
    import networkx

    result = networkx.MultiDiGraph(stamp_ns=graph.stamp_ns, epoch=graph.epoch)
    names = [field.name for field in fields(Node) if field.compare and field.name != "id"]
    for node in graph.nodes:
        result.add_node(node.id, **{name: getattr(node, name) for name in names})
    for edge in edges_of(graph, basis):
        about = {"score": edge.score, "source": edge.source, "basis": edge.basis}
        key = _qualified(edge, basis)
        result.add_edge(edge.subject, edge.object, key, predicate=edge.predicate, **about)
    return result


def to_pddl(
    graph: SceneGraph,
    basis: str = "image",
    *,
    only: Filter = EVERYTHING,
    predicates: Sequence[str] = (),
) -> Pddl:
    """Facts such as `(is_cup cup_3)`, `(visible cup_3)` and `(on cup_3 dining_table_1)`.

    `only` chooses the nodes, and `predicates` the relations.
    """
    graph = _chosen(graph, basis, only, predicates)
    names = {node.id: object_name(node) for node in graph.nodes}
    facts = []
    for node in graph.nodes:
        facts.append(class_fact(node))
        if node.visible:
            facts.append(f"(visible {names[node.id]})")
    for edge in graph.edges:
        predicate = pddl_name(_qualified(edge, basis))
        predicate += "_relation" * (predicate in _RESERVED)
        facts.append(f"({predicate} {names[edge.subject]} {names[edge.object]})")
    return Pddl({name: node_id for node_id, name in names.items()}, facts)


def to_sentences(
    graph: SceneGraph,
    basis: str = "image",
    *,
    only: Filter = EVERYTHING,
    predicates: Sequence[str] = (),
) -> list[str]:
    """A sentence for each node and relation, less `far` and what another sentence implies.

    `only` chooses the nodes, and `predicates` the relations.
    """
    graph = _chosen(graph, basis, only, predicates)
    names = {node.id: spoken(node) for node in graph.nodes}
    sentences = [_introduce(node, graph) for node in graph.nodes]
    stated = {(edge.subject, edge.predicate, edge.object, edge.basis) for edge in graph.edges}
    for subject, predicate, other, _, _, edge_basis in graph.edges:
        converse = other, meaning(predicate).converse, subject, edge_basis
        is_implied = converse in stated and yields_to_converse(subject, predicate, other)
        if predicate != "far" and not is_implied:
            phrase = wording(predicate)
            opening = "In the image, the" if edge_basis == "image" else "The"
            sentences.append(f"{opening} {names[subject]} is {phrase} the {names[other]}.")
    return sentences


def _chosen(graph: SceneGraph, basis: str, only: Filter, predicates: Sequence[str]) -> SceneGraph:
    edges = edges_of(graph, basis)
    if words := [predicates] if isinstance(predicates, str) else predicates:
        wanted = {match.edge for word in words for match in find(graph, "", word, "", basis)}
        edges = [edge for edge in edges if edge in wanted]
    ids = kept_ids(graph, only, basis)
    return replace(
        graph,
        nodes=tuple(node for node in graph.nodes if node.id in ids),
        edges=tuple(edge for edge in edges if edge.subject in ids and edge.object in ids),
    )


def _qualified(edge: Edge, basis: str) -> str:
    """The predicate, told apart by its basis where both are asked for."""
    return f"{edge.basis}_{edge.predicate}" if basis == ANY_BASIS else edge.predicate


def _introduce(node: Node, graph: SceneGraph) -> str:
    unseen_for = (graph.stamp_ns - node.last_seen_ns) / 1e9
    state = "is visible" if node.visible else f"was last seen {unseen_for:.1f} s ago"
    if node.position is not None:
        x, y, z = node.position
        state += (
            f", at ({x:.2f}, {y:.2f}, {z:.2f}) m in {node.position_frame or 'the camera frame'}"
        )
    return f"The {spoken(node)} {state}."
