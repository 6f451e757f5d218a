"""The confidence that planners cut on: a logistic model over the detector and the inference."""

import numpy as np

from sgg_perception.boxes import iou
from sgg_perception.config import Config
from sgg_perception.detection.weighing import Floats, Weighed


def confidence_features(regions: Weighed, config: Config) -> Floats:
    """n x 5: one, the log odds of the best class and of objectness, support, and overlap."""
    probs = np.stack([regions.best_prob, regions.objectness], 1).clip([0.05, 1e-3], 0.999)
    # What relations add to the starting belief. It is bounded, so a lone object can still be sure.
    support = (1 - regions.q[:, 2] - config.foreground_scale) * config.weighs_background
    # A box that shares much with a surer one is likely a part of it, or a group around it.
    sureness = probs.max(1)
    surer = sureness * (sureness > sureness[:, None])
    overlap = (iou(regions.boxes, regions.boxes) * surer).max(1, initial=0)
    columns = np.ones_like(support), np.log(probs / (1 - probs)), support, overlap
    return np.column_stack(columns).astype(np.float32)


def confidence(regions: Weighed, config: Config) -> Floats:
    if not config.calibrated:
        return regions.rank / np.float32(1 + config.unknown_scale * config.weighs_background)
    weights = np.where(
        regions.unknown[:, None], config.unknown_calibration, config.known_calibration
    )
    log_odds = (confidence_features(regions, config) * weights).sum(1)
    result: Floats = ((1 + np.tanh(log_odds / 2)) / 2).astype(np.float32)
    return result
