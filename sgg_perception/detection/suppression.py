"""Keeps one region for each object."""

import numpy as np

from sgg_perception.boxes import SAME_OBJECT_IOU, iou, share_inside, suppress
from sgg_perception.config.openset import PublishSettings
from sgg_perception.detections import Array, Detections

# Known objects often share most of a box, as two in a row do, or a rider and a bicycle.
_SAME_CLASS_IOU, _OTHER_CLASS_IOU = 0.7, 0.85
# An unknown box this far within another, and this large a share of it, is a part: a spoon's bowl.
_WITHIN, _PART = 0.9, 0.2


def distinct_objects(regions: Detections, allowed: Array, settings: PublishSettings) -> list[int]:
    """The rows to keep, best first.

    Those down to half their threshold are kept for the tracker, and `plausible` ones for depth.
    """
    thresholds = np.where(regions.unknown, settings.unknown_threshold, settings.known_threshold)
    is_doubtful, is_faint = regions.score < thresholds, regions.score < thresholds / 2
    order = np.lexsort((-regions.score, regions.unknown | regions.fixture, is_doubtful, is_faint))
    order = order[(allowed & (~is_faint | regions.plausible))[order]]
    boxes, unknown, names = regions.box[order], regions.unknown[order], regions.nearest_class[order]
    limit = np.where(names[:, None] == names, _SAME_CLASS_IOU, _OTHER_CLASS_IOU)
    limit[unknown[:, None] | unknown] = SAME_OBJECT_IOU
    # A door fills its cabinet, and a box on a shelf is no part of it.
    fixture = regions.fixture[order]
    limit[(fixture[:, None] & unknown) | (unknown[:, None] & fixture)] = _SAME_CLASS_IOU
    limit[fixture[:, None] & fixture & (names[:, None] != names)] = 1
    overlap = iou(boxes, boxes)
    is_part = unknown & (share_inside(boxes, boxes).T > _WITHIN) & (overlap > _PART)
    is_part &= ~fixture[:, None]
    chosen: list[int] = order[suppress((overlap > limit) | is_part)].tolist()
    return chosen
