import numpy as np
import pytest

from sgg_perception.tracking.pose_check import Correction
from sgg_perception.world.corrections import follow
from sgg_perception.world.level_fusion import _merge
from tests.world.layouts import Layout
from tests.world.rooms import ROOM
from tests.world.test_object_fusion import view_of


@pytest.mark.parametrize(("evidence", "is_within"), [(0, True), (-2, False)])
def test_a_bay_belongs_to_the_outline_unless_it_was_seen_into(evidence, is_within):
    top = Layout().surface((0, 0, 0.75), (1, 1))
    (left, near), (right, far) = top.to_cells(np.array([(-0.1, 0), (0.1, 0.6)]))
    top.evidence[near:far, left:right] = evidence
    top.trace()
    assert (top.inset(0, 0.3) > 0) == is_within


@pytest.mark.parametrize(
    ("centre", "count"), [((0.8, 0, 0.76), 1), ((0.8, 0, 0.9), 2), ((1.1, 0, 0.75), 2)]
)
def test_surfaces_that_have_grown_into_each_other_are_one(centre, count):
    world = Layout()
    first, second = world.surface((0, 0, 0.75), (1, 1)), world.surface(centre, (1, 1))
    _merge(world, second, [first, second])
    assert len(world.surfaces) == count


@pytest.mark.parametrize(("shift", "moved"), [(0.05, 0), (0.2, 0.2)])
def test_a_small_correction_of_the_map_is_left_to_fusion(shift, moved):
    world, view, transform = Layout(), view_of(*ROOM), np.eye(4)
    top, transform[0, 3] = world.surface((0, 0, 0.75), (1, 1)), shift
    top.placed_by = view.source
    follow(world, view, Correction(transform, np.zeros(3), 1, 2))
    assert top.box()[0] == pytest.approx(moved, abs=0.02)
