"""One frame as the page's script reads it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sgg_perception.graph import Edge, Node, SceneGraph
from sgg_perception.offline.report.web_images import node_outlines, picture_url
from sgg_perception.offline.sinks import Result
from sgg_perception.predicates import meaning
from sgg_perception.viz.style import caption, colour_of, is_statement, key_edges
from sgg_perception.world_state import WorldObject

Record = dict[str, Any]
_MOST_KEY_EDGES = 20


def object_key(result: Result, node_id: int) -> str:
    """Names an object throughout a run, and in the page's address."""
    epoch = result.graph.epoch
    return f"{epoch}.{node_id}" if epoch else f"f{result.number + 1}.{node_id}"


def css_colour(thing: Node | WorldObject) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour_of(thing))


def rounded(values: Any, digits: int) -> Any:
    return None if values is None else np.round(np.asarray(values, float), digits).tolist()


def frame_record(result: Result) -> Record:
    graph, outlines = result.graph, node_outlines(result.graph)
    visible = {node.id for node in graph.nodes if node.visible}
    in_view = replace(graph, edges=tuple(e for e in graph.edges if e.subject in visible))
    return {
        "number": result.number,
        "source": Path(graph.source).name,
        "stamp": str(graph.stamp_ns),  # too long for a JavaScript number
        "epoch": graph.epoch,
        "size": (graph.width, graph.height),
        "picture": picture_url(result.frame.rgb),
        "nodes": [
            _node_record(node) | {"key": object_key(result, node.id), "mask": outlines.get(node.id)}
            for node in graph.nodes
        ],
        "edges": _packed(graph.edges),
        "keyEdges": _packed(key_edges(in_view, _MOST_KEY_EDGES)),
        "relationEvents": _relation_events(graph),
    }


def _node_record(node: Node) -> Record:
    return {
        "id": node.id,
        "name": caption(node, with_id=True),
        "unknown": node.unknown,
        "visible": node.visible,
        "score": round(node.score, 2),
        "like": node.nearest_class if node.unknown else "",
        "box": rounded(node.box, 1),
        "position": rounded(node.position, 2),
        "size": rounded(node.size, 2),
        "positionFrame": node.position_frame,
        "colour": css_colour(node),
    }


def _packed(edges: Sequence[Edge]) -> Record:
    """A frame has thousands, so each is four numbers: subject, kind, object and percent."""
    subjects, predicates, targets, scores, *origins = (
        zip(*edges, strict=True) if edges else [()] * 6
    )
    kinds: dict[tuple[Any, ...], int] = {}
    codes = [kinds.setdefault(kind, len(kinds)) for kind in zip(predicates, *origins, strict=True)]
    columns = subjects, codes, targets, np.multiply(scores, 100).round()
    return {
        "kinds": [
            {
                "predicate": predicate,
                "converse": meaning(predicate).converse,
                "source": source,
                "basis": basis,
                "isStatement": is_statement(Edge(0, predicate, 0, 0, source)),
            }
            for predicate, source, basis in kinds
        ],
        "numbers": np.array(columns, np.int32).T.ravel(),
    }


def _relation_events(graph: SceneGraph) -> list[tuple[Any, ...]]:
    """Of contact only. Each step of a camera changes dozens of directions."""
    changes = (
        (event.kind, event.subject, event.predicate, event.object)
        for event in graph.events
        if event.predicate and meaning(event.predicate).contact
    )
    return list(dict.fromkeys(changes))
