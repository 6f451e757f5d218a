import cv2
import numpy as np
import pytest

from sgg_perception.errors import ConfigError
from tests.stand_in import graph_of
from tests.test_pipeline import CUP, TABLE, THING, labels


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"classes": ["unknown", "cup"]}, ["cup", "unknown"]),
        ({"ignore_classes": ["table"]}, ["cup", "unknown"]),
        ({"min_box_size": 75}, ["cup", "table"]),
        ({"max_box_share": 0.3}, ["cup", "unknown"]),
    ],
)
def test_filters(settings, expected):
    assert labels(graph_of([TABLE, CUP, THING], **settings)) == expected


def test_a_mask_of_any_size_hides_what_is_mostly_on_it(tmp_path):
    mask = np.zeros((48, 64), np.uint8)
    mask[15:30, 38:50] = 255
    cv2.imwrite(str(tmp_path / "gripper.png"), mask)
    graph = graph_of([TABLE, CUP, THING], ignore_mask=str(tmp_path / "gripper.png"))
    assert labels(graph) == ["cup", "table"]


@pytest.mark.parametrize("grey", [0, 255])
def test_a_mask_of_one_colour_is_refused(tmp_path, grey):
    cv2.imwrite(str(tmp_path / "plain.png"), np.full((4, 4), grey, np.uint8))
    with pytest.raises(ConfigError, match="both white and black"):
        graph_of([CUP], ignore_mask=str(tmp_path / "plain.png"))


def test_a_box_that_lies_outside_the_image_is_dropped():
    assert not graph_of([((650, 100, 700, 200), *CUP[1:])]).nodes
