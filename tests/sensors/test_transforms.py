from math import cos, pi, sin
from types import SimpleNamespace as Fields

import numpy as np
import pytest

from sgg_perception.sensors.transforms import TransformBuffer, TransformError
from tests.sensors.camera_messages import transform

SECOND = 10**9


def where(buffer, target, source, seconds, point=(0, 0, 0)):
    return (buffer.lookup(target, source, round(seconds * SECOND)) @ (*point, 1))[:3]


def yaw(angle):
    return 0, 0, sin(angle / 2), cos(angle / 2)


@pytest.fixture
def robot():
    """A base that drives 2 m along x and turns left, with a camera 1 m ahead and 0.5 m up."""
    buffer = TransformBuffer()
    buffer.add(transform("base", "camera", 0, (1, 0, 0.5)), static=True)
    buffer.add(transform("odom", "base", 10))
    buffer.add(transform("odom", "base", 11, (2, 0, 0), yaw(pi / 2)))
    return buffer


def test_a_chain_is_taken_at_the_stamp_and_not_at_the_latest(robot):
    assert where(robot, "odom", "camera", 10) == pytest.approx((1, 0, 0.5))
    assert where(robot, "odom", "camera", 11) == pytest.approx((2, 1, 0.5))
    assert where(robot, "odom", "camera", 10.25) == pytest.approx(
        (0.5 + cos(pi / 8), sin(pi / 8), 0.5)
    )


def test_down_the_tree_and_across_it(robot):
    robot.add(transform("base", "gripper", 0, (0, 1, 0), yaw(pi)), static=True)
    assert where(robot, "camera", "odom", 11, (2, 1, 0.5)) == pytest.approx((0, 0, 0))
    # The moving link above the common ancestor is not needed, so any stamp will do.
    assert where(robot, "gripper", "camera", 99) == pytest.approx((-1, 1, 0.5))


def test_rotation_takes_the_short_way_whatever_the_quaternions_sign():
    buffer = TransformBuffer()
    buffer.add(transform("map", "base", 1, quaternion=yaw(0.9 * pi)))
    buffer.add(transform("map", "base", 2, quaternion=yaw(-0.9 * pi)))
    assert where(buffer, "map", "base", 1.5, (1, 0, 0)) == pytest.approx((-1, 0, 0))


@pytest.mark.parametrize("seconds", [0, 9.99, 11.01])
def test_nothing_is_extrapolated(robot, seconds):
    assert not robot.can_lookup("odom", "camera", round(seconds * SECOND))
    with pytest.raises(TransformError, match=r"'base' is known only from 10\.000 to 11\.000 s"):
        where(robot, "odom", "camera", seconds)


def test_unconnected_frames_and_loops_are_named(robot):
    with pytest.raises(TransformError, match=r"from 'camera' to 'mpa'.*connects them"):
        where(robot, "mpa", "camera", 10)
    robot.add(transform("camera", "odom", 0), static=True)
    with pytest.raises(TransformError, match="loop"):
        where(robot, "map", "camera", 10)


def test_leading_slashes_do_not_count():
    buffer = TransformBuffer()
    buffer.add(transform("/map", "/camera", 0, (1, 2, 3)), static=True)
    assert where(buffer, "map", "/camera", 5) == pytest.approx((1, 2, 3))


def test_a_late_message_takes_its_place(robot):
    robot.add(transform("odom", "base", 10.5, (7, 0, 0)))
    assert where(robot, "odom", "base", 10.25) == pytest.approx((3.5, 0, 0))
    assert where(robot, "odom", "base", 11) == pytest.approx((2, 0, 0))


def drive(buffer, stamps, x=lambda seconds: seconds, child="base"):
    for seconds in stamps:
        buffer.add(transform("odom", child, seconds, (x(seconds), 0, 0)))


def tenths(start, stop):
    return [number / 10 for number in range(round(10 * start), round(10 * stop))]


def test_after_a_jump_back_the_old_run_never_answers_for_the_new(robot):
    drive(robot, tenths(11.1, 14))
    drive(robot, [10, 10.1], x=lambda _: 5)
    assert where(robot, "odom", "camera", 10.05) == pytest.approx((6, 0, 0.5))
    assert not robot.can_lookup("odom", "base", round(10.2 * SECOND))
    assert where(robot, "odom", "base", 13.85)[0] == pytest.approx(13.85)  # An image still waits.
    drive(robot, tenths(10.2, 13.8), x=lambda _: 5)
    assert not robot.can_lookup("odom", "base", round(13.85 * SECOND))


def test_only_ten_seconds_are_kept(robot):
    drive(robot, range(12, 30))
    assert [robot.can_lookup("odom", "base", s * SECOND) for s in (11, 20)] == [False, True]


@pytest.mark.parametrize("odd", [1, 18, 25, 10**6])
def test_one_wild_stamp_costs_no_history(odd):
    buffer = TransformBuffer()
    drive(buffer, [*tenths(19, 21), odd, *tenths(21, 21.3)], x=lambda s: -9 if s == odd else s)
    for seconds in (20.45, 20.95, 21.15):
        assert where(buffer, "odom", "base", seconds)[0] == pytest.approx(seconds)
    assert not buffer.can_lookup("odom", "base", round(21.3 * SECOND))


def test_two_publishers_with_two_clocks_disturb_neither_each_other_nor_other_frames():
    buffer = TransformBuffer()
    for seconds in tenths(20, 25):
        drive(buffer, [seconds])
        drive(buffer, [seconds, seconds - 2], x=lambda _, now=seconds: now, child="shared")
    assert where(buffer, "odom", "base", 21.05)[0] == pytest.approx(21.05)
    for stamp in (24.85, 22.85):
        assert where(buffer, "odom", "shared", stamp)[0] == pytest.approx(24.85)


@pytest.mark.parametrize("quaternion", [(0, 0, 0.714, 0.714), (0, 0, 0.7, 0.7), (0, 0, 1, 1)])
def test_a_quaternion_typed_by_hand_is_normalised(quaternion):
    buffer = TransformBuffer()
    buffer.add(transform("map", "base", 0, quaternion=quaternion), static=True)
    assert where(buffer, "map", "base", 0, (1, 0, 0)) == pytest.approx((0, 1, 0))


def test_a_frame_that_changes_parent_is_not_interpolated_between_them():
    buffer = TransformBuffer()
    buffer.add(transform("table", "cup", 1, (1, 0, 0)))
    buffer.add(transform("hand", "cup", 2, (0, 0, 0.1)))
    assert where(buffer, "table", "cup", 1.9) == pytest.approx((1, 0, 0))


def test_invalid_transforms_are_ignored_and_the_rest_of_the_message_is_kept():
    messages = [
        transform("map", "a", 0, quaternion=(0, 0, 0, 0)),
        transform("map", "b", 0, (np.nan, 0, 0)),
        transform("map", "c", 0, quaternion=(0, 0, 0, np.nan)),
        transform("map", "good", 0),
    ]
    buffer = TransformBuffer()
    buffer.add(Fields(transforms=[message.transforms[0] for message in messages]), static=True)
    assert [name for name in ("a", "b", "c", "good") if buffer.can_lookup("map", name, 0)] == [
        "good"
    ]
    with pytest.raises(TransformError, match="'a' is invalid"):
        where(buffer, "map", "a", 0)
