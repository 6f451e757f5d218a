import numpy as np
import pytest

from sgg_perception.errors import InputError
from sgg_perception.sensors.depth_units import DepthUnit


def metres(readings, depth_scale=0.0, dtype="f4"):
    unit = DepthUnit(depth_scale)
    return [float(unit.metres(np.full((8, 8), reading, dtype))[0, 0]) for reading in readings]


def test_a_stream_keeps_its_unit_as_things_come_near_or_recede():
    assert metres([1118, 120, 30]) == pytest.approx([1.118, 0.12, 0.03])
    assert metres([2, 120, 1000]) == pytest.approx([2, 120, 1000])


def test_a_first_frame_of_sky_at_the_far_plane_does_not_decide_for_good():
    assert metres([1000, 3, 60])[1:] == [3, 60]


def test_the_near_things_decide_and_not_the_sky():
    depth = np.full((48, 64), 1000, np.float32)
    depth[40:] = 4
    assert DepthUnit(0).metres(depth)[-1, 0] == 4


def test_a_stated_scale_holds_for_any_type():
    with pytest.raises(InputError, match="depth_scale"):
        metres([120])
    assert metres([120], 1.0) == [120]
    assert metres([5000], 0.0002, "u2") == pytest.approx([1])
