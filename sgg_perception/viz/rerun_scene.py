"""A frame, its graph and the world as entities for the Rerun viewer."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import cos, sin
from typing import Any

import cv2
import numpy as np
import rerun as rr
import rerun.blueprint as rrb

from sgg_perception.frame import Frame
from sgg_perception.graph import Node, SceneGraph
from sgg_perception.masks import id_image
from sgg_perception.viz.style import caption, colour_of, key_edges
from sgg_perception.world_state import WorldObject, WorldState

Entities = list[tuple[str, Any]]
_CAMERA, _IMAGE = "scene/camera", "scene/camera/image"
_MOST_EDGES = 30
_EDGE_LENGTH = 150
"""At Rerun's default, the labels of the things on one table hide each other."""
_JPEG_QUALITY = 85
_WHITE = (255, 255, 255)


def layout(first: Frame) -> Any:
    """The picture and the graph, and beside them the scene in 3D if the camera is calibrated."""
    picture = rrb.Spatial2DView(name="Camera", origin=_IMAGE)
    apart = rrb.archetypes.ForceLink(distance=_EDGE_LENGTH)
    graph = rrb.GraphView(name="Graph", origin="graph", force_link=apart)
    overlays = [f"- {_IMAGE}/{name}" for name in ("masks", "boxes")]
    scene = rrb.Spatial3DView(name="Scene", origin="scene", contents=["scene/**", *overlays])
    views = (rrb.Vertical(picture, graph), scene) if first.intrinsics else (picture, graph)
    return rrb.Blueprint(rrb.Horizontal(*views), collapse_panels=True)


def frame_entities(frame: Frame, graph: SceneGraph) -> Entities:
    """They replace those of the frame before, even where they are empty."""
    edges = key_edges(graph, _MOST_EDGES)
    related = rr.GraphEdges([(str(e.subject), str(e.object)) for e in edges], graph_type="directed")
    labels = {node.id: caption(node, with_id=bool(graph.epoch)) for node in graph.nodes}
    for edge in edges:  # Rerun's edges have no labels.
        labels[edge.subject] += f"\n{edge.predicate} {labels[edge.object].splitlines()[0]}"
    nodes = rr.GraphNodes(
        [str(number) for number in labels],
        labels=list(labels.values()),
        colors=_colours(graph.nodes),
        show_labels=True,
    )
    return [
        *_camera(frame),
        *_picture(frame, graph),
        *_in_space(graph),
        ("graph", nodes),
        ("graph", related),
    ]


def world_entities(world: WorldState) -> Entities:
    objects = world.placed
    turns = [(0, 0, sin(each.yaw / 2), cos(each.yaw / 2)) for each in objects]
    boxes = rr.Boxes3D(
        centers=_vectors(each.position for each in objects),
        sizes=_vectors(each.size for each in objects),
        quaternions=np.array(turns, np.float32).reshape(-1, 4),
        colors=_colours(objects),
        labels=[caption(each, with_id=True) for each in objects],
        show_labels=True,
    )
    outlines = rr.LineStrips3D([each.ring for each in world.surfaces], colors=_WHITE)
    return [("scene/world/objects", boxes), ("scene/world/surfaces", outlines)]


def _camera(frame: Frame) -> Entities:
    pose = np.eye(4) if frame.pose is None else frame.pose
    axes = rr.ViewCoordinates.RIGHT_HAND_Z_UP if frame.is_anchored else rr.ViewCoordinates.RDF
    entities = [
        ("scene", axes),
        (_CAMERA, rr.Transform3D(translation=pose[:3, 3], mat3x3=pose[:3, :3])),
    ]
    if frame.intrinsics:
        fx, fy, cx, cy = frame.intrinsics
        lens = rr.Pinhole(
            focal_length=(fx, fy),
            principal_point=(cx, cy),
            resolution=(frame.width, frame.height),
            image_plane_distance=0.3,
        )
        entities.append((_IMAGE, lens))
    return entities


def _picture(frame: Frame, graph: SceneGraph) -> Entities:
    nodes = sorted((node for node in graph.nodes if node.visible), key=lambda node: node.id)
    labels = [caption(node, with_id=bool(graph.epoch)) for node in nodes]
    rows = np.searchsorted([node.id for node in nodes], id_image(graph), side="right")
    tints = [(0, 0, 0, 0), *((*colour[::-1], 255) for colour in _colours(nodes))]
    # A picture, since Rerun's own masks take ids of 16 bits, and lose their colours under numpy 1.
    _, masks = cv2.imencode(".png", np.array(tints, np.uint8)[rows])
    tinted = rr.EncodedImage(
        contents=masks.tobytes(), media_type="image/png", opacity=0.4, draw_order=1
    )
    boxes = rr.Boxes2D(
        array=np.array([node.box for node in nodes]).reshape(-1, 4),
        array_format=rr.Box2DFormat.XYXY,
        colors=_colours(nodes),
        labels=labels,
        show_labels=True,
    )
    return [
        (f"{_IMAGE}/colour", rr.Image(frame.rgb).compress(_JPEG_QUALITY)),
        (f"{_IMAGE}/masks", tinted),
        (f"{_IMAGE}/boxes", boxes),
    ]


def _in_space(graph: SceneGraph) -> Entities:
    placed = {node.id: node for node in graph.nodes if node.visible and node.position}
    among = tuple(e for e in graph.edges if e.subject in placed and e.object in placed)
    edges = key_edges(replace(graph, edges=among), _MOST_EDGES)
    starts = _vectors(placed[edge.subject].position for edge in edges)
    ends = _vectors(placed[edge.object].position for edge in edges)
    nodes = list(placed.values())
    boxes = rr.Boxes3D(
        centers=_vectors(node.position for node in nodes),
        sizes=_vectors(node.size or (0, 0, 0) for node in nodes),
        colors=[(*colour, 90) for colour in _colours(nodes)],
        labels=[caption(node, with_id=bool(graph.epoch)) for node in nodes],
        show_labels=False,
    )
    arrows = rr.Arrows3D(
        origins=starts,
        vectors=ends - starts,
        colors=_WHITE,
        labels=[edge.predicate for edge in edges],
        show_labels=False,
    )
    return [("scene/nodes", boxes), ("scene/relations", arrows)]


def _colours(things: Sequence[Node | WorldObject]) -> list[tuple[int, int, int]]:
    return [colour_of(each) for each in things]


def _vectors(vectors: Iterable[Any]) -> Any:
    return np.array(list(vectors), np.float32).reshape(-1, 3)
