"""Our decoder and the `cv_bridge` option, held to the pixels of a real cv_bridge."""

import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from sensor_msgs.msg import Image

from sgg_perception.errors import ConfigError, InputError
from sgg_perception.ros.converters import choose_converter
from sgg_perception.sensors.depth_encodings import decode_depth
from sgg_perception.sensors.encodings import decode_image
from sgg_perception.sensors.tone_mapping import ToneMapper

DEBIAN = Path("/usr/lib/python3/dist-packages/cv_bridge")
WIDTH, HEIGHT = 12, 8
BYTES_PER_PIXEL = {
    "rgb8": 3,
    "bgr8": 3,
    "rgba8": 4,
    "bgra8": 4,
    "bgr16": 6,
    "mono8": 1,
    "mono16": 2,
    "yuv422": 2,
    **{f"bayer_{pattern}8": 1 for pattern in ("rggb", "bggr", "gbrg", "grbg")},
}


@pytest.fixture(scope="module")
def oracle(tmp_path_factory):
    if not np.__version__.startswith("1."):
        pytest.skip("cv_bridge crashes beside numpy 2")
    with pytest.MonkeyPatch.context() as patch:
        if not find_spec("cv_bridge"):
            if not list(DEBIAN.glob(f"boost/*.{sys.implementation.cache_tag}-*.so")):
                pytest.skip("no cv_bridge for this Python: apt install python3-cv-bridge")
            # A link to it alone, so that Debian's other packages stay out of sight.
            folder = tmp_path_factory.mktemp("debian")
            (folder / "cv_bridge").symlink_to(DEBIAN)
            patch.syspath_prepend(folder)
        yield import_module("cv_bridge").CvBridge()


def message(encoding, rows, padding=0, big_endian=False):
    padded = np.pad(rows.view(np.uint8), ((0, 0), (0, padding)), constant_values=77)
    return Image(
        encoding=encoding,
        width=WIDTH,
        height=HEIGHT,
        step=padded.shape[1],
        is_bigendian=int(big_endian),
        data=padded.tobytes(),
    )


@pytest.mark.parametrize("encoding", BYTES_PER_PIXEL)
@pytest.mark.parametrize(("padding", "big_endian"), [(0, False), (5, True)])
def test_both_converters_give_cv_bridges_pixels(oracle, encoding, padding, big_endian):
    shape = (HEIGHT, WIDTH * BYTES_PER_PIXEL[encoding])
    rows = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    expected = oracle.imgmsg_to_cv2(message(encoding, rows, 0, big_endian), "rgb8")
    sent = message(encoding, rows, padding, big_endian)
    assert np.array_equal(decode_image(sent, 1), expected)
    assert np.array_equal(ToneMapper()(choose_converter("cv_bridge")(sent, 1)), expected)


@pytest.mark.parametrize(("encoding", "dtype"), [("16UC1", ">u2"), ("32FC1", ">f4")])
def test_depth_has_cv_bridges_values(oracle, encoding, dtype):
    rows = np.random.default_rng(0).uniform(0, 5000, (HEIGHT, WIDTH)).astype(dtype)
    sent = message(encoding, rows, big_endian=True)
    np.testing.assert_allclose(decode_depth(sent, 1), oracle.imgmsg_to_cv2(sent), rtol=1e-6)


def test_what_cv_bridge_cannot_convert_is_an_input_error(oracle):
    with pytest.raises(InputError, match="cv_bridge cannot convert '8UC1'"):
        choose_converter("cv_bridge")(message("8UC1", np.zeros((HEIGHT, WIDTH), np.uint8)), 1)


def test_cv_bridge_is_refused_beside_numpy_2_and_the_default_never_imports_it(monkeypatch):
    monkeypatch.setattr(np, "__version__", "2.1.0")
    monkeypatch.setitem(sys.modules, "cv_bridge", None)
    with pytest.raises(ConfigError, match=r"beside numpy 2\.1\.0"):
        choose_converter("cv_bridge")
    grey = message("mono8", np.full((HEIGHT, WIDTH), 9, np.uint8))
    assert (choose_converter("builtin")(grey, 1) == 9).all()
