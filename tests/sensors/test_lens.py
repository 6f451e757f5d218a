import cv2
import numpy as np
import pytest

from sgg_perception.errors import InputError
from sgg_perception.frame import Distortion, Intrinsics
from sgg_perception.sensors.lens import Lens

K = np.array([[300.0, 0, 322], [0, 310, 236], [0, 0, 1]])


def lens(model, coefficients):
    return Lens(Intrinsics(300, 310, 322, 236), Distortion(model, coefficients), 640, 480)


@pytest.mark.parametrize(
    ("model", "d"),
    [
        ("plumb_bob", (-0.32, 0.1, 0.004, -0.003, 0)),
        ("rational_polynomial", (0.5, -0.02, 0.001, 0.002, 0.01, 0.8, 0.05, 0.02)),
        ("equidistant", (-0.01, 0.04, -0.04, 0.007)),
        ("equidistant", (0, 0, 0, 0)),
    ],
)
def test_a_lens_agrees_with_opencv_both_ways(model, d):
    rays = np.dstack(
        [*np.meshgrid(np.linspace(-1, 1, 9), np.linspace(-0.7, 0.7, 9)), np.ones((9, 9))]
    )
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    raw = project(rays.reshape(-1, 1, 3), np.zeros(3), np.zeros(3), K, np.array(d, float))[0]
    raw, ideal = raw.reshape(-1, 2).T, K[:2] @ rays.reshape(-1, 3).T
    np.testing.assert_allclose(lens(model, d).distort(*ideal), raw, atol=0.01)
    back = lens(model, d).distort(*lens(model, d).undistort(*raw))
    np.testing.assert_allclose(back, np.rint(raw), atol=0.05)


def test_a_point_far_outside_the_view_does_not_fold_back_into_it():
    columns, _ = lens("plumb_bob", (-0.1, 0, 0, 0)).distort(np.array([1270.0]), np.array([236.0]))
    assert columns[0] > 640


def test_pixels_beyond_what_a_model_describes_have_no_ray():
    rayless = lens("plumb_bob", (-0.3, 0, 0, 0)).rayless
    assert 0 in rayless and 240 * 640 + 320 not in rayless


def test_an_unknown_model_is_named():
    with pytest.raises(InputError, match=r"'double_sphere'.*image_geometry"):
        lens("double_sphere", (0.1, 0.5))
