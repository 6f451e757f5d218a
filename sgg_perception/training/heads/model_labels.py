"""Adds what an open-vocabulary detector finds to photographs whose labels are incomplete."""

import numpy as np
from numpy.typing import NDArray

from sgg_perception.boxes import SAME_OBJECT_IOU, iou, share_inside, suppress
from sgg_perception.coco import CLASSES
from sgg_perception.models.heads.groups import GARMENTS, OBJECTS
from sgg_perception.training.heads.labels import CERTAIN, UNNAMED, label_of
from sgg_perception.training.heads.open_vocabulary import WORDS, Found
from sgg_perception.training.heads.photos import Boxes, Photo

_LEAST_SCORE, _SURE_SCORE = 0.1, 0.3
_LEAST_SURENESS = 0.35
_LEAST_KNOWN_SCORE = 0.25  # COCO's classes are mostly labelled already
_BACKGROUND_WEIGHT = 0.35
_REPEAT_IOU, _WITHIN = 0.4, 0.8
_LABELS = np.array([label_of(word) for word in WORDS])
# It boxes each board of a shelf, where the authors box the whole, and a lamp's shade is a part.
_UNWANTED = [WORDS.index(word) for word in ("shelf", "lampshade")]


def with_model_labels(photo: Photo, found: Found) -> Photo:
    """The authors' labels stay as they are, and so does each group that they label completely."""
    boxes, scores, words = found
    least = np.where(words < len(CLASSES), _LEAST_KNOWN_SCORE, _LEAST_SCORE)
    order = np.argsort(-scores)[: np.count_nonzero(scores > _LEAST_SCORE)]
    order = order[suppress(iou(boxes[order], boxes[order]) > SAME_OBJECT_IOU)]
    order = order[(scores > least)[order] & ~np.isin(words[order], _UNWANTED)]
    boxes, labels = boxes[order], _LABELS[words[order]]
    sureness = np.interp(scores[order], [_LEAST_SCORE, _SURE_SCORE], [_LEAST_SURENESS, 1])
    labels[:, 2] = CERTAIN * sureness
    new = (photo.background_weights[labels[:, 0]] < 1) & ~_accounted_for(boxes, labels, photo)
    return photo._replace(
        boxes=np.vstack([photo.boxes, boxes[new]]),
        labels=np.vstack([photo.labels, labels[new]]),
        background_weights=photo.background_weights.clip(min=_BACKGROUND_WEIGHT),
    )


def _accounted_for(boxes: Boxes, labels: NDArray[np.int64], photo: Photo) -> NDArray[np.bool_]:
    """Which boxes repeat a labelled object, or are a part of one."""
    groups, names = labels[:, :1], labels[:, 1:2]
    true_groups, true_names, _ = photo.labels.T
    repeats = iou(boxes, photo.boxes) > np.where(groups == true_groups, _REPEAT_IOU, _WITHIN)
    same_name = (names == true_names) & (names != UNNAMED) & (names < len(CLASSES))
    # A bus's window and a cup's handle are no fixtures.
    on_a_thing = (groups > GARMENTS) & (true_groups == OBJECTS)
    is_part = (same_name | on_a_thing) & (share_inside(boxes, photo.boxes) > _WITHIN)
    return np.asarray((repeats | is_part).any(1))
