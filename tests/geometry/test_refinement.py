import numpy as np
import pytest

from sgg_perception.geometry.refinement import is_possible
from sgg_perception.graph import Node

# It is seen aslant, and fills the lower left half of its box.
TABLE = Node(0, "table", 1, (100, 100, 500, 400), soft_mask=np.tri(28, dtype=np.float32))


def cup_at(x, y):
    return Node(1, "cup", 1, (x - 15, y - 40, x + 15, y))


@pytest.mark.parametrize(
    ("x", "y", "touches"),
    [(200, 350, True), (300, 245, True), (105, 100, True), (450, 150, False), (560, 390, False)],
)
def test_contact_needs_the_masks_to_meet_and_not_only_the_boxes(x, y, touches):
    assert is_possible("on", cup_at(x, y), TABLE) == touches
    assert is_possible("holding", TABLE, cup_at(x, y)) == touches
    assert is_possible("behind", cup_at(x, y), TABLE)
