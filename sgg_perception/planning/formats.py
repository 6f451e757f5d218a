"""A graph for networkx, for a PDDL planner and for a language model."""

from __future__ import annotations

import json
import re
import unicodedata
from dataclasses import fields
from typing import TYPE_CHECKING, NamedTuple

from sgg_perception.graph import Edge, Node, SceneGraph
from sgg_perception.planning.query import ANY_BASIS, edges_of
from sgg_perception.predicates import meaning, wording, yields_to_converse
from sgg_perception.world_state import WorldObject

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


def to_pddl(graph: SceneGraph, basis: str = "image") -> Pddl:
    """Facts such as `(is_cup cup_3)`, `(visible cup_3)` and `(on cup_3 dining_table_1)`."""
    names = {node.id: object_name(node) for node in graph.nodes}
    facts = []
    for node in graph.nodes:
        facts.append(class_fact(node))
        if node.visible:
            facts.append(f"(visible {names[node.id]})")
    for edge in edges_of(graph, basis):
        predicate = _pddl_name(_qualified(edge, basis))
        predicate += "_relation" * (predicate in _RESERVED)
        facts.append(f"({predicate} {names[edge.subject]} {names[edge.object]})")
    return Pddl({name: node_id for node_id, name in names.items()}, facts)


def to_sentences(graph: SceneGraph, basis: str = "image") -> list[str]:
    """A sentence for each node and relation, less `far` and what another sentence implies."""
    names = {node.id: spoken(node) for node in graph.nodes}
    sentences = [_introduce(node, graph) for node in graph.nodes]
    edges = edges_of(graph, basis)
    stated = {(edge.subject, edge.predicate, edge.object, edge.basis) for edge in edges}
    for subject, predicate, other, _, _, edge_basis in edges:
        converse = other, meaning(predicate).converse, subject, edge_basis
        is_implied = converse in stated and yields_to_converse(subject, predicate, other)
        if predicate != "far" and not is_implied:
            phrase = wording(predicate)
            opening = "In the image, the" if edge_basis == "image" else "The"
            sentences.append(f"{opening} {names[subject]} is {phrase} the {names[other]}.")
    return sentences


def _qualified(edge: Edge, basis: str) -> str:
    """The predicate, told apart by its basis where both are asked for."""
    return f"{edge.basis}_{edge.predicate}" if basis == ANY_BASIS else edge.predicate


def _pddl_name(text: str) -> str:
    """A letter, then letters, digits and underscores.

    Other signs become their code points, so that "C++" and "C#" stay apart in every graph.
    """
    signs = unicodedata.normalize("NFD", text.lower())
    spelled = re.sub(r"[^a-z0-9\s_'-]", lambda sign: f"u{ord(sign[0]):x}", signs)
    name = "_".join(re.findall("[a-z0-9]+", spelled))
    return name if name[:1].isalpha() else f"x{name}"


def class_fact(node: Node | WorldObject) -> str:
    kind = "unknown" if node.unknown else f"is_{_pddl_name(node.label)}"
    return f"({kind} {object_name(node)})"


def object_name(node: Node | WorldObject) -> str:
    """Its id keeps it apart, so it can do without accents and punctuation."""
    letters = unicodedata.normalize("NFKD", node.label)
    plain = "".join(c if c.isalnum() else " " for c in letters if not unicodedata.combining(c))
    return f"{_pddl_name(plain)}_{node.id}"


def spoken(node: Node | WorldObject) -> str:
    if node.unknown:
        return f"unknown object #{node.id}"
    # A label that is more than words is quoted, so that it cannot pass for a sentence.
    is_words = re.fullmatch(r"\w+([ -]\w+){0,3}", node.label)
    return f"{node.label if is_words else json.dumps(node.label, ensure_ascii=False)} #{node.id}"


def _introduce(node: Node, graph: SceneGraph) -> str:
    unseen_for = (graph.stamp_ns - node.last_seen_ns) / 1e9
    state = "is visible" if node.visible else f"was last seen {unseen_for:.1f} s ago"
    if node.position is not None:
        x, y, z = node.position
        state += (
            f", at ({x:.2f}, {y:.2f}, {z:.2f}) m in {node.position_frame or 'the camera frame'}"
        )
    return f"The {spoken(node)} {state}."
