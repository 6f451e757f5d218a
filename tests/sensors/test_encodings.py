import gzip
import struct
from io import BytesIO
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from sgg_perception.errors import InputError
from sgg_perception.sensors import depth_encodings
from sgg_perception.sensors.depth_units import DepthUnit
from sgg_perception.sensors.encodings import decode_image, decode_picture
from tests.sensors import encoders

LIMIT = 64.0
RED = np.full((4, 4, 3), (255, 0, 0), np.uint8)
Y, U, V = 81, 90, 240  # red in BT.601
ENCODINGS = ("rgb8", "bgra16", "bayer_rggb8", "bayer_bggr16", "yuyv", "nv21", "16UC1", "32FC1", "?")
seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)


def decode_depth(message, limit):
    return DepthUnit(0).metres(depth_encodings.decode_depth(message, limit))


def raw(encoding, data, width=4, height=4, step=None, big_endian=False):
    data = bytes(data)
    step = len(data) // height if step is None else step
    return SimpleNamespace(
        encoding=encoding, width=width, height=height, step=step, is_bigendian=big_endian, data=data
    )


def compressed(kind, data):
    return SimpleNamespace(format=kind, data=data)


def saved(pixels, kind, **options):
    file = BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def mosaic(pattern, full=255, dtype="u1"):
    cell = np.array([full * (colour == "r") for colour in pattern], dtype).reshape(2, 2)
    return np.tile(cell, (2, 2))


def noise(shape=(32, 48, 3)):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize(
    "message",
    [
        raw("rgb8", [255, 0, 0] * 16),
        raw("bgr8", [0, 0, 255] * 16),
        raw("8UC3", [0, 0, 255] * 16),
        raw("rgba8", [255, 0, 0, 9] * 16),
        raw("bgra8", [0, 0, 255, 9] * 16),
        raw("bgra16", struct.pack("<4H", 0, 0, 4095, 65535) * 16),
        raw("rgb16", struct.pack(">3H", 1023, 0, 0) * 16, big_endian=True),
        raw("yuv422", [U, Y, V, Y] * 8),
        raw("uyvy", [U, Y, V, Y] * 8),
        raw("yuv422_yuy2", [Y, U, Y, V] * 8),
        raw("yuyv", [Y, U, Y, V] * 8),
        raw("nv12", [Y] * 16 + [U, V] * 4, step=4),
        raw("nv21", [Y] * 16 + [V, U] * 4, step=4),
        raw("nv12", [Y] * 16 + [U, V] * 4, step=6),
        raw("nv12", [Y, Y, Y, Y, 0, 0] * 4 + [U, V, U, V, 0, 0] * 2, step=6),
        *(raw(f"bayer_{p}8", mosaic(p).tobytes()) for p in ("rggb", "bggr", "gbrg", "grbg")),
        raw("bayer_grbg16", mosaic("grbg", 4095, "<u2").tobytes()),
        compressed("jpeg", saved(RED, "JPEG")),
        compressed("png", saved(RED, "PNG")),
        compressed("rgb8; jpeg compressed bgr8", saved(RED, "JPEG")),
        compressed("bgr8; png compressed bgr8", saved(RED, "PNG")),
        compressed("rgb8; png compressed rgb8", cv2.imencode(".png", RED)[1].tobytes()),
        compressed("rgb8; tiff compressed ", cv2.imencode(".tiff", RED)[1].tobytes()),
        compressed("bgr8; tiff compressed ", saved(RED, "TIFF")),
        compressed("bayer_gbrg8; png compressed ", saved(mosaic("gbrg"), "PNG")),
    ],
    ids=lambda message: getattr(message, "encoding", None) or message.format,
)
def test_red_is_red_in_every_encoding(message):
    rgb = decode_image(message, LIMIT)
    assert rgb.dtype == np.uint8
    np.testing.assert_allclose(rgb, RED, atol=2)


def test_row_padding_is_dropped():
    message = raw("rgb8", [*range(9), 99, 99, 99, *range(9, 18), 99, 99, 99], 3, 2, step=12)
    assert decode_image(message, LIMIT).tolist() == np.arange(18).reshape(2, 3, 3).tolist()


@pytest.mark.parametrize(
    ("encoding", "values"),
    [
        ("8UC1", np.array([0, 128, 255], "u1")),
        ("mono8", np.array([0, 128, 255], "u1")),
        ("mono16", np.array([0, 2056, 4095], "<u2")),
        ("mono16", np.array([0, 32896, 65535], "<u2")),
    ],
)
def test_grey_fills_the_range_whatever_its_bits(encoding, values):
    rgb = decode_image(raw(encoding, values.tobytes(), 3, 1), LIMIT)
    assert rgb.tolist() == [[[0] * 3, [128] * 3, [255] * 3]]


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
@pytest.mark.parametrize(
    ("order", "format_"), [("rgb16", "rgb16; {} compressed "), ("bgr16", "{}")]
)
def test_ten_bit_colour_in_a_picture_is_not_black(kind, order, format_):
    if (kind, order) == ("PNG", "rgb16"):
        format_ += order
    pixels = (RED if order == "rgb16" else RED[..., ::-1]).astype(np.uint16) * 4
    data = cv2.imencode(f".{kind}", pixels)[1].tobytes()
    rgb = decode_image(compressed(format_.format(kind.lower()), data), LIMIT)
    np.testing.assert_allclose(rgb, RED, atol=2)


@pytest.mark.parametrize("compress", [gzip.compress, zstandard.compress])
def test_the_zstd_transport_is_read_in_both_its_forms(compress):
    message = encoders.zstd(encoders.raw(noise(), "bgr8", None), compress)
    assert np.array_equal(decode_image(message, LIMIT), noise()[..., ::-1])
    for length in (3, 19, 200):
        with pytest.raises(InputError):
            decode_image(compressed("zstd", message.data[:length]), LIMIT)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("PNG", "RGBA"), ("PNG", "LA"), ("WEBP", "RGBA"), ("GIF", "P"), ("TIFF", "RGBA")],
)
def test_what_is_transparent_in_a_file_is_not_seen(kind, mode):
    alpha = np.zeros((4, 4, 1), np.uint8)
    alpha[:2] = 255
    picture, file = Image.fromarray(np.dstack([RED // 2, alpha])), BytesIO()
    (picture if mode == "P" else picture.convert(mode)).save(file, kind, lossless=True)
    rgb = decode_picture(file.getvalue(), LIMIT)
    assert (rgb[2:] == 255).all() and (rgb[:2] < 130).all()


def test_a_cameras_fourth_channel_is_not_transparency():
    data = saved(np.dstack([RED, np.zeros((4, 4), np.uint8)]), "PNG")
    assert np.array_equal(decode_image(compressed("png", data), LIMIT), RED)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (raw("rgb8", bytes(47), step=12), "needs 48 bytes, but has 47"),
        (raw("rgb8", bytes(16), step=4), "12 bytes a row, but its step is 4"),
        (raw("rgb8", b"", 0, 0, step=0), "no pixels"),
        (raw("h264", bytes(16)), "'h264' is not supported.*rgb8.*bayer_rggb8.*yuyv"),
        (raw("yuyv", bytes(24), 3, 4), "3x4 image cannot be yuyv"),
        (raw("nv12", bytes(18), 3, 4, step=3), "must be even"),
        (raw("rgb8", b"", 9000, 8000, step=27000), "9000x8000 image is over the limit of 64"),
        (compressed("jpeg", b"garbage"), "7 bytes are not a picture"),
        (compressed("16UC1; compressedDepth png", b""), "is depth"),
    ],
)
def test_a_bad_image_is_refused_with_its_cause(message, cause):
    with pytest.raises(InputError, match=cause):
        decode_image(message, LIMIT)


def test_a_huge_compressed_image_is_refused_by_its_header():
    data = bytearray(saved(RED, "JPEG"))
    size_at = data.index(b"\xff\xc0") + 5
    data[size_at : size_at + 4] = struct.pack(">HH", 8000, 9000)
    with pytest.raises(InputError, match="9000x8000 image is over the limit"):
        decode_image(compressed("jpeg", bytes(data)), LIMIT)


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_cut_picture_is_an_error_and_never_half_grey(kind):
    data = saved(noise(), kind)
    for length in range(0, len(data) - 30, 37):
        with pytest.raises(InputError):
            decode_image(compressed(kind.lower(), data[:length]), LIMIT)


def test_files_are_turned_upright_but_messages_are_not():
    picture, exif = noise((2, 3, 3)), Image.Exif()
    exif[0x0112] = 6  # to be turned clockwise
    data = saved(picture, "PNG", exif=exif)
    assert np.array_equal(decode_picture(data, LIMIT), np.rot90(picture, -1))
    assert np.array_equal(decode_image(compressed("png", data), LIMIT), picture)


def depth_png(values):
    return cv2.imencode(".png", np.array([values], np.uint16))[1].tobytes()


@pytest.mark.parametrize(
    "message",
    [
        raw("16UC1", b"\x03\xe8\x00\x00", 2, 1, big_endian=True),
        raw("16UC1", b"\xe8\x03\x00\x00\xff", 2, 1),
        *(
            raw("32FC1", struct.pack("<2f", 1, hole), 2, 1)
            for hole in (np.nan, np.inf, -np.inf, -1)
        ),
        raw("32FC1", struct.pack(">2f", 1, 0), 2, 1, big_endian=True),
        compressed("16UC1; compressedDepth png", bytes(12) + depth_png([1000, 0])),
        compressed("16UC1; compressedDepth", b"\xff" * 12 + depth_png([1000, 0])),
        compressed("16UC1; png compressed ", depth_png([1000, 0])),
        raw("16UC1", struct.pack("<2H", 1000, 65535), 2, 1),
        raw("16SC1", struct.pack("<2h", 1000, -1), 2, 1),
        raw("64FC1", struct.pack("<2d", 1, np.nan), 2, 1),
        compressed("32FC1; tiff compressed ", saved(np.array([[1, np.nan]], "f4"), "TIFF")),
        compressed(
            "32FC1; compressedDepth rvl",
            struct.pack("<iff", 0, 10100, -1009) + encoders.rvl_bytes(np.array([[9091, 0]])),
        ),
        # Stored as 10100 / metres - 1009.
        compressed(
            "32FC1; compressedDepth png",
            struct.pack("<iff", 0, 10100, -1009) + depth_png([9091, 0]),
        ),
    ],
)
def test_depth_is_metres_with_zero_for_a_hole(message):
    depth = decode_depth(message, LIMIT)
    assert depth.dtype == np.float32
    assert depth.tolist() == [[1.0, 0.0]]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (compressed("16UC1; compressedDepth rvl", bytes(40)), "RVL"),
        (compressed("16UC1; jpeg compressed mono8", saved(RED[..., 0], "JPEG")), "not depth"),
        (compressed("16UC1; compressedDepth png", b"abc"), "not a picture"),
        (raw("rgb8", bytes(48)), "16UC1.*32FC1"),
    ],
)
def test_what_is_not_depth_is_refused_by_name(message, cause):
    with pytest.raises(InputError, match=cause):
        decode_depth(message, LIMIT)


@pytest.mark.parametrize("holes", [0, 0.3, 1])
def test_rvl_is_exact_and_a_cut_one_is_refused(holes):
    random = np.random.default_rng(0)
    values = random.integers(1, 65536, (40, 50)) * (random.random((40, 50)) >= holes)
    data = bytes(12) + encoders.rvl_bytes(values)
    kind = "16UC1; compressedDepth rvl"
    assert np.array_equal(depth_encodings.decode_depth(compressed(kind, data), LIMIT), values)
    with pytest.raises(InputError, match="RVL"):
        decode_depth(compressed(kind, data[:-4]), LIMIT)


def test_a_real_robots_compressed_streams_match_its_raw_ones(data):
    from rosbags.highlevel import AnyReader

    with AnyReader(list((data / "bags/spot_ros1").glob("*.bag"))) as bags:
        sent = {c.topic: bags.deserialize(body, c.msgtype) for c, _, body in bags.messages()}
    for camera in ("hand_color", "hand_mono", "frontleft"):
        topic = f"/spot/camera/{camera}/image"
        exact, lossy = (decode_image(sent[t], LIMIT) for t in (topic, f"{topic}/compressed"))
        assert np.abs(cv2.blur(exact.astype(float) - lossy, (8, 8))).mean() < 1.5
    topic = "/spot/depth/frontleft/image"
    exact = decode_depth(sent[topic], LIMIT)
    assert 0.3 < np.median(exact[exact > 0]) < 5
    for transport in ("compressed", "compressedDepth"):
        assert np.array_equal(decode_depth(sent[f"{topic}/{transport}"], LIMIT), exact)


def assert_image_or_input_error(message):
    for decode, dtype, dimensions in ((decode_image, np.uint8, 3), (decode_depth, np.float32, 2)):
        try:
            pixels = decode(message, 1.0)
        except InputError as error:
            assert str(error)
        else:
            assert (pixels.dtype, pixels.ndim) == (dtype, dimensions)
            assert pixels.size and np.isfinite(pixels).all() and pixels.min() >= 0


@seeded
@given(
    st.sampled_from(ENCODINGS),
    st.integers(0, 5),
    st.integers(0, 5),
    st.integers(0, 42),
    st.booleans(),
    st.data(),
)
def test_any_raw_message_gives_an_image_or_an_input_error(encoding, width, height, step, big, data):
    size = data.draw(st.sampled_from([step * height, step * height * 3 // 2, 7]))
    pixels = data.draw(st.binary(min_size=size, max_size=size))
    assert_image_or_input_error(raw(encoding, pixels, width, height, step, big))


@seeded
@pytest.mark.filterwarnings("ignore:::PIL")
@given(
    st.sampled_from(
        [
            "jpeg",
            "bayer_rggb8; png compressed",
            "32FC1; compressedDepth png",
            "",
            "zstd",
            "16UC1; compressedDepth rvl",
        ]
    ),
    st.sampled_from(
        [
            *(saved(noise((6, 6, 3)), kind) for kind in ("JPEG", "PNG", "TIFF", "BMP", "GIF")),
            bytes(12) + encoders.rvl_bytes(np.array([[500, 0, 9, 0, 0, 4000]])),
            bytes(encoders.zstd(encoders.raw(RED, "rgb8", None)).data),
            struct.pack("<iff", 0, 1, 5) + depth_png([5, 0, 9]),
        ]
    ),
    st.lists(st.tuples(st.integers(0, 700), st.integers(0, 255)), max_size=4),
)
def test_any_damaged_picture_gives_an_image_or_an_input_error(kind, picture, changes):
    data = bytearray(picture)
    for index, value in changes:
        data[index % len(data)] = value
    assert_image_or_input_error(compressed(kind, bytes(data)))
