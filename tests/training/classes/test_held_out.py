from pathlib import Path

import numpy as np

from sgg_perception.io.annotations import AnnotatedImage
from sgg_perception.training.classes.held_out import judged, objects_in, split


def image(*labels, crowd=()):
    boxes = np.float32([(20 * n, 0, 20 * n + 10, 10) for n in range(len(labels))])
    return AnnotatedImage(Path(), 99, 99, boxes, labels, np.isin(np.arange(len(labels)), crowd))


def test_a_rare_class_is_never_held_out():
    images = [image("plug")] * 17 + [image("plug", "dock")] * 3
    for seed in range(20):
        kept, held = split(images, np.random.default_rng(seed))
        assert (len(kept), objects_in(held)) == (17, {"plug": 3})


def test_a_repeat_and_a_wrong_name_are_wrong_and_a_crowd_does_not_count():
    truth = image("plug", "dock", "plug", crowd=[2])
    right, counts = judged(truth.boxes[[0, 0, 1, 2]], np.array(["plug"] * 4, object), truth)
    assert (right.tolist(), counts.tolist()) == ([True, False, False, False], [True] * 3 + [False])
