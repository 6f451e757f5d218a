"""The confidence that planners cut on: a logistic model over the detector and the inference."""

import numpy as np

from sgg_perception.boxes import area, iou
from sgg_perception.config.stages import DetectionSettings
from sgg_perception.detections import Array, Detections
from sgg_perception.frame import Frame


def confidence_features(regions: Detections, frame: Frame, settings: DetectionSettings) -> Array:
    """n x 6: one, the log odds of the best class and of objectness, support, overlap and size."""
    # Squeezed away from 0, so that neither score alone can veto a region.
    probs = 0.03 + 0.969 * np.stack([regions.class_prob, regions.objectness], 1).clip(0, 1)
    # Bounded, unlike log odds, so that a lone object, which no relation supports, can be sure.
    support = (0.5 - regions.evidence[:, 2]) * settings.weighs_background
    # A box that shares much with a surer one is likely a part of it, or a group around it.
    sureness = probs.max(1)
    surer = sureness * (sureness > sureness[:, None])
    overlap = (iou(regions.box, regions.box) * surer).max(1, initial=0)
    # The proposal head is less sure of large objects than it should be.
    size = np.sqrt(area(regions.box).clip(min=0) / (frame.width * frame.height))
    columns = np.ones_like(support), np.log(probs / (1 - probs)), support, overlap, size
    return np.column_stack(columns).astype(np.float32)


def with_confidence(regions: Detections, frame: Frame, settings: DetectionSettings) -> Detections:
    """Replaces the method's own scores by those that are published."""
    if not settings.calibrated:
        largest = np.float32(1 + settings.unknown_scale * settings.weighs_background)
        return regions.updated(score=(regions.score / largest).clip(max=1))
    weights = np.array([settings.known_calibration, settings.unknown_calibration], np.float32)
    log_odds = weights @ confidence_features(regions, frame, settings).T
    as_known, as_unknown = (1 + np.tanh(log_odds / 2)) / 2
    # An object whose class is too doubtful to publish is still an object in the robot's way.
    doubtful = (as_known < settings.known_threshold) & (as_unknown > as_known)
    unknown = regions.unknown | (doubtful & (settings.method != "none"))
    return regions.updated(unknown=unknown, score=np.where(unknown, as_unknown, as_known))
