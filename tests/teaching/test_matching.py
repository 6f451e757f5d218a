from types import SimpleNamespace

import numpy as np
import pytest

from sgg_perception.detections import Detections
from sgg_perception.teaching.matching import Matcher, named

AXES = np.eye(16, dtype=np.float32)
GREY = np.full((60, 800, 3), 128, np.uint8)


def between(first, second, cosine):
    return cosine * AXES[first] + np.float32(np.sqrt(1 - cosine**2)) * AXES[second]


def lesson(label, vector, role="kind", colour=None):
    picture = colour and SimpleNamespace(colour=colour)
    return SimpleNamespace(label=label, role=role, picture=picture), vector[None]


def look(lessons, vectors, descriptors=False, rgb=GREY, **columns):
    count = len(vectors)
    boxes = np.float32([(100 * n, 0, 100 * n + 60, 60) for n in range(count)])
    given = {"box": boxes, "unknown": np.ones(count, bool), "score": np.full(count, 0.5)} | columns
    matches = [(Matcher(lessons, descriptors), np.float32(vectors))]
    return named(Detections(**given), matches, rgb, 0.57)


@pytest.mark.parametrize(
    ("looks", "expected"),
    [((0, 2), ["mug", "unknown"]), ((2, 0), ["unknown", "mug"]), ((0, 1), ["mug", "saucer"])],
)
def test_nested_boxes_share_no_name_whichever_is_the_better_but_may_have_two(looks, expected):
    vectors = np.float32([AXES[0], AXES[1], between(0, 2, 0.8)])[list(looks)]
    boxes = np.float32([(0, 0, 90, 60), (20, 0, 60, 50)])
    seen = look([lesson("mug", AXES[0]), lesson("saucer", AXES[1])], vectors, box=boxes)
    assert list(seen.label) == expected


def test_of_nested_boxes_that_look_alike_only_the_best_is_renamed():
    boxes = np.float32([(0, 0, 90, 60), (20, 0, 60, 50), (200, 0, 240, 50)])
    vectors = [between(0, 1, 0.8), AXES[0], between(0, 1, 0.8)]
    assert list(look([lesson("mug", AXES[0])], vectors, box=boxes).label) == [
        "unknown",
        "mug",
        "mug",
    ]


def test_two_boxes_on_one_object_do_not_get_two_names():
    boxes = np.float32([(0, 0, 90, 60), (10, 0, 100, 60)])
    seen = look([lesson("mug", AXES[0]), lesson("jar", AXES[1])], AXES[:2], box=boxes)
    assert list(seen.label) == ["mug", "unknown"]


@pytest.mark.parametrize(("fixture", "expected"), [(True, "knob"), (False, "handle")])
def test_a_fixture_is_renamed_as_readily_as_an_unknown_object(fixture, expected):
    handle = {"label": np.array(["handle"], object), "unknown": np.zeros(1, bool)}
    seen = look(
        [lesson("knob", AXES[0])], [between(0, 1, 0.6)], fixture=np.array([fixture]), **handle
    )
    assert seen.label.tolist() == [expected]


def test_likeness_lifts_a_confidence_and_never_lowers_it():
    vectors = [AXES[0], between(0, 1, 0.58), between(0, 1, 0.58)]
    scores = look([lesson("mug", AXES[0])], vectors, score=np.array([0, 0, 0.9])).score
    assert scores[0] > 0.5 and scores[1] < 0.1 and scores[2] > 0.9


def test_what_two_kinds_share_does_not_make_a_third_thing_one_of_them():
    lessons = [lesson(name, between(0, n, 0.8)) for n, name in enumerate("abcd", 1)]
    vectors = [between(0, 1, 0.8), between(0, 9, 0.8)]
    assert list(look(lessons, vectors, descriptors=True).label) == ["a", "unknown"]
    assert "unknown" not in look(lessons, vectors).label


@pytest.mark.parametrize("descriptors", [False, True])
def test_a_negative_example_frees_its_look_alikes_of_that_label_alone(descriptors):
    adapter = between(0, 1, 0.75)
    lessons, vectors = [lesson("charger", AXES[0])], [AXES[0], adapter]
    assert list(look(lessons, vectors, descriptors).label) == ["charger", "charger"]
    lessons.append(lesson("charger", adapter, "not"))
    assert list(look(lessons, vectors, descriptors).label) == ["charger", "unknown"]
    lessons.append(lesson("plug", 0.95 * adapter + 0.31 * AXES[2]))
    assert list(look(lessons, vectors, descriptors).label) == ["charger", "plug"]


def test_a_negative_example_takes_a_wrong_class_from_the_model():
    known = {"label": np.array(["oven", "oven", "sink"], object), "unknown": np.zeros(3, bool)}
    seen = look([lesson("oven", AXES[0], "not")], [AXES[0], between(0, 1, 0.7), AXES[0]], **known)
    assert list(zip(seen.label, seen.unknown, strict=True)) == [
        ("unknown", True),
        ("oven", False),
        ("sink", False),
    ]


def test_one_thing_is_named_once_and_before_its_kind():
    lessons = [lesson("mug", AXES[0]), lesson("my mug", AXES[0], "instance")]
    vectors = [between(0, 1, 0.9), AXES[0], between(0, 1, 0.7)]
    assert list(look(lessons, vectors).label) == ["mug", "my mug", "mug"]
    assert list(look(lessons, vectors[2:]).label) == ["mug"]


def test_one_thing_keeps_its_colour_in_any_light():
    rgb = GREY.copy()
    rgb[:, :100], rgb[:, 100:200] = (40, 40, 200), (130, 25, 25)
    lessons = [lesson("my mug", AXES[0], "instance", colour=(200, 40, 40))]
    seen = look(lessons, [AXES[0], between(0, 1, 0.9)], rgb=rgb)
    assert list(seen.label) == ["unknown", "my mug"]


def test_a_whole_that_is_more_like_the_example_beats_a_part_of_which_the_model_is_surer():
    boxes, scores = np.float32([(0, 0, 200, 60), (0, 0, 50, 50)]), np.array([0.05, 0.95])
    seen = look([lesson("saw", AXES[0])], [AXES[0], between(0, 1, 0.8)], box=boxes, score=scores)
    assert list(seen.label) == ["saw", "unknown"]
