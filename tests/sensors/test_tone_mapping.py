import numpy as np
import pytest
from skimage import data

from sgg_perception.sensors.tone_mapping import ToneMapper

PHOTO = data.camera()


def error(shown, wanted=PHOTO):
    return np.abs(shown.astype(int) - wanted).mean()


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("hot", [np.s_[7, 7], np.s_[:, 9], np.s_[::40, ::40]])
def test_hot_pixels_do_not_darken_the_picture(bits, hot):
    for value in (65535, min(2**bits, 65535)):
        pixels = PHOTO.astype(np.uint16) << bits - 8
        pixels[hot] = value
        assert error(ToneMapper()(pixels)) < 1.5


def test_a_scene_that_hovers_about_a_power_of_two_does_not_flicker():
    tone_map = ToneMapper()
    means = [tone_map((PHOTO * gain).astype(np.uint16)).mean() for gain in [4.4, 3.9] * 5]
    assert max(means) / min(means) < 1.2


def test_one_garbled_frame_does_not_leave_the_picture_dark():
    tone_map = ToneMapper()
    tone_map(np.full_like(PHOTO, 65535, np.uint16))
    assert error([tone_map(PHOTO.astype(np.uint16) * 4) for _ in range(40)][-1]) < 1.5


def test_a_thermal_cameras_narrow_band_is_stretched_steadily():
    tone_map, centikelvin = ToneMapper(), 29_000 + 4 * PHOTO.astype(np.uint16)
    before = tone_map(centikelvin)
    assert error(before) < 8
    centikelvin[:50, :50] = 30_500  # A warm hand comes into view.
    assert error(tone_map(centikelvin)[50:], before[50:]) < 10
