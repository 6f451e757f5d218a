"""The confidence that planners cut on: a logistic model over the detector and the inference."""

import numpy as np

from sgg_perception.boxes import area, iou
from sgg_perception.config import Config
from sgg_perception.detection.weighing import Floats, Weighed
from sgg_perception.frame import Frame


def confidence_features(regions: Weighed, frame: Frame, config: Config) -> Floats:
    """n x 6: one, the log odds of the best class and of objectness, support, overlap and size."""
    # Squeezed away from 0, so that neither score alone can veto a region.
    probs = 0.03 + 0.969 * np.stack([regions.best_prob, regions.objectness], 1).clip(0, 1)
    # Bounded, unlike log odds, so that a lone object, which no relation supports, can be sure.
    support = (0.5 - regions.q[:, 2]) * config.weighs_background
    # A box that shares much with a surer one is likely a part of it, or a group around it.
    sureness = probs.max(1)
    surer = sureness * (sureness > sureness[:, None])
    overlap = (iou(regions.boxes, regions.boxes) * surer).max(1, initial=0)
    # The proposal head is less sure of large objects than it should be.
    size = np.sqrt(area(regions.boxes).clip(min=0) / (frame.width * frame.height))
    columns = np.ones_like(support), np.log(probs / (1 - probs)), support, overlap, size
    return np.column_stack(columns).astype(np.float32)


def with_confidence(regions: Weighed, frame: Frame, config: Config) -> Weighed:
    """Replaces the method's own scores by those that are published."""
    if not config.calibrated:
        largest = np.float32(1 + config.unknown_scale * config.weighs_background)
        return regions._replace(score=(regions.score / largest).clip(max=1))
    weights = np.array([config.known_calibration, config.unknown_calibration], np.float32)
    log_odds = weights @ confidence_features(regions, frame, config).T
    as_known, as_unknown = (1 + np.tanh(log_odds / 2)) / 2
    # An object whose class is too doubtful to publish is still an object in the robot's way.
    doubtful = (as_known < config.known_threshold) & (as_unknown > as_known)
    unknown = regions.unknown | (doubtful & (config.method != "none"))
    return regions._replace(unknown=unknown, score=np.where(unknown, as_unknown, as_known))
