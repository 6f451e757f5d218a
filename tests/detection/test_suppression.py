import numpy as np
import pytest

from sgg_perception.config import Config
from sgg_perception.detection.suppression import distinct_objects
from sgg_perception.detections import Detections
from sgg_perception.fixtures import FIXTURES
from sgg_perception.graph import Node

SETTINGS = Config(known_threshold=0.4, unknown_threshold=0.4)


def kept(*rows, plausible=False):
    """Each row is a class, which a question mark makes a guess, a score, and a span along x."""
    nodes = [
        Node(i, name, score, (x0, 0, x1, 10), "?" in name, nearest_class=name.rstrip("?"))
        for i, (name, score, x0, x1) in enumerate(rows)
    ]
    regions = Detections.from_nodes(nodes).updated(
        plausible=np.full(len(rows), plausible),
        fixture=np.array([row[0] in FIXTURES for row in rows]),
    )
    return distinct_objects(regions, np.ones(len(rows), bool), SETTINGS)


@pytest.mark.parametrize(
    ("first", "second", "span", "are_two"),
    [
        ("cup", "cup", (10, 110), False),
        ("cup", "cup", (25, 125), True),
        ("person", "bicycle", (10, 110), True),
        ("couch", "bed", (3, 103), False),
        ("cup", "bowl?", (25, 125), False),
        ("cup", "bowl?", (45, 145), True),
        ("spoon", "bowl?", (0, 30), False),
        ("table", "bowl?", (0, 10), True),
        ("door", "handle", (0, 30), True),
    ],
)
def test_when_two_boxes_are_one_object(first, second, span, are_two):
    assert kept((first, 0.9, 0, 100), (second, 0.8, *span)) == [0, 1][: 1 + are_two]


def test_a_name_wins_over_a_surer_unknown_unless_it_is_too_doubtful_to_publish():
    assert kept(("bowl?", 0.9, 25, 125), ("cup", 0.5, 0, 100)) == [1]
    assert kept(("bowl?", 0.9, 25, 125), ("cup", 0.3, 0, 100)) == [0]


def test_what_is_suppressed_suppresses_nothing():
    assert kept(("cup", 0.9, 0, 100), ("cup", 0.8, 12, 112), ("cup", 0.7, 24, 124)) == [0, 2]


def test_a_faint_region_is_kept_only_for_depth_and_never_in_place_of_a_better_one():
    rows = ("cup", 0.1, 0, 100), ("cup?", 0.3, 0, 100), ("cup?", 0.1, 200, 300)
    assert kept(*rows) == [1]
    assert kept(*rows, plausible=True) == [1, 2]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("shelf", 0.9, 0, 100), ("cup?", 0.5, 20, 50)], [0, 1]),
        ([("shelf", 0.9, 0, 100), ("cup?", 0.5, 20, 80)], [0, 1]),
        ([("cabinet", 0.8, 0, 100), ("cabinet door", 0.7, 2, 98)], [0, 1]),
        ([("door", 0.8, 0, 100), ("refrigerator", 0.7, 2, 98)], [1]),
        ([("mirror", 0.5, 0, 100), ("cup?", 0.9, 2, 98)], [1]),
    ],
)
def test_a_fixture_hides_nothing_that_stands_before_it(rows, expected):
    assert kept(*rows) == expected
