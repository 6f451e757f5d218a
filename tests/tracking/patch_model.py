"""A stand-in model for which each coloured patch on black is an unknown object."""

import cv2
import numpy as np

from sgg_perception.models.protocol import Regions


class PatchModel:
    classes, predicates = ("cup",), ("on",)

    def __init__(self, config):
        pass

    def __call__(self, frame):
        stats = cv2.connectedComponentsWithStats(frame.rgb.max(2))[2][1:]
        count = len(stats)
        return Regions(
            boxes=np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]),
            class_probs=np.full((count, 1), 0.001),
            predicate_probs=np.zeros((count, count, 1)),
            objectness=np.full(count, 0.95),
            appearance=frame.rgb[stats[:, 1], stats[:, 0]] / 255,
        )
