import numpy as np
import pytest

from sgg_perception.models.heads.groups import GROUPS, NAMES
from sgg_perception.training.heads.labels import label_of
from sgg_perception.training.heads.model_labels import with_model_labels
from sgg_perception.training.heads.open_vocabulary import WORDS, Found
from sgg_perception.training.heads.photos import Photo

BUS, ON_IT, ASIDE = (0, 0, 50, 50), (10, 10, 20, 20), (60, 60, 90, 90)


def labelled(*finds, complete=()):
    weights = np.float32([1 if group in complete else 0.02 for group in GROUPS])
    boxes = np.float32([BUS])
    photo = Photo(None, boxes, np.array([label_of("bus")]), None, weights, boxes[:0])
    words, boxes, scores = zip(*finds, strict=True)
    indices = np.array([WORDS.index(word) for word in words])
    return with_model_labels(photo, Found(np.float32(boxes), np.float32(scores), indices))


def added(*finds, **options):
    return [NAMES[name] for _, name, _ in labelled(*finds, **options).labels[1:]]


def test_a_found_thing_is_added_once_and_as_surely_as_it_scored():
    photo = labelled(("lamp", ASIDE, 0.2), ("kettle", ASIDE, 0.15), ("hat", ON_IT, 0.6))
    assert [NAMES[name] for name in photo.labels[:, 1]] == ["bus", "garment", "other object"]
    assert photo.labels[:, 2].tolist() == [100, 100, 67]
    assert photo.background_weights.min() > 0.3


@pytest.mark.parametrize(
    "find",
    [
        ("lamp", ASIDE, 0.08),
        ("chair", ASIDE, 0.2),
        ("cart", BUS, 0.9),
        ("bus", ON_IT, 0.9),
        ("window", ON_IT, 0.9),
        ("shelf", ASIDE, 0.9),
    ],
    ids=["faint", "a faint known class", "a repeat", "a piece", "a part", "a board"],
)
def test_what_would_mislead_is_left_out(find):
    assert added(find) == []


def test_a_group_that_the_authors_label_completely_is_left_to_them():
    assert added(("door", ASIDE, 0.9)) == ["door"]
    assert added(("door", ASIDE, 0.9), complete=[("door",)]) == []
