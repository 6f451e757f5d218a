"""The rules that tell a frame's axes from the transform tree."""

import numpy as np
import pytest

from sgg_perception.errors import InputError
from sgg_perception.sensors.axes import BODY, OPTICAL, optical_pose
from sgg_perception.sensors.transforms import TransformBuffer
from tests.sensors.camera_messages import transform

AS_OPTICAL, SAME = (-0.5, 0.5, -0.5, 0.5), (0, 0, 0, 1)


def tree(*links):
    """Each link is a parent, a child, metres along y, and a quaternion."""
    transforms = TransformBuffer()
    for parent, child, y, turn in links:
        transforms.add(transform(parent, child, 0, (0, y, 0), turn), static=True)
    return transforms


def test_a_frame_that_is_mounted_as_optical_ones_are_is_optical_whatever_its_name():
    mounted = tree(("base", "rgb_link", 0, AS_OPTICAL))
    assert optical_pose("rgb_link", mounted, None) is OPTICAL
    with pytest.raises(InputError, match="named like a body frame"):
        optical_pose("rgb_link", tree(("base", "rgb_link", 0, SAME)), None)


def test_a_stereo_partner_below_a_frame_shows_that_it_is_optical_itself():
    assert optical_pose("left", tree(("left", "right_optical", 0.12, SAME)), None) is OPTICAL


def test_a_head_with_two_lenses_is_a_body_frame_and_a_robot_with_two_cameras_is_in_doubt():
    def pair(apart):
        return tree(*(("head", f"optical_{y}", y, AS_OPTICAL) for y in (-apart / 2, apart / 2)))

    assert optical_pose("head", pair(0.12), None) is BODY
    with pytest.raises(InputError, match="holds several cameras"):
        optical_pose("head", pair(0.8), None)


def test_a_link_that_is_rolled_either_way_is_in_doubt():
    with pytest.raises(InputError, match="set camera_axes"):
        optical_pose("wrist_link", tree(), np.array([0.7, -0.7, 0]))
