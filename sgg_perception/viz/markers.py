"""A graph's 3D nodes and relations, and the world, as markers for RViz and Foxglove."""

from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np

from sgg_perception.graph import SceneGraph, Vector
from sgg_perception.io.messages import Types, make_header, xyz_message
from sgg_perception.io.world_messages import pose_message
from sgg_perception.viz.style import Colour, caption, colour_of, key_edges
from sgg_perception.world_state import THINNEST, WorldState

_ARROW, _CUBE, _LINE, _TEXT = 0, 1, 4, 9
_ADD, _DELETE_ALL = 0, 3
_WHITE = (255, 255, 255)
_TEXT_HEIGHT = 0.05
_MOST_ARROWS = 30
_UP, _UP_IN_A_CAMERA = (0, 0, 1), (0, -1, 0)


def frame_of_positions(graph: SceneGraph) -> str:
    return next((node.position_frame for node in graph.nodes if node.position), graph.frame_id)


def graph_to_markers(graph: SceneGraph, types: Types) -> Any:
    """A `MarkerArray` that replaces the previous one. Nodes without a position are left out."""
    placed = {node.id: (node, node.position) for node in graph.nodes if node.position is not None}
    frame = frame_of_positions(graph)
    up = _UP_IN_A_CAMERA if frame == graph.frame_id else _UP
    markers = _Markers(make_header(graph.stamp_ns, frame, types), types)
    markers.add("", 0, _CUBE, (0, 0, 0), _WHITE, action=_DELETE_ALL)

    for node, centre in placed.values():
        x, y, z = (max(side, THINNEST) for side in node.size or (0, 0, 0))
        opacity = (0.6 if node.unknown else 0.35) if node.visible else 0.12
        markers.add("nodes", node.id, _CUBE, (x, y, z), colour_of(node), opacity, at=centre)
        above, text = _above(centre, (x, y, z), up, 0), caption(node, with_id=bool(graph.epoch))
        markers.add("labels", node.id, _TEXT, _text_scale(1), _WHITE, at=above, text=text)

    in_space = [e for e in graph.edges if e.subject in placed and e.object in placed]
    for number, edge in enumerate(key_edges(replace(graph, edges=tuple(in_space)), _MOST_ARROWS)):
        start, end = placed[edge.subject][1], placed[edge.object][1]
        markers.add("edges", number, _ARROW, (0.006, 0.02, 0.03), _WHITE, 0.9, points=(start, end))
        x, y, z = ((a + b) / 2 for a, b in zip(start, end, strict=True))
        size = _text_scale(0.7)
        markers.add("predicates", number, _TEXT, size, _WHITE, at=(x, y, z), text=edge.predicate)
    return types["visualization_msgs/msg/MarkerArray"](markers=markers.made)


def world_to_markers(world: WorldState, types: Types) -> Any:
    """A `MarkerArray` that replaces the previous one. It has no stamp, as it holds at any time."""
    # Unless they are locked to their frame, Foxglove places them by the transforms of time 0.
    markers = _Markers(make_header(0, world.frame, types), types, frame_locked=True)
    markers.add("", 0, _CUBE, (0, 0, 0), _WHITE, action=_DELETE_ALL)
    for each in world.placed:
        length, width, height = (max(side, THINNEST) for side in each.size)
        scale, colour = (length, width, height), colour_of(each)
        boxes, labels = ("parts", "part labels") if each.part_of else ("objects", "labels")
        markers.add(boxes, each.id, _CUBE, scale, colour, 0.4, at=each.position, yaw=each.yaw)
        # The first line is left to the label of the node that shows it.
        above, text = _above(each.position, scale, _UP, 1), caption(each, with_id=True)
        markers.add(labels, each.id, _TEXT, _text_scale(1), _WHITE, at=above, text=text)
    for surface in world.surfaces:
        if ring := surface.ring:  # Foxglove reports a line without points as an error.
            markers.add("surfaces", surface.id, _LINE, (THINNEST, 0, 0), _WHITE, points=ring)
    return types["visualization_msgs/msg/MarkerArray"](markers=markers.made)


def _above(centre: Vector, size: Vector, up: Vector, line: int) -> Vector:
    """A label's place. Foxglove puts text on black, which would hide a small object."""
    lift = (line + 0.5) * _TEXT_HEIGHT
    x, y, z = (at + way * (side / 2 + lift) for at, side, way in zip(centre, size, up, strict=True))
    return x, y, z


def _text_scale(size: float) -> Vector:
    """RViz takes the width of a space from x. Left at 0, it is about a metre."""
    return 0.6 * size * _TEXT_HEIGHT, 0, size * _TEXT_HEIGHT


class _Markers:
    def __init__(self, header: Any, types: Types, frame_locked: bool = False) -> None:
        self.made: list[Any] = []
        self._header, self._types, self._frame_locked = header, types, frame_locked
        # rclpy's messages have defaults. rosbags' are dataclasses, and want every field.
        self._unused = self._unused_fields() if is_dataclass(header) else {}

    def add(
        self,
        namespace: str,
        number: int,
        shape: int,
        scale: Vector,
        colour: Colour,
        opacity: float = 1.0,
        *,
        at: Vector = (0, 0, 0),
        yaw: float = 0.0,
        points: tuple[Vector, ...] = (),
        text: str = "",
        action: int = _ADD,
    ) -> None:
        types, (red, green, blue) = self._types, colour
        marker = types["visualization_msgs/msg/Marker"](
            header=self._header,
            ns=namespace,
            id=int(number) % 2**31,
            type=shape,
            action=action,
            pose=pose_message(at, yaw, types),
            scale=self._xyz("Vector3", scale),
            color=types["std_msgs/msg/ColorRGBA"](
                r=red / 255, g=green / 255, b=blue / 255, a=opacity
            ),
            points=[self._xyz("Point", point) for point in points],
            text=text,
            frame_locked=self._frame_locked,
            **self._unused,
        )
        self.made.append(marker)

    def _xyz(self, kind: str, vector: Vector) -> Any:
        return xyz_message(vector, self._types[f"geometry_msgs/msg/{kind}"])

    def _unused_fields(self) -> dict[str, Any]:
        types, no_bytes = self._types, np.empty(0, np.uint8)
        return {
            "lifetime": types["builtin_interfaces/msg/Duration"](sec=0, nanosec=0),
            "colors": [],
            "texture_resource": "",
            "texture": types["sensor_msgs/msg/CompressedImage"](self._header, "", no_bytes),
            "uv_coordinates": [],
            "mesh_resource": "",
            "mesh_file": types["visualization_msgs/msg/MeshFile"]("", no_bytes),
            "mesh_use_embedded_materials": False,
        }
