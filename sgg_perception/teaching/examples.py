"""Which object in a picture, or which boxes of a labelled set, a user means to teach."""

from collections.abc import Iterator
from difflib import get_close_matches
from math import exp, hypot, sqrt

import numpy as np

from sgg_perception.boxes import area
from sgg_perception.detections import Array, Detections
from sgg_perception.errors import InputError
from sgg_perception.fixtures import FIXTURES
from sgg_perception.graph import Node, SceneGraph
from sgg_perception.io.annotations import AnnotatedImage, Annotations
from sgg_perception.masks import OUTSIDE

_FAINTEST = 0.01
"""A click does not mean a region of less confidence."""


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


def object_at(seen: Detections, point: Array) -> int | None:
    """The row of the region that a click means: a sure and small one, whose mask covers it."""
    shares = (point - seen.box[:, :2]) / (seen.box[:, 2:] - seen.box[:, :2]).clip(min=1e-6)
    rows = np.flatnonzero(((shares >= 0) & (shares <= 1)).all(1) & (seen.score > _FAINTEST))
    covered = np.ones(len(rows))
    if side := seen.soft_mask.shape[-1]:
        x, y = np.minimum(shares[rows] * side, side - 1).astype(int).T
        covered = seen.soft_mask[rows, y, x]
    rows, covered = rows[covered > OUTSIDE], covered[covered > OUTSIDE]
    worth = covered * seen.score[rows] / np.sqrt(area(seen.box[rows]).clip(min=1))
    return int(rows[worth.argmax()]) if len(rows) else None


def annotated_boxes(
    annotations: Annotations, label: str, count: int
) -> Iterator[list[tuple[AnnotatedImage, Array]]]:
    """For each of up to `count` examples, the boxes to try in turn.

    They are spread over the set, as neighbouring pictures tend to be alike.
    """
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
        yield [boxes[index] for index in np.roll(stretch, -(len(stretch) // 2))]
