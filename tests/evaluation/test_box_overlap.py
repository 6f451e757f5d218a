from math import pi

import numpy as np
import pytest

from sgg_perception.evaluation.box_overlap import box_errors, box_iou

CUBE = np.array([5e6, -2, 0.5, 1, 1, 1, 0.3])


@pytest.mark.parametrize(
    ("change", "iou"),
    [
        ((0, 0, 0, 0, 0, 0, 0), 1),
        ((0, 0, 0, 0, 0, 0, pi / 2), 1),
        ((0, 0, 0, 0, 0, 0, pi / 4), 0.5**0.5),
        ((0, 0, 0.5, 0, 0, 0, 0), 1 / 3),
        ((0, 0, 0, 1, 0, 0, 0), 0.5),
        ((0, 0, 1.5, 0, 0, 0, 0), 0),
        ((2, 0, 0, 0, 0, 0, 0), 0),
    ],
)
def test_the_iou_of_known_cases(change, iou):
    assert box_iou(CUBE, CUBE + change) == pytest.approx(iou, abs=1e-6)
    assert box_iou(CUBE + change, CUBE) == pytest.approx(iou, abs=1e-6)


def test_the_iou_is_that_of_sampled_points():
    rng = np.random.default_rng(0)
    points = rng.uniform(-1, 1, (200_000, 3))

    def holds(box):
        x, y, z = (points - box[:3]).T
        flat = (x + 1j * y) * np.exp(-1j * box[6])
        return (box[3:6] / 2 > abs(np.array([flat.real, flat.imag, z])).T).all(1)

    for _ in range(5):
        a, b = rng.uniform([-0.2] * 3 + [0.4] * 3 + [-pi], [0.2] * 3 + [1.1] * 3 + [pi], (2, 7))
        expected = (holds(a) & holds(b)).sum() / (holds(a) | holds(b)).sum()
        assert box_iou(a, b) == pytest.approx(expected, abs=0.015)


def test_a_quarter_turn_with_swapped_sides_is_no_error():
    true = np.array([0, 0, 0, 2, 1, 1, 3.1])
    found = np.array([0.03, 0.04, 0, 1, 2.1, 1, 3.1 - 1.5 * pi + np.radians(2)])
    assert box_errors(found, true) == pytest.approx((0.05, 0.1, 2))
