"""How well unknown objects are found, and known ones."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgg_perception.boxes import iou, node_boxes, share_inside
from sgg_perception.evaluation.aliases import Names
from sgg_perception.evaluation.average_precision import box_precision, mean_precision
from sgg_perception.evaluation.bootstrap import Statistic, ratio
from sgg_perception.evaluation.triplets import MATCH_IOU
from sgg_perception.graph import UNKNOWN, SceneGraph
from sgg_perception.io.annotations import AnnotatedImage

HIT, MISS, IGNORED = 1, 0, -1
CONFIDENT = 0.7
"""A region that overlaps a known detection of this score is not a candidate unknown."""


def unknown_truth(image: AnnotatedImage, names: Names) -> NDArray[np.bool_]:
    """Which boxes are single objects of no known class."""
    unknown = np.array([names.open_label(label) == UNKNOWN for label in image.labels], bool)
    return np.asarray(unknown & ~image.crowd)


def match_greedily(overlap: NDArray[Any], scores: NDArray[Any]) -> NDArray[np.intp]:
    """For each row of IoUs, its column or -1. As in COCO, the best score chooses first."""
    overlap, columns = overlap * (overlap >= MATCH_IOU), np.full(len(overlap), -1)
    order = np.argsort(-scores, kind="stable")
    for row in order[overlap[order].any(1)]:
        if overlap[row].any():
            columns[row] = overlap[row].argmax()
            overlap[:, columns[row]] = 0
    return columns


def in_crowds(boxes: NDArray[np.float32], image: AnnotatedImage) -> NDArray[np.bool_]:
    """Boxes x true boxes: whether each lies in one that holds a crowd."""
    return np.asarray((share_inside(boxes, image.boxes) >= MATCH_IOU) & image.crowd)


def match_unknowns(
    boxes: NDArray[np.float32], scores: NDArray[Any], image: AnnotatedImage, names: Names
) -> NDArray[np.int8]:
    """HIT, MISS or IGNORED for each candidate, in the order given.

    The best candidate on an unknown object hits it, and later ones miss. One that lies on a
    labelled known object or in a crowd is ignored.
    """
    wanted = unknown_truth(image, names)
    overlap = iou(boxes, image.boxes)
    excused = (overlap[:, ~wanted] >= MATCH_IOU).any(1) | in_crowds(boxes, image).any(1)
    flags = np.where(excused, IGNORED, MISS).astype(np.int8)
    flags[match_greedily(overlap * wanted, scores) >= 0] = HIT
    return flags


class Unknowns:
    """The unknown nodes of a data set's graphs, best first, and the figures that follow."""

    def __init__(
        self, graphs: Iterable[SceneGraph], images: Sequence[AnnotatedImage], names: Names
    ) -> None:
        rows, truths, mistaken = [np.empty((0, 4))], [], []
        for index, (graph, image) in enumerate(zip(graphs, images, strict=True)):
            nodes = sorted((n for n in graph.nodes if n.visible), key=lambda node: -node.score)
            boxes, scores = node_boxes(nodes), np.array([node.score for node in nodes])
            unknown = np.array(list(map(names.is_unknown, nodes)), bool)
            confident = boxes[~unknown & (scores >= CONFIDENT)]
            unknown &= ~(iou(boxes, confident) >= MATCH_IOU).any(1)
            flags = match_unknowns(boxes[unknown], scores[unknown], image, names)
            places = np.arange(len(flags))
            rows.append(
                np.column_stack([scores[unknown], flags, places, np.full_like(places, index)])
            )
            truth = image.boxes[unknown_truth(image, names)]
            truths.append(len(truth))
            mistaken.append((iou(truth, confident) >= MATCH_IOU).any(1).sum())
        table = np.concatenate(rows)
        self.scores, self.flags, self._places, owners = table[
            np.argsort(-table[:, 0], kind="stable")
        ].T
        self._images = owners.astype(int)
        self.truths, self._mistaken = np.array(truths), np.array(mistaken)

    def recall(self, k: float = np.inf) -> Statistic:
        """The share of all unknown objects that their image's `k` best candidates hit."""
        images = self._images[(self.flags == HIT) & (self._places < k)]
        return lambda times: ratio(times[images].sum(), times @ self.truths)

    def precision(self, times: NDArray[np.float64]) -> float:
        weights = times[self._images]
        return ratio(weights @ (self.flags == HIT), weights @ (self.flags != IGNORED))

    def ap50(self, times: NDArray[np.float64]) -> float:
        """The area under the precision envelope, taken at every hit."""
        weights = times[self._images]
        hits = weights * (self.flags == HIT)
        precision = hits.cumsum() / (weights * (self.flags != IGNORED)).cumsum().clip(min=1)
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        return ratio(envelope @ hits, times @ self.truths)

    def given_known_class(self, times: NDArray[np.float64]) -> float:
        """The share of unknown objects that a confident known detection lies on."""
        return ratio(times @ self._mistaken, times @ self.truths)


def known_ap(
    graphs: Iterable[SceneGraph], images: Sequence[AnnotatedImage], names: Names
) -> dict[str, float]:
    """COCO's `ap` and `ap50` over the known classes that the truth has."""
    return mean_precision(box_precision(graphs, images, names.known, names.label).values())
