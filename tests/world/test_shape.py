import numpy as np
import pytest

from sgg_perception.world.shape import MAX_POINTS, Shape
from sgg_perception.world.upright_box import turn
from tests.world.layouts import skin

BLOCK = skin((0, 0, 0), (0.4, 0.3, 0.2))


def shape_of(*views):
    shape = Shape()
    for points in views:
        shape.add(points)
    return shape


def test_it_stays_small_however_much_is_seen():
    shape = shape_of(*np.random.default_rng(0).random((5, 1000, 3)))
    assert MAX_POINTS / 4 < len(shape.points) <= MAX_POINTS


def test_a_stray_point_and_one_spilt_mask_do_not_stretch_the_box():
    assert shape_of(np.vstack([BLOCK, (1, 0, 0)])).box()[3] == pytest.approx(0.4, abs=0.01)
    spilt = BLOCK[::4] + (0.5, 0, 0)  # noqa: RUF005
    assert shape_of(*[BLOCK] * 6, spilt).box()[3] == pytest.approx(0.4, abs=0.01)


def test_two_faces_seen_from_a_corner_give_the_heading():
    steps = np.linspace(0, 1, 60)
    spots = np.vstack([np.outer(steps, (0.6, 0)), np.outer(steps, (0, 0.4))]) @ turn(0.3).T
    assert shape_of(np.pad(spots, ((0, 0), (0, 1)))).box()[6] == pytest.approx(0.3, abs=0.03)


def test_probes_lie_all_over_the_upper_half_though_a_few_points_were_seen_more_often():
    probes = shape_of(BLOCK, BLOCK[-3:]).probes()
    assert probes[:, 2].min() >= 0.09 and np.ptp(probes[:, 0]) > 0.2
