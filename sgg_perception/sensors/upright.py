"""Sets the picture of a turned camera upright, and turns the results back."""

from __future__ import annotations

from dataclasses import replace
from math import atan2, hypot, pi
from typing import Any

import cv2
import numpy as np

from sgg_perception.boxes import node_boxes
from sgg_perception.frame import Distortion, Frame, Intrinsics
from sgg_perception.graph import SceneGraph
from sgg_perception.masks import with_masks
from sgg_perception.sensors.lens import FISHEYE_MODELS, Array

TURNS = {"top": 0, "right": 1, "bottom": 2, "left": 3}
"""The quarter turns, anticlockwise, that bring each edge to the top."""
# A rolling camera keeps its turn until it is 60 degrees off, so that it does not flip to and fro.
_MOST_ROLL = 2 / 3
# Within 20 degrees of straight down or up, gravity says too little about the picture's edges.
_LEAST_TILT = 0.34
_ROTATIONS = cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE
_QUARTER = np.array([[0.0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
"""The optical frame after one turn, in the one before."""


def turns_for(up: Any, before: int) -> int:
    """The turns that set a camera upright, given the direction `up` in its optical frame."""
    x, y, z = up
    if not hypot(x, y) > _LEAST_TILT * hypot(x, y, z):
        return before
    quarters = atan2(x, -y) / (pi / 2)
    return before if abs((quarters - before + 2) % 4 - 2) < _MOST_ROLL else round(quarters) % 4


def turned(frame: Frame, turns: int) -> Frame:
    """The frame of the same camera, had it been mounted that many quarter turns further."""
    intrinsics, distortion, (width, height) = (
        frame.intrinsics,
        frame.distortion,
        (frame.width, frame.height),
    )
    for _ in range(turns):
        if intrinsics:
            fx, fy, cx, cy = intrinsics
            intrinsics = Intrinsics(fy, fx, cy, width - 1 - cx)
        if distortion and distortion.model not in FISHEYE_MODELS and len(distortion[1]) >= 4:
            k1, k2, p1, p2, *rest = distortion.coefficients
            distortion = Distortion(distortion.model, (k1, k2, -p2, p1, *rest))
        width, height = height, width
    rotation, roll = _ROTATIONS[turns - 1], np.linalg.matrix_power(_QUARTER, turns)
    return replace(
        frame,
        rgb=np.asarray(cv2.rotate(frame.rgb, rotation), np.uint8),
        depth=None if frame.depth is None else cv2.rotate(frame.depth, rotation),
        intrinsics=intrinsics,
        distortion=distortion,
        pose=None if frame.pose is None else frame.pose @ roll,
        up=None if frame.up is None else tuple(frame.up @ roll[:3, :3]),
        vetted=(),
        turns=(frame.turns + turns) % 4,
    )


def source_boxes(boxes: Array, frame: Frame) -> tuple[Array, int, int]:
    """A turned frame's boxes in pixels of the source image, with that one's width and height."""
    width, height = frame.width, frame.height
    for _ in range(frame.turns):
        x0, y0, x1, y1 = boxes.T
        boxes, width, height = np.column_stack([height - y1, x0, height - y0, x1]), height, width
    return boxes, width, height


def in_source_pixels(graph: SceneGraph, frame: Frame, *, overlapping: bool = False) -> SceneGraph:
    """A turned frame's graph with its boxes and masks turned back. Relations stay upright."""
    if not frame.turns:
        return graph
    boxes, width, height = source_boxes(node_boxes(graph.nodes), frame)
    nodes = []
    for node, box in zip(graph.nodes, boxes.tolist(), strict=True):
        soft = None if node.soft_mask is None else np.rot90(node.soft_mask, -frame.turns).copy()
        nodes.append(replace(node, box=tuple(box), soft_mask=soft, mask=None))
    has_masks = any(node.mask for node in graph.nodes)
    graph = replace(graph, width=width, height=height, nodes=tuple(nodes))
    return with_masks(graph, overlapping=overlapping) if has_masks else graph
