"""What pictures, markers and reports show of a graph, and in which colours."""

from collections import Counter
from zlib import adler32

from sgg_perception.graph import Edge, Node, SceneGraph
from sgg_perception.predicates import PREDICATES, meaning
from sgg_perception.world_state import WorldObject

Colour = tuple[int, int, int]

UNKNOWN_COLOUR: Colour = (255, 45, 130)
# No red or pink among them, so that the colour of unknown objects means only that.
_KNOWN_COLOURS: tuple[Colour, ...] = (
    (94, 214, 255),
    (92, 232, 178),
    (110, 240, 232),
    (255, 178, 92),
    (186, 236, 104),
    (255, 217, 102),
    (150, 176, 255),
    (200, 170, 255),
    (128, 226, 122),
    (214, 226, 240),
)
_CONTACTS = {name for name, predicate in PREDICATES.items() if predicate.contact}


def colour_of(node: Node | WorldObject) -> Colour:
    """The same for a label in every frame and every run."""
    if node.unknown:
        return UNKNOWN_COLOUR
    return _KNOWN_COLOURS[adler32(node.label.encode()) % len(_KNOWN_COLOURS)]


def caption(node: Node | WorldObject, with_id: bool) -> str:
    return f"{node.label} #{node.id}" if with_id else node.label


def is_statement(edge: Edge) -> bool:
    """Whether an edge says more than where two boxes lie."""
    return edge.source == "model" or edge.predicate in _CONTACTS


def key_edges(graph: SceneGraph, limit: int) -> list[Edge]:
    """The few relations that a person would mention, the most telling first.

    Contact measured in 3D comes first, then what the model says. Mere neighbourhood fills up to
    half the limit, for objects with no other relation. Directions are plain from the picture.
    """
    unknown = {node.id for node in graph.nodes if node.unknown}

    def rank(edge: Edge) -> tuple[bool, bool, bool, float]:
        measured = edge.basis == "metric" and meaning(edge.predicate).contact
        return (
            meaning(edge.predicate).minor,
            not measured,
            edge.subject not in unknown,
            -edge.score,
        )

    notable = [e for e in graph.edges if is_statement(e) or e.predicate == "near"]
    chosen: dict[frozenset[int], Edge] = {}
    spoken_of: Counter[int] = Counter()
    linked: set[int] = set()
    for edge in sorted(notable, key=rank):
        if len(chosen) == limit:
            break
        pair = frozenset((edge.subject, edge.object))
        if meaning(edge.predicate).minor:
            if 2 * len(chosen) >= limit:
                break
            wanted = edge.subject not in linked and (
                edge.source == "model" or edge.subject in unknown
            )
        else:
            wanted = spoken_of[edge.subject] < 2
        if wanted and len(pair) == 2 and pair not in chosen:
            chosen[pair] = edge
            spoken_of[edge.subject] += 1
            linked |= pair
    return list(chosen.values())
