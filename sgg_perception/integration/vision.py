"""Objects as `vision_msgs` detections. `types` is as in `io.messages`."""

from __future__ import annotations

from collections.abc import Mapping
from math import dist, hypot
from typing import TYPE_CHECKING, Any

import numpy as np

from sgg_perception.errors import InputError
from sgg_perception.graph import Node, SceneGraph, Vector
from sgg_perception.io.messages import Types, make_header, xyz_message
from sgg_perception.io.world_messages import pose_message
from sgg_perception.viz.markers import frame_of_positions
from sgg_perception.world_state import WorldObject, WorldState

if TYPE_CHECKING:
    from sgg_perception.world.model import World

_STRAYED = 0.05
"""A node that lies this many metres outside its object's box has been moved since."""


def detections_2d(graph: SceneGraph, types: Types) -> Any:
    """The visible nodes."""
    header = make_header(graph.stamp_ns, graph.frame_id, types)
    no_pose = pose_message((0, 0, 0), 0, types)

    def detection(node: Node) -> Any:
        (x, y), (x0, y0, x1, y1) = node.centroid, node.box
        centre = types["vision_msgs/msg/Point2D"](x=float(x), y=float(y))
        return types["vision_msgs/msg/Detection2D"](
            header=header,
            results=_results(node.label, node.score, no_pose, types),
            bbox=types["vision_msgs/msg/BoundingBox2D"](
                center=types["vision_msgs/msg/Pose2D"](position=centre, theta=0.0),
                size_x=float(x1 - x0),
                size_y=float(y1 - y0),
            ),
            id=_track_id(node, graph),
        )

    detections = [detection(node) for node in graph.nodes if node.visible]
    return types["vision_msgs/msg/Detection2DArray"](header=header, detections=detections)


def detections_3d(graph: SceneGraph, objects: Mapping[int, WorldObject], types: Types) -> Any:
    """The visible nodes that have a position. Those in `objects` take their oriented boxes."""
    header = make_header(graph.stamp_ns, frame_of_positions(graph), types)
    detections = []
    for node in graph.nodes:
        if node.visible and node.position is not None:
            found = objects.get(node.id)
            box = _box(found) if found else (node.position, node.size or (0.0, 0.0, 0.0), 0.0)
            name = _track_id(node, graph)
            detections.append(_detection_3d(header, name, node.label, node.score, box, types))
    return types["vision_msgs/msg/Detection3DArray"](header=header, detections=detections)


def world_detections(world: WorldState, types: Types) -> Any:
    header = make_header(world.stamp_ns, world.frame, types)
    detections = [
        _detection_3d(header, str(each.id), each.label, each.confidence, _box(each), types)
        for each in world.placed
    ]
    return types["vision_msgs/msg/Detection3DArray"](header=header, detections=detections)


def shown_objects(
    graph: SceneGraph, stream: str | None, world: World | None
) -> dict[int, WorldObject]:
    """By node id, the world's objects that the latest graph of a camera shows at their places."""
    if world is None or stream is None:
        return {}
    placed = [(node.id, node.position) for node in graph.nodes if node.visible and node.position]
    try:
        links = [(n, at, world.object_of(stream, n, graph.epoch)) for n, at in placed]
    except InputError:  # No frame of this epoch has reached the world yet.
        return {}
    return {
        number: found
        for number, position, found in links
        if found and found.status == "present"
        if dist(position, found.position) < hypot(*found.size) / 2 + _STRAYED
    }


def _track_id(node: Node, graph: SceneGraph) -> str:
    """`vision_msgs` promises that an id is the same object in the next message."""
    return str(node.id) if graph.epoch else ""


def _box(found: WorldObject) -> tuple[Vector, Vector, float]:
    return found.position, found.size, found.yaw


def _detection_3d(
    header: Any,
    name: str,
    label: str,
    score: float,
    box: tuple[Vector, Vector, float],
    types: Types,
) -> Any:
    position, size, yaw = box
    pose = pose_message(position, yaw, types)
    return types["vision_msgs/msg/Detection3D"](
        header=header,
        results=_results(label, score, pose, types),
        bbox=types["vision_msgs/msg/BoundingBox3D"](
            center=pose, size=xyz_message(size, types["geometry_msgs/msg/Vector3"])
        ),
        id=name,
    )


def _results(label: str, score: float, pose: Any, types: Types) -> list[Any]:
    result = types["vision_msgs/msg/ObjectHypothesisWithPose"](
        hypothesis=types["vision_msgs/msg/ObjectHypothesis"](class_id=label, score=float(score)),
        pose=types["geometry_msgs/msg/PoseWithCovariance"](pose=pose, covariance=np.zeros(36)),
    )
    return [result]
