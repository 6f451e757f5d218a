"""Graphs and images as ROS messages, and back.

`types` maps a name such as "std_msgs/msg/Header" to its class, so that the same code fills rclpy's
messages and those of a rosbags typestore. Numbers are cast on the way in, because a numpy scalar
in a field of an rclpy message aborts the process.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from functools import cache
from typing import Any, Literal, get_origin

import cv2
import numpy as np
from numpy.typing import NDArray

from sgg_perception.graph import Edge, Event, Evidence, Node, SceneGraph, Vector, published_fields
from sgg_perception.masks import id_image
from sgg_perception.sensors.stamps import SECOND_NS, stamp_to_ns

Types = Mapping[str, Any]
_JPEG_QUALITY = 90


def stamp_from_ns(stamp_ns: int, types: Types) -> Any:
    sec, nanosec = divmod(int(stamp_ns), SECOND_NS)
    return types["builtin_interfaces/msg/Time"](sec=sec, nanosec=nanosec)


def make_header(stamp_ns: int, frame_id: str, types: Types) -> Any:
    return types["std_msgs/msg/Header"](stamp=stamp_from_ns(stamp_ns, types), frame_id=frame_id)


def graph_to_message(graph: SceneGraph, types: Types) -> Any:
    return types["sgg_perception/msg/SceneGraph"](
        header=make_header(graph.stamp_ns, graph.frame_id, types),
        width=int(graph.width),
        height=int(graph.height),
        epoch=int(graph.epoch),
        nodes=[_node_to_message(node, types) for node in graph.nodes],
        edges=edges_to_messages(graph.edges, types),
        events=[event_to_message(event, graph, types) for event in graph.events],
    )


def edges_to_messages(edges: Iterable[Edge], types: Types) -> list[Any]:
    edge_type = types["sgg_perception/msg/SceneEdge"]
    return [
        edge_type(
            subject_id=int(subject),
            object_id=int(object_),
            predicate=predicate,
            score=float(score),
            source=source,
            basis=basis,
        )
        for subject, predicate, object_, score, source, basis in edges
    ]


def event_to_message(event: Event, graph: SceneGraph, types: Types) -> Any:
    return types["sgg_perception/msg/SceneEvent"](
        kind=event.kind,
        header=make_header(graph.stamp_ns, graph.frame_id, types),
        epoch=int(graph.epoch),
        subject_id=int(event.subject),
        subject_label=event.subject_label,
        predicate=event.predicate,
        object_id=int(event.object or 0),
        object_label=event.object_label,
        basis=event.basis or "",
    )


def graph_from_message(message: Any) -> SceneGraph:
    return SceneGraph(
        width=message.width,
        height=message.height,
        nodes=tuple(map(_node_from_message, message.nodes)),
        edges=edges_from_messages(message.edges),
        events=tuple(map(event_from_message, message.events)),
        stamp_ns=stamp_to_ns(message.header.stamp),
        frame_id=message.header.frame_id,
        epoch=message.epoch,
    )


def edges_from_messages(messages: Iterable[Any]) -> tuple[Edge, ...]:
    return tuple(
        Edge(m.subject_id, m.predicate, m.object_id, m.score, m.source, m.basis) for m in messages
    )


def event_from_message(message: Any) -> Event:
    return Event(
        kind=message.kind,
        subject=message.subject_id,
        subject_label=message.subject_label,
        predicate=message.predicate,
        object=message.object_id if message.predicate else None,
        object_label=message.object_label,
        basis=message.basis or None,
    )


def image_to_message(
    rgb: NDArray[np.uint8], stamp_ns: int, frame_id: str, types: Types, *, jpeg: bool = False
) -> Any:
    """An `rgb8` Image, or a CompressedImage as image_transport writes it."""
    header = make_header(stamp_ns, frame_id, types)
    if jpeg:
        bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
        _, encoded = cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY))
        return types["sensor_msgs/msg/CompressedImage"](
            header=header, format="rgb8; jpeg compressed bgr8", data=_byte_field(encoded, header)
        )
    return _raw_image(rgb, "rgb8", header, types)


def ids_to_message(graph: SceneGraph, types: Types) -> Any:
    """The graph's image of ids. It is `32SC1`, since ids outgrow 16 bits in a long run."""
    header = make_header(graph.stamp_ns, graph.frame_id, types)
    return _raw_image(id_image(graph).astype("<i4", copy=False), "32SC1", header, types)


def ids_from_message(message: Any) -> NDArray[np.int32]:
    """Height x width: the id of the node that each pixel shows, or -1."""
    return np.frombuffer(message.data, "<i4").reshape(message.height, message.width)


def _raw_image(pixels: NDArray[Any], encoding: str, header: Any, types: Types) -> Any:
    height, width = pixels.shape[:2]
    return types["sensor_msgs/msg/Image"](
        header=header,
        height=height,
        width=width,
        encoding=encoding,
        is_bigendian=0,
        step=pixels.nbytes // height,
        data=_byte_field(pixels, header),
    )


def _byte_field(values: NDArray[Any], header: Any) -> Any:
    # rosbags' messages, which are dataclasses, want numpy. rclpy would copy that byte by byte.
    return values.ravel().view(np.uint8) if is_dataclass(header) else array("B", values.tobytes())


@cache
def _plain_fields(message_type: Any) -> dict[str, Any]:
    """The numbers, flags and texts that `Node` and its message name alike, each with its cast."""
    declared = getattr(message_type, "__dataclass_fields__", None) or dir(message_type)
    casts = {
        name: str if get_origin(kind) is Literal else kind
        for name, kind in published_fields().items()
        if name in declared
    }
    return {name: cast for name, cast in casts.items() if cast in (int, float, bool, str)}


def _node_to_message(node: Node, types: Types) -> Any:
    kind = types["sgg_perception/msg/SceneNode"]
    return kind(
        **{name: cast(getattr(node, name)) for name, cast in _plain_fields(kind).items()},
        p_known=float(node.evidence.known),
        p_unknown=float(node.evidence.unknown),
        p_background=float(node.evidence.background),
        box=np.array(node.box, np.float32),
        centroid=np.array(node.centroid, np.float32),
        has_position=node.position is not None,
        position=xyz_message(node.position, types["geometry_msgs/msg/Point"]),
        size=xyz_message(node.size, types["geometry_msgs/msg/Vector3"]),
        last_seen=stamp_from_ns(node.last_seen_ns, types),
    )


def xyz_message(vector: Vector | None, message_type: Any) -> Any:
    x, y, z = (0.0, 0.0, 0.0) if vector is None else vector
    return message_type(x=float(x), y=float(y), z=float(z))


def _node_from_message(message: Any) -> Node:
    position, size = message.position, message.size
    kind: Any = type(message)
    return Node(
        **{name: getattr(message, name) for name in _plain_fields(kind)},
        box=tuple(message.box.tolist()),
        evidence=Evidence(message.p_known, message.p_unknown, message.p_background),
        position=(position.x, position.y, position.z) if message.has_position else None,
        size=(size.x, size.y, size.z) if message.has_position else None,
        last_seen_ns=stamp_to_ns(message.last_seen),
    )
