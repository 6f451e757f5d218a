"""Recall of relations, counted as the scene-graph benchmarks count it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sgg_perception.boxes import iou, node_boxes
from sgg_perception.evaluation.aliases import Names
from sgg_perception.evaluation.bootstrap import Statistic, ratio
from sgg_perception.graph import UNKNOWN, SceneGraph
from sgg_perception.io.annotations import AnnotatedImage

MATCH_IOU = 0.5
_GIVEN_IOU = 0.99


class Rules(NamedTuple):
    open_set: bool = True
    """Every class outside the known ones is the one class `unknown`."""
    constrained: bool = True
    """The graph constraint: one predicate for each ordered pair."""
    true_pairs: bool = False
    """Only the pairs of true boxes that have a relation are ranked."""


OSGDET = Rules()


def triplet_ranks(
    graph: SceneGraph, image: AnnotatedImage, names: Names, rules: Rules = OSGDET
) -> NDArray[np.float64]:
    """For each true relation, the place (from 0) of the best triplet that matches it, or infinity.

    Triplets rank by the product of their three scores, the model's ahead of geometry's.
    """
    nodes = [n for n in graph.nodes if n.visible and (rules.open_set or not n.unknown)]
    places = {node.id: place for place, node in enumerate(nodes)}
    edges = [edge for edge in graph.edges if edge.subject in places and edge.object in places]
    if not edges or not image.relations:
        return np.full(len(image.relations), np.inf)

    label = names.open_label if rules.open_set else names.label
    found = np.array([UNKNOWN if node.unknown else label(node.label) for node in nodes])
    alike = found[:, None] == np.array([label(name) for name in image.labels])
    overlap = iou(node_boxes(nodes), image.boxes) * alike

    subject_ids, words, object_ids, scores, sources, bases = zip(*edges, strict=True)
    subjects = np.array([places[node_id] for node_id in subject_ids])
    objects = np.array([places[node_id] for node_id in object_ids])
    true_subjects, true_words, true_objects = map(list, zip(*image.relations, strict=True))
    spelled = {word: names.predicate(word) for word in {*words, *true_words}}
    meanings = sorted(set(spelled.values()))
    codes = {word: meanings.index(meaning) for word, meaning in spelled.items()}
    predicates = np.array([codes[word] for word in words])

    def joins(least: float, chosen: NDArray[np.intp]) -> NDArray[np.bool_]:
        same = overlap >= least
        return np.asarray(
            same[subjects[chosen]][:, true_subjects] & same[objects[chosen]][:, true_objects]
        )

    node_scores = np.array([node.score for node in nodes])
    tiers = [
        (by != "model") * (1 + (basis == "image")) for by, basis in zip(sources, bases, strict=True)
    ]
    order = np.lexsort((-np.array(scores) * (node_scores[subjects] * node_scores[objects]), tiers))
    if rules.true_pairs:
        order = order[joins(_GIVEN_IOU, order).any(1)]
    keys = subjects * len(nodes) + objects
    keys = keys if rules.constrained else keys * len(meanings) + predicates
    order = order[np.sort(np.unique(keys[order], return_index=True)[1])]

    hits = joins(MATCH_IOU, order) & (predicates[order, None] == [codes[w] for w in true_words])
    ranks = np.where(hits, np.arange(len(order))[:, None], np.inf)
    return np.asarray(ranks.min(0, initial=np.inf))


class Recalls:
    """The ranks of all true relations of a data set, and the figures that follow from them."""

    def __init__(
        self,
        graphs: Iterable[SceneGraph],
        images: Sequence[AnnotatedImage],
        names: Names,
        rules: Rules = OSGDET,
    ) -> None:
        pairs = zip(graphs, images, strict=True)
        self._ranks = np.concatenate([[], *(triplet_ranks(*pair, names, rules) for pair in pairs)])
        self._sizes = np.array([len(image.relations) for image in images], int)
        self._images = np.repeat(np.arange(len(images)), self._sizes)
        words = [names.predicate(word) for image in images for _, word, _ in image.relations]
        present, self._words = np.unique(np.array(words, str), return_inverse=True)
        self.support = dict(zip(present.tolist(), np.bincount(self._words).tolist(), strict=True))

    def _hits(self, k: int) -> NDArray[np.float64]:
        return np.asarray(self._tally(k).sum(1))

    def per_image(self, k: int) -> Statistic:
        """R@K: the mean of each image's recall. Images without relations are left out."""
        recalls = self._hits(k) / self._sizes.clip(min=1)
        return lambda times: ratio(times @ recalls, times @ (self._sizes > 0))

    def pooled(self, k: int) -> Statistic:
        hits = self._hits(k)
        return lambda times: ratio(times @ hits, times @ self._sizes)

    def _tally(self, k: float) -> NDArray[np.float64]:
        """Images x predicates: how many true relations are among the `k` best triplets."""
        table = np.zeros((len(self._sizes), len(self.support)))
        np.add.at(table, (self._images, self._words), self._ranks <= k - 1)
        return table

    def by_predicate(self, k: int, times: NDArray[np.float64]) -> NDArray[np.float64]:
        """Pooled recall in the order of `support`; NaN for a predicate that `times` leaves out."""
        return np.array(list(map(ratio, times @ self._tally(k), times @ self._tally(np.inf))))

    def mean(self, k: int) -> Statistic:
        """mR@K: the mean pooled recall of the predicates that the truth has."""
        hits, totals = self._tally(k), self._tally(np.inf)

        def statistic(times: NDArray[np.float64]) -> float:
            drawn = times @ totals
            return ratio((times @ hits) @ (1 / drawn.clip(min=1)), np.count_nonzero(drawn))

        return statistic
