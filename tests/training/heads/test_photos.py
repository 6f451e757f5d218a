import cv2
import numpy as np
import pytest

from sgg_perception.io.annotations import AnnotatedImage, write_annotations
from sgg_perception.models.heads.groups import GROUPS, NAMES
from sgg_perception.training.heads.labels import UNNAMED, background_weights, label_of
from sgg_perception.training.heads.photos import load_photos


@pytest.mark.parametrize(
    ("word", "name"),
    [
        ("Sofa", "couch"),
        ("man", "person"),
        ("bookshelf", "shelf"),
        ("cabinet_door", "cabinet door"),
        ("jeans", "garment"),
        ("charger", "other object"),
    ],
)
def test_a_files_words_become_the_heads_names(word, name):
    label = label_of(word)
    assert NAMES[label.name] == name
    assert name in GROUPS[label.group]


def test_a_group_is_background_only_in_files_that_label_it():
    weights = dict(zip(GROUPS, background_weights(["door", "handle"], 1), strict=True))
    assert [group for group, weight in weights.items() if weight > 0.1] == [("door",), ("handle",)]


def test_stuff_is_left_out_groups_are_ignored_and_a_class_map_gives_masks(tmp_path):
    classes = np.ones((60, 80), np.uint8)
    cv2.circle(classes, (20, 30), 10, 7, -1)
    (tmp_path / "semantic").mkdir()
    cv2.imwrite(str(tmp_path / "semantic/a.png"), classes)
    cv2.imwrite(str(tmp_path / "a.jpg"), np.zeros((60, 80, 3), np.uint8))
    boxes = np.float32([[0, 0, 80, 20], [50, 30, 70, 50], [10, 20, 31, 41]])
    labels = ["sky", "people", "otherprop"]
    image = AnnotatedImage(tmp_path / "a.jpg", 80, 60, boxes, labels, np.zeros(3, bool))
    write_annotations(tmp_path / "train.json", [image])
    (photo,) = load_photos(tmp_path / "train.json", 1, 1)
    assert photo.labels.tolist() == [[0, UNNAMED, 100]]
    np.testing.assert_array_equal(photo.ignored, boxes[1:2])
    np.testing.assert_array_equal(photo.owners == 1, classes == 7)
