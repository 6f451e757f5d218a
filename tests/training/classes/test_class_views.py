import cv2
import numpy as np

from sgg_perception.models.heads.groups import GROUPS
from sgg_perception.training.classes.class_views import ClassViews
from sgg_perception.training.heads.labels import Label
from sgg_perception.training.heads.photos import Photo


def photo(name):
    owners = np.zeros((120, 160), np.uint16)
    owners[40:60, 50:110] = 1
    rgb = cv2.cvtColor((200 * owners).astype(np.uint8), cv2.COLOR_GRAY2RGB)
    boxes, weights = np.float32([[50, 40, 110, 60]]), np.ones(len(GROUPS), np.float32)
    return Photo(rgb, boxes, np.array([Label(0, name)]), owners, weights, boxes[:0])


def test_a_rare_class_is_shown_more_than_its_share_and_some_views_are_turned():
    views, rng = ClassViews([photo(0)] * 49 + [photo(1)]), np.random.default_rng(0)
    drawn = [views.draw(rng) for _ in range(30)]
    counts = np.bincount(np.concatenate([view.labels[:, 1] for view in drawn]))
    assert counts[1] > 2 * counts[0] / 49
    assert {view.rgb.shape[:2] for view in drawn} == {(384, 512), (512, 384)}
    assert all(view.owners.shape == view.rgb.shape[:2] for view in drawn)
