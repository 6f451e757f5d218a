"""Why one image scores as it does: what became of each true object, node and true relation."""

from collections.abc import Collection, Iterator
from itertools import compress, product
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sgg_perception.boxes import iou, node_boxes
from sgg_perception.evaluation.aliases import Names
from sgg_perception.evaluation.objects import CONFIDENT, in_crowds, match_greedily
from sgg_perception.evaluation.triplets import MATCH_IOU, triplet_ranks
from sgg_perception.graph import UNKNOWN, Node, SceneGraph
from sgg_perception.io.annotations import AnnotatedImage

RANKED = 50
"""A true relation is found if it counts for R@K with this K."""
_LOOSE_IOU = 0.1

Outcome = Literal["right", "wrong", "ignored"]


class Verdict(NamedTuple):
    """On a true object or on a node. The causes are those of TIDE (Bolya et al. 2020)."""

    outcome: Outcome
    cause: str = ""
    other: int | None = None
    """Its counterpart, or what it comes nearest to: a node's id, or the index of a true box."""
    iou: float = 0.0


class RelationVerdict(NamedTuple):
    outcome: Outcome
    cause: str = ""
    stated: tuple[str, ...] = ()
    """What the graph says of the same pair instead."""


class Judgement(NamedTuple):
    objects: list[Verdict]
    """In the order of the image's boxes. One that is wrong was missed."""
    nodes: dict[int, Verdict]
    """By the id of each visible node. One that is wrong is a false node."""
    relations: list[RelationVerdict]

    @property
    def found(self) -> int:
        return sum(verdict.outcome == "right" for verdict in self.objects)

    @property
    def missed(self) -> int:
        return sum(verdict.outcome == "wrong" for verdict in self.objects)

    @property
    def false(self) -> int:
        return sum(verdict.outcome == "wrong" for verdict in self.nodes.values())

    @property
    def f1(self) -> float:
        """Of the objects. An image with nothing to find, and nothing false, has 1."""
        wrong = self.missed + self.false
        return 1 - wrong / (2 * self.found + wrong) if wrong else 1.0


def judge(
    graph: SceneGraph, image: AnnotatedImage, names: Names, annotated: Collection[str]
) -> Judgement:
    """By the rules of AP50 for known classes, and of unknown recall and precision for others.

    `annotated` holds the open labels of the whole data set. No figure counts other classes.
    """
    nodes = [node for node in graph.nodes if node.visible]
    boxes, scores = node_boxes(nodes), np.array([node.score for node in nodes])
    claimed = np.array([UNKNOWN if names.is_unknown(n) else names.label(n.label) for n in nodes])
    true = np.array([names.open_label(label) for label in image.labels], str)
    claimed, crowd = claimed.astype(str), np.asarray(image.crowd, bool)
    unknown, alike = claimed == UNKNOWN, claimed[:, None] == true
    overlap = iou(boxes, image.boxes) * ~crowd

    overruled = unknown & (iou(boxes, boxes[~unknown & (scores >= CONFIDENT)]) >= MATCH_IOU).any(1)
    matches = match_greedily(overlap * alike * ~overruled[:, None], scores).tolist()
    excuses = {
        "in a crowd": (in_crowds(boxes, image) & (alike | unknown[:, None])).any(1),
        "on a known object": unknown & (overlap[:, true != UNKNOWN] >= MATCH_IOU).any(1),
        "under a known node": overruled,
        "of a class that no annotation has": ~np.isin(claimed, list(annotated))
        & ~(overlap >= MATCH_IOU).any(1),
    }
    ids = [node.id for node in nodes]
    node_verdicts, object_verdicts = {}, {}
    for row, column in enumerate(matches):
        if column >= 0:
            node_verdicts[ids[row]] = Verdict("right", "", column, float(overlap[row, column]))
            object_verdicts[column] = node_verdicts[ids[row]]._replace(other=ids[row])
        elif excuse := next((name for name, holds in excuses.items() if holds[row]), ""):
            node_verdicts[ids[row]] = Verdict("ignored", excuse)
        else:
            node_verdicts[ids[row]] = _fault(overlap[row], alike[row], "duplicate", "not annotated")

    is_free = np.array(matches, int) < 0
    for column in set(range(len(true))) - set(object_verdicts):
        # A node that has found a neighbour says nothing of this object, unless it covers both.
        telling = overlap[:, column] * (is_free | (overlap[:, column] >= MATCH_IOU))
        fault = _fault(telling, alike[:, column] & ~overruled, "shares a node", "not detected")
        fault = fault._replace(other=None if fault.other is None else ids[fault.other])
        object_verdicts[column] = Verdict("ignored", "a crowd") if crowd[column] else fault
    objects = [object_verdicts[column] for column in range(len(true))]
    covers = (overlap >= MATCH_IOU) & alike
    return Judgement(objects, node_verdicts, list(_relations(graph, image, names, nodes, covers)))


def _fault(overlap: NDArray[Any], alike: NDArray[np.bool_], taken: str, absent: str) -> Verdict:
    """For a box without a match, given its IoU with each box of the other side."""
    causes = (
        (taken, overlap * alike, MATCH_IOU),
        ("wrong class", overlap, MATCH_IOU),
        ("loose box", overlap * alike, _LOOSE_IOU),
    )
    for cause, overlaps, least in causes:
        if overlaps.max(initial=0) >= least:
            return Verdict("wrong", cause, int(overlaps.argmax()), float(overlaps.max()))
    return Verdict("wrong", absent)


def _relations(
    graph: SceneGraph,
    image: AnnotatedImage,
    names: Names,
    nodes: list[Node],
    covers: NDArray[np.bool_],
) -> Iterator[RelationVerdict]:
    if not image.relations:
        return
    ends = [list(compress((node.id for node in nodes), column)) for column in covers.T.tolist()]
    said: dict[tuple[int, int], list[str]] = {
        pair: []
        for subject, _, target in image.relations
        for pair in product(ends[subject], ends[target])
    }
    for edge in graph.edges:
        if (edge.subject, edge.object) in said:
            said[edge.subject, edge.object].append(edge.predicate)
    ranks = triplet_ranks(graph, image, names)
    for (subject, predicate, target), rank in zip(image.relations, ranks, strict=True):
        words = (word for pair in product(ends[subject], ends[target]) for word in said[pair])
        stated = tuple(dict.fromkeys(words))
        if rank < RANKED:
            yield RelationVerdict("right")
        elif not (ends[subject] and ends[target]):
            yield RelationVerdict("wrong", "object missed")
        elif names.predicate(predicate) in map(names.predicate, stated):
            yield RelationVerdict("wrong", "ranked too low", stated)
        else:
            yield RelationVerdict("wrong", "other predicate" if stated else "no edge", stated)
