from dataclasses import replace

import numpy as np

from sgg_perception.config import Config
from sgg_perception.frame import Frame, Intrinsics
from sgg_perception.geometry.projection import DepthCamera

DEPTH = np.float32([[1, 2, 3], [4, np.nan, np.inf], [7, -1, 9]])
FRAME = Frame(
    np.zeros((3, 3, 3), np.uint8),
    frame_id="/head",
    depth=DEPTH,
    intrinsics=Intrinsics(2, 2, 1, 1),
    pose=np.eye(4),
)


def test_there_is_no_reading_outside_the_image_or_where_the_depth_is_no_distance():
    rows, columns = np.mgrid[-1:4, -1:4]
    expected = np.pad([[1, 2, 3], [4, 0, 0], [7, 0, 9]], 1)
    assert (DepthCamera.of(FRAME, Config()).read(columns, rows) == expected).all()


def test_a_pose_without_a_name_is_in_the_target_frame_and_the_cameras_own_has_no_gravity():
    camera = DepthCamera.of(FRAME, Config(target_frame="map"))
    assert (camera.frame_id, camera.has_gravity) == ("map", True)
    assert not DepthCamera.of(replace(FRAME, pose_frame="head"), Config()).has_gravity
