import cv2
import numpy as np
import pytest
from skimage import data as photographs

from sgg_perception import Config
from sgg_perception.io.inputs import read_frames
from sgg_perception.sensors.blindness import BlindnessCheck
from tests.sensors.faults import BLINDNESS, blinded
from tests.sensors.table_scene import table_recording

PHOTO = photographs.coffee()
NOISE = np.random.default_rng(0).normal(0, 2, (*PHOTO.shape[:2], 1))


def noisy(rgb):
    return (rgb + NOISE).clip(0, 255).astype(np.uint8)


def in_a_circle(rgb):
    return rgb * cv2.circle(np.zeros_like(rgb), (300, 200), 200, (1, 1, 1), -1)


def stamped_black():
    return cv2.putText(np.zeros_like(PHOTO), "12:00", (5, 15), 0, 0.4, (255, 255, 255))


@pytest.mark.parametrize(
    ("rgb", "cause"),
    [
        (noisy(PHOTO * 0.03), "black"),
        (stamped_black(), "black"),
        (noisy(PHOTO * 0.03 + 248), "white"),
        (np.full_like(PHOTO, (0, 135, 0)), "one flat colour"),  # A YUV buffer of zeros.
        (noisy(np.full_like(PHOTO, 128)), "one flat colour"),
        *((noisy(cv2.GaussianBlur(PHOTO, (0, 0), sigma)), "blurred") for sigma in (5, 20, 60)),
        (in_a_circle(cv2.GaussianBlur(PHOTO, (0, 0), 8)), "blurred"),
        (cv2.blur(PHOTO, (41, 1)), "blurred"),
        (cv2.blur(PHOTO, (1, 41)), "blurred"),
        (cv2.filter2D(PHOTO, -1, np.eye(31) / 31), "blurred"),
    ],
)
def test_a_picture_that_shows_nothing_is_blind(rgb, cause):
    assert cause in BlindnessCheck()(rgb, 1)


def test_dim_soft_small_large_and_nearly_empty_pictures_see():
    empty = np.full_like(PHOTO, 200)
    empty[100:112, 100:112] = 60
    for rgb in (
        noisy(PHOTO * 0.2),
        cv2.GaussianBlur(PHOTO, (0, 0), 1.5),
        cv2.resize(PHOTO, (64, 48)),
        cv2.resize(PHOTO, (3000, 2000)),
        PHOTO[:1, :1],
        empty,
        in_a_circle(PHOTO),
        np.pad(PHOTO[:16, :16], ((8, 8), (8, 8), (0, 0))),
    ):
        assert BlindnessCheck()(rgb, 1) == ""


def test_only_the_same_picture_under_the_same_stamp_is_frozen():
    check = BlindnessCheck()
    shown = [(PHOTO, 1), (PHOTO, 2), (PHOTO, 2), (noisy(PHOTO), 2), (PHOTO, 0), (PHOTO, 0)]
    assert ["repeats" in check(*frame) for frame in shown] == [0, 0, 1, 0, 0, 0]


@pytest.mark.parametrize("name", BLINDNESS)
def test_a_bags_blind_frames_are_marked_and_counted(name, tmp_path, caplog):
    bag = blinded(table_recording(), [1], BLINDNESS[name]).write(tmp_path / "a.mcap")
    assert [name in frame.blind for frame in read_frames(bag, Config())] == [False, True, False]
    assert "1 of 3 frames are blind" in caplog.text


@pytest.mark.parametrize("name", ["lounge_2", "tum_fr3_cabinet_1"])
def test_a_hand_held_camera_is_not_blind(data, name):
    assert not any(frame.blind for frame in read_frames(data / "bags" / name, Config()))
