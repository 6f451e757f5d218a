import numpy as np
import pytest

from sgg_perception.errors import InputError
from sgg_perception.frame import Intrinsics
from sgg_perception.sensors.camera_info import Calibration
from sgg_perception.sensors.reprojection import register

COLOUR = Calibration(Intrinsics(200, 200, 79.5, 59.5), None, 160, 120)
COARSE = Calibration(Intrinsics(70, 70, 39.5, 29.5), None, 80, 60)


def test_a_post_moves_by_its_parallax_and_the_wall_never_shows_through_it():
    depth, pose = np.full((60, 80), 4, np.float32), np.eye(4)
    depth[:, 33:47], pose[0, 3] = 1, 0.1  # The post is 0.2 m wide, before the depth camera.
    row = register(depth, COARSE, pose, COLOUR)[60]
    assert (row[83:117] == 1).all() and (row[123:] == 4).all() and (row[:62] == 4).all()
    assert (row[68:77] == 0).all()  # The depth camera cannot see behind the post.


def test_a_camera_that_looks_away_is_named():
    with pytest.raises(InputError, match="none of the depth lies in the colour camera's view"):
        register(np.ones((60, 80), np.float32), COARSE, np.diag([-1.0, 1, -1, 1]), COLOUR)
