"""Which pictures are kept from training, and how well the trained classes do on them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from sgg_perception.boxes import iou, node_boxes
from sgg_perception.detections import Array
from sgg_perception.evaluation.average_precision import box_precision
from sgg_perception.evaluation.objects import in_crowds, match_greedily
from sgg_perception.graph import SceneGraph
from sgg_perception.io.annotations import AnnotatedImage

MOST_HELD_OUT = 100
_SHARE = 0.15
_LEAST_KEPT = 0.7
"""Of each class's objects. A rare class needs all of its few more than it needs a score."""


def split(
    images: Sequence[AnnotatedImage], rng: np.random.Generator
) -> tuple[list[AnnotatedImage], list[AnnotatedImage]]:
    """The pictures to train on, and those to hold out."""
    spare = {name: count * (1 - _LEAST_KEPT) for name, count in objects_in(images).items()}
    wanted, held = min(round(_SHARE * len(images)), MOST_HELD_OUT), set[int]()
    for index in rng.permutation(len(images)).tolist():
        own = objects_in([images[index]])
        if len(held) < wanted and all(count <= spare[name] for name, count in own.items()):
            held.add(index)
            spare |= {name: spare[name] - count for name, count in own.items()}
    kept = [image for index, image in enumerate(images) if index not in held]
    return kept, [images[index] for index in sorted(held)]


def objects_in(images: Sequence[AnnotatedImage]) -> Counter[str]:
    return Counter(
        label
        for image in images
        for label, crowd in zip(image.labels, image.crowd, strict=True)
        if not crowd
    )


def judged(boxes: Array, labels: Array, image: AnnotatedImage) -> tuple[Array, Array]:
    """Which boxes are right, and which count at all. They are listed surest first."""
    overlap = iou(boxes, image.boxes) * (labels[:, None] == np.array(image.labels, object))
    right = match_greedily(overlap * ~image.crowd, -np.arange(len(boxes))) >= 0
    return right, right | ~in_crowds(boxes, image).any(1)


def score_table(
    graphs: Sequence[SceneGraph], images: Sequence[AnnotatedImage], trained_on: Counter[str]
) -> str:
    """AP for each class."""
    scores = box_precision(graphs, images, trained_on, str)
    width = max(map(len, [*trained_on, "class"]))
    lines = [f"{'class':{width}}  trained on  held out   AP50     AP"]
    for name, count in trained_on.most_common():
        ap, ap50, support = scores.get(name, (0, 0, 0))
        figures = f"{100 * ap50:7.1f}{100 * ap:7.1f}" if support else f"{'-':>7}{'-':>7}"
        lines.append(f"{name:{width}}{count:12}{support:10}{figures}")
    if not scores:
        return "\n".join([*lines, "No object was held out, so nothing could be measured."])
    ap, ap50, _ = (100 * fmean(column) for column in zip(*scores.values(), strict=True))
    return "\n".join([*lines, f"{'mean':{width + 22}}{ap50:7.1f}{ap:7.1f}"])


def what_is_published(
    graphs: Sequence[SceneGraph], images: Sequence[AnnotatedImage], threshold: float
) -> str:
    sure = [replace(g, nodes=tuple(n for n in g.nodes if n.score >= threshold)) for g in graphs]
    right, published = count_right(sure, images)
    return (
        f"At known_threshold {threshold:g} it finds {right} of the {objects_in(images).total()} "
        f"held-out objects, and names {published - right} other things wrongly.\n"
        "The confidence was fitted to these same pictures, so expect a little less of new ones."
    )


def count_right(graphs: Sequence[SceneGraph], images: Sequence[AnnotatedImage]) -> tuple[int, int]:
    """How many nodes are right, and how many were judged."""
    right = counted = 0
    for graph, image in zip(graphs, images, strict=True):
        nodes = sorted(graph.nodes, key=lambda node: -node.score)
        flags = judged(node_boxes(nodes), np.array([node.label for node in nodes], object), image)
        right, counted = right + int(flags[0].sum()), counted + int(flags[1].sum())
    return right, counted
