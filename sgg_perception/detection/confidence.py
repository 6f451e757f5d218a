"""The confidence that planners cut on: a logistic model over the detector and the inference."""

from typing import Any, NamedTuple

import numpy as np

from sgg_perception.boxes import area, iou
from sgg_perception.config.stages import DetectionSettings
from sgg_perception.detections import Array, Detections
from sgg_perception.frame import Frame


class Terms(NamedTuple):
    """Something for each term of the confidence, in the order of a calibration's weights."""

    constant: Any
    class_log_odds: Any
    objectness_log_odds: Any
    support: Any
    """The inference's belief that a region is an object, less a half. It is bounded, unlike log
    odds, so that a lone object, which no relation supports, can be sure."""
    overlap: Any
    """With a surer region, of which this one is then likely a part, or a group around it."""
    size: Any
    """The square root of the box's share of the image."""


def confidence_terms(regions: Detections, frame: Frame, settings: DetectionSettings) -> Array:
    """A row for each region, and a column for each of the `Terms`."""
    # Squeezed away from 0, so that neither score alone can veto a region.
    probs = 0.03 + 0.969 * np.stack([regions.class_prob, regions.objectness]).clip(0, 1)
    class_log_odds, objectness_log_odds = np.log(probs / (1 - probs))
    sureness = probs.max(0)
    surer = sureness * (sureness > sureness[:, None])
    terms = Terms(
        constant=np.ones(len(regions)),
        class_log_odds=class_log_odds,
        objectness_log_odds=objectness_log_odds,
        support=(0.5 - regions.evidence[:, 2]) * settings.weighs_background,
        overlap=(iou(regions.box, regions.box) * surer).max(1, initial=0),
        size=np.sqrt(area(regions.box).clip(min=0) / (frame.width * frame.height)),
    )
    return np.column_stack(terms).astype(np.float32)


def with_confidence(regions: Detections, frame: Frame, settings: DetectionSettings) -> Detections:
    """Replaces the method's own scores by those that are published."""
    if not settings.calibrated:
        largest = np.float32(1 + settings.unknown_scale * settings.weighs_background)
        return regions.updated(score=(regions.score / largest).clip(max=1))
    weights = settings.known_calibration, settings.unknown_calibration, settings.fixture_calibration
    log_odds = np.array(weights, np.float32) @ confidence_terms(regions, frame, settings).T
    as_known, as_unknown, as_fixture = (1 + np.tanh(log_odds / 2)) / 2
    # An object whose class is too doubtful to publish is still an object in the robot's way.
    doubtful = (as_known < settings.known_threshold) & (as_unknown > as_known)
    unknown = regions.unknown | (doubtful & (settings.method != "none"))
    # A doubtful door is not, and a planner that took it for one would try to pick it up.
    score = np.where(regions.fixture, as_fixture, np.where(unknown, as_unknown, as_known))
    return regions.updated(unknown=unknown & ~regions.fixture, score=score)
