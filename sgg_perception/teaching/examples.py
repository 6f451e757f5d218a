"""Finds the objects to be taught in example pictures."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from math import exp, hypot, sqrt
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sgg_perception.boxes import SAME_OBJECT_IOU, iou, node_boxes
from sgg_perception.errors import InputError
from sgg_perception.fixtures import FIXTURES
from sgg_perception.geometry.projection import Array
from sgg_perception.graph import Node, SceneGraph
from sgg_perception.io.annotations import Annotations


class Found(NamedTuple):
    """An example, and where it comes from."""

    label: str
    path: Path
    node: Node

    @property
    def lesson(self) -> tuple[str, Array]:
        if self.node.appearance is None:
            raise InputError("this model gives no appearances, so it cannot be taught")
        return self.label, self.node.appearance


def main_object(graph: SceneGraph) -> Node | None:
    """What a picture is of: a sure, large object near its centre, but not what it rests on."""

    def prominence(node: Node) -> float:
        x0, y0, x1, y1 = node.box
        x, y = node.centroid
        off_centre = hypot(x / graph.width - 0.5, y / graph.height - 0.5)
        share = (x1 - x0) * (y1 - y0) / (graph.width * graph.height)
        borders = np.less([x0, y0, graph.width - x1, graph.height - y1], 0.02 * graph.width).sum()
        return float(node.score * sqrt(share) * exp(-((off_centre / 0.25) ** 2)) * 0.5**borders)

    movable = [node for node in graph.nodes if node.label not in FIXTURES]
    return max(movable or graph.nodes, key=prominence, default=None)


def object_in(graph: SceneGraph, box: Array) -> Node | None:
    """The surest of the nodes that fit a box."""
    boxes = node_boxes(graph.nodes)
    fits = zip(graph.nodes, iou(box[None], boxes)[0], strict=True)
    fitting = [(overlap * node.score, node) for node, overlap in fits if overlap >= SAME_OBJECT_IOU]
    return max(fitting, key=lambda pair: pair[0])[1] if fitting else None


def annotated_examples(
    annotations: Annotations, label: str, count: int, regions_of: Callable[[Path], SceneGraph]
) -> Iterator[Found]:
    """Up to `count` examples, spread over the file: neighbouring pictures tend to be alike."""
    boxes = [
        (image, box)
        for image in annotations.images
        for box, name, crowd in zip(image.boxes, image.labels, image.crowd, strict=True)
        if name == label and not crowd
    ]
    if not boxes:
        nearest = get_close_matches(label, annotations.classes, n=1, cutoff=0)
        hint = f"; the nearest class is {nearest[0]!r}" if nearest not in ([], [label]) else ""
        raise InputError(f"the annotations have no box of class {label!r}{hint}")
    for stretch in np.array_split(np.arange(len(boxes)), min(count, len(boxes))):
        for index in np.roll(stretch, -(len(stretch) // 2)):
            image, box = boxes[index]
            graph = regions_of(image.path)
            scale = (graph.width / image.width, graph.height / image.height) * 2
            if node := object_in(graph, box * scale):
                yield Found(label, image.path, node)
                break
