"""Scene graphs as JSON, one line each. docs/bags.md describes the format."""

import logging
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from dataclasses import MISSING, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict, StrictInt, ValidationError, create_model
from pydantic_core import from_json, to_json

from sgg_perception.errors import InputError, validation_text
from sgg_perception.graph import Edge, Event, Node, SceneGraph, published_fields
from sgg_perception.io.segmentation import Segmentation

FORMAT_VERSION = 1
_log = logging.getLogger(__name__)
_FIRST = "id", "label", "unknown", "score", "box", "position", "visible", "size", "position_frame"
_AROUND = {
    "subject": ('{"subject":', ""),
    "predicate": (',"predicate":', ""),
    "object": (',"object":', ',"score":'),
    "source": (',"source":', ""),
    "basis": (',"basis":', "},"),
}


class _Stored(BaseModel):
    """Fields that a reader does not know are skipped, so adding one needs no new version."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


def _stored_node() -> Any:
    """`Node` as JSON holds it. What a reader looks for first comes first."""
    types = dict.fromkeys(_FIRST) | published_fields() | {"last_seen_ns": StrictInt}
    defaults = {each.name: each.default for each in fields(Node) if each.default is not MISSING}
    declared: Any = {name: (kind, defaults.get(name, ...)) for name, kind in types.items()}
    return create_model("Node", __base__=_Stored, **declared)


if TYPE_CHECKING:
    _StoredNode = BaseModel
else:
    _StoredNode = _stored_node()


class _StoredGraph(_Stored):
    source: str = ""
    stamp_ns: StrictInt = 0  # A stamp that was once a float has lost its last digits.
    frame_id: str = ""
    width: int
    height: int
    epoch: int = 0
    nodes: tuple[_StoredNode, ...]
    edges: tuple[Edge, ...] = ()
    events: tuple[Event, ...] = ()
    classes: tuple[str, ...] = ()


_NODE_FIELDS = tuple(_StoredNode.model_fields)


def graph_to_json(graph: SceneGraph) -> str:
    """One line, without its line break. Numbers are not rounded."""
    record = {
        "version": FORMAT_VERSION,
        "source": graph.source.encode(errors="replace").decode(),  # a path need not be UTF-8
        "stamp_ns": graph.stamp_ns,
        "frame_id": graph.frame_id,
        "width": graph.width,
        "height": graph.height,
        "epoch": graph.epoch,
        "nodes": [_node_record(node) for node in graph.nodes],
    }
    rest: dict[str, Any] = {"events": graph.events}
    if graph.classes:
        rest["classes"] = graph.classes
    return f'{_json(record)[:-1]},"edges":[{_edges_json(graph.edges)}],{_json(rest)[1:]}'


def _json(value: object) -> str:
    return to_json(value, fallback=lambda number: number.tolist()).decode()


def _edges_json(edges: Sequence[Edge]) -> str:
    """Column by column, which is twice as fast as a dict for each of a thousand edges."""
    if not edges:
        return ""
    step = len(Edge._fields)
    pieces = [""] * (step * len(edges))
    for place, (name, column) in enumerate(
        zip(Edge._fields, zip(*edges, strict=True), strict=True)
    ):
        if name == "score":
            pieces[place::step] = _json(column)[1:-1].split(",")
        else:  # These have few distinct values.
            before, after = _AROUND[name]
            texts = {value: before + _json(value) + after for value in set(column)}
            pieces[place::step] = map(texts.__getitem__, column)
    return "".join(pieces)[:-1]


def read_graph_lines(path: Path) -> Iterator[SceneGraph]:
    """Raises `InputError`. A last line that a full disk or a crash cut short is only warned of."""
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if (text := line.removeprefix(BOM_UTF8)).strip():
                    yield graph_from_json(text)
            except InputError as error:
                if number == 1 or line.endswith(b"\n") or "EOF while" not in str(error):
                    hint = " (the file must be UTF-8)" if b"\0" in line[:4] else ""
                    raise InputError(f"{path}, line {number}: {error}{hint}") from error
                _log.warning("%s, line %d is cut short, and is left out", path, number)


def graph_from_json(line: str | bytes) -> SceneGraph:
    """The graph on one line. Raises `InputError`, naming the first thing that is wrong."""
    try:
        record = from_json(line)
    except ValueError as error:
        raise InputError(f"not one JSON object on one line: {error}") from error
    if not isinstance(record, dict) or "version" not in record:
        raise InputError('not a scene graph: it has no "version"')
    if record["version"] != FORMAT_VERSION:
        raise InputError(
            f"graph format version {record['version']!r} is unknown; "
            f"this release reads version {FORMAT_VERSION}"
        )
    try:
        stored = _StoredGraph.model_validate(record)
    except ValidationError as error:
        raise InputError(validation_text(error)) from error
    graph = SceneGraph(**{**vars(stored), "nodes": tuple(Node(**vars(n)) for n in stored.nodes)})
    _check_ids(graph)
    _check_masks(graph)
    return graph


def _node_record(node: Node) -> dict[str, Any]:
    record = {name: getattr(node, name) for name in _NODE_FIELDS}
    record["evidence"] = node.evidence._asdict()
    if mask := record.pop("mask"):
        record["mask"] = mask._asdict()
    return record


def _check_ids(graph: SceneGraph) -> None:
    ids = {node.id for node in graph.nodes}
    if len(ids) < len(graph.nodes):
        raise InputError("two nodes have the same id")
    if strays := {end for edge in graph.edges for end in (edge.subject, edge.object)} - ids:
        raise InputError(f"an edge names node {min(strays)}, which is not in the graph")


def _check_masks(graph: SceneGraph) -> None:
    for index, node in enumerate(graph.nodes):
        if node.mask is not None:
            place = f"nodes[{index}].mask"
            Segmentation(node.mask._asdict(), graph.width, graph.height, place).rle()
