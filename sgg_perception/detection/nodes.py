"""Turns weighed regions into nodes and edges."""

from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from sgg_perception.boxes import iou, share_inside
from sgg_perception.config import Config
from sgg_perception.detection.weighing import Weighed
from sgg_perception.frame import Frame
from sgg_perception.graph import UNKNOWN, Edge, Evidence, Node, SceneGraph
from sgg_perception.models.protocol import SceneModel

# Two boxes are one object above these IoUs. Known objects of two classes often share most of
# a box, as a rider and a bicycle do.
_SAME_AS_UNKNOWN, _SAME_CLASS, _OTHER_CLASS = 0.5, 0.7, 0.85
# An unknown box this far within another, and this large a share of it, is a part: a spoon's bowl.
_WITHIN, _PART = 0.9, 0.2


def distinct_objects(regions: Weighed, allowed: NDArray[np.bool_], config: Config) -> list[int]:
    """One region for each object. Those down to half their threshold are kept for the tracker."""
    unknown, scores = regions.unknown, regions.score
    thresholds = np.where(unknown, config.unknown_threshold, config.known_threshold)
    limit = np.where(regions.best_class[:, None] == regions.best_class, _SAME_CLASS, _OTHER_CLASS)
    limit[unknown[:, None] | unknown] = _SAME_AS_UNKNOWN
    overlap = iou(regions.boxes, regions.boxes)
    within = share_inside(regions.boxes, regions.boxes).T > _WITHIN
    same = (overlap > limit) | (unknown & within & (overlap > _PART))
    free = allowed & (scores >= thresholds / 2)
    chosen = []
    for index in np.lexsort((-scores, unknown, scores < thresholds)).tolist():
        if free[index]:
            chosen.append(index)
            free &= ~same[index]
    return chosen


def build_graph(
    regions: Weighed, chosen: list[int], least_relation: float, model: SceneModel, frame: Frame
) -> SceneGraph:
    """The `chosen` regions, numbered in that order, and each pair's best predicate."""
    nodes = []
    for number, index in enumerate(chosen):
        unknown, name = bool(regions.unknown[index]), model.classes[regions.best_class[index]]
        nodes.append(
            Node(
                id=number,
                label=UNKNOWN if unknown else name,
                score=float(regions.score[index]),
                box=tuple(regions.boxes[index].tolist()),
                unknown=unknown,
                evidence=Evidence(*regions.q[index].tolist()),
                nearest_class=name,
                last_seen_ns=frame.stamp_ns,
                appearance=regions.appearance[index].copy() if regions.appearance.size else None,
            )
        )
    pairs = np.ix_(chosen, chosen)
    probs = regions.predicate_prob[pairs].clip(max=1)
    related = (probs >= least_relation) & (probs > 0) & ~np.eye(len(chosen), dtype=bool)
    subjects, objects = (ends.tolist() for ends in related.nonzero())
    names = map(model.predicates.__getitem__, regions.predicate[pairs][related].tolist())
    fields = subjects, names, objects, probs[related].tolist(), repeat("model"), repeat("image")
    return SceneGraph(
        width=frame.width,
        height=frame.height,
        nodes=tuple(nodes),
        edges=tuple(map(Edge._make, zip(*fields, strict=False))),
        stamp_ns=frame.stamp_ns,
        frame_id=frame.frame_id,
        source=frame.source,
    )
