"""Fits the published confidence, and finds the cuts that give a wanted precision."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from sgg_perception.config import Config
from sgg_perception.detection.confidence import Terms, confidence_terms
from sgg_perception.detection.detector import Detector
from sgg_perception.detections import Array
from sgg_perception.evaluation.objects import HIT, IGNORED, match_unknowns
from sgg_perception.graph import UNKNOWN
from sgg_perception.io.annotations import AnnotatedImage
from sgg_perception.models.protocol import SceneModel
from sgg_perception.tuning.cache import CachedSet

Kind = Literal["known", "unknown", "fixture"]
LEAST_EXAMPLES = 20
"""Of right and of wrong nodes each. Fewer leave a setting as it was."""
_PULL = 1.0  # towards the current weights, against overfitting a small set


class Examples(NamedTuple):
    features: Array
    right: NDArray[np.bool_]

    @property
    def enough(self) -> bool:
        return bool(min(self.right.sum(), (~self.right).sum()) >= LEAST_EXAMPLES)


class Cut(NamedTuple):
    threshold: float
    precision: float
    nodes: int


def collect(model: SceneModel, sets: Sequence[CachedSet], config: Config, kind: Kind) -> Examples:
    """The nodes of one kind, before any cut, that the annotations can judge."""
    unknown = kind == "unknown"
    cut = "unknown_threshold" if unknown else "known_threshold"
    uncut = config.updated({cut: 0, "calibrated": True})
    detector = Detector(model, uncut)
    features, flags = (
        [np.zeros((0, len(Terms._fields)), np.float32)],
        [np.zeros(0, np.int8)],
    )
    for one in sets:
        if unknown and set(map(one.names.label, one.annotations.classes)) <= one.names.known:
            continue  # its unknown objects are unlabelled, not absent
        for regions, frame, image in zip(
            one.regions, one.frames, one.annotations.images, strict=True
        ):
            weighed = detector.weigh(regions, frame)
            chosen = np.array(detector.distinct(weighed, frame), int)
            wanted = (weighed.unknown == unknown) & (weighed.fixture == (kind == "fixture"))
            chosen = chosen[wanted[chosen]]
            features.append(confidence_terms(weighed, frame, uncut)[chosen])
            boxes, scores = weighed.box[chosen], weighed.score[chosen]
            if unknown:
                flags.append(match_unknowns(boxes, scores, image, one.names))
            else:
                labels = weighed.nearest_class[chosen].tolist()
                flags.append(_match_known(boxes, scores, labels, image, one))
    judged = np.concatenate(flags)
    return Examples(np.concatenate(features)[judged != IGNORED], judged[judged != IGNORED] == HIT)


def fit_weights(examples: Examples, current: Sequence[float]) -> tuple[float, ...]:
    """Logistic regression. More of a kind of evidence never lowers the confidence."""
    features = examples.features.astype(float)

    def loss(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        log_odds, drift = features @ weights, weights - current
        error = np.logaddexp(0, log_odds).sum() - log_odds @ examples.right
        slope = (expit(log_odds) - examples.right) @ features
        return error + _PULL * drift @ drift, slope + 2 * _PULL * drift

    free, raises, lowers = (None, None), (0, None), (None, 0)
    bounds = Terms(
        constant=free,
        class_log_odds=raises,
        objectness_log_odds=raises,
        support=raises,
        overlap=lowers,
        size=free,
    )
    return tuple(minimize(loss, current, jac=True, bounds=bounds).x.round(3).tolist())


def find_cut(examples: Examples, weights: Sequence[float], precision: float) -> Cut:
    """The lowest threshold that gives `precision`, or else the most precise one."""
    scores = expit(examples.features @ np.array(weights))
    cuts = [
        Cut(threshold, float(examples.right[kept].mean()), int(kept.sum()))
        for threshold in (np.arange(100) / 100).tolist()
        if (kept := scores >= threshold).sum() >= LEAST_EXAMPLES
    ]
    return max(cuts, key=lambda cut: min(cut.precision, precision))


def _match_known(
    boxes: Array, scores: Array, labels: list[str], image: AnnotatedImage, one: CachedSet
) -> NDArray[np.int8]:
    """A class that the set does not label can be neither right nor wrong."""
    found = np.array([one.names.label(label) for label in labels], str)
    truth = np.array([one.names.label(label) for label in image.labels], str)
    flags = np.full(len(boxes), IGNORED, np.int8)
    for label in set(found) & set(map(one.names.label, one.annotations.classes)):
        own, true = found == label, truth == label
        # One class on its own is matched just as the one class `unknown` is.
        alone = replace(
            image, boxes=image.boxes[true], labels=[UNKNOWN] * true.sum(), crowd=image.crowd[true]
        )
        flags[own] = match_unknowns(boxes[own], scores[own], alone, one.names)
    return flags
