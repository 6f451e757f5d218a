"""Which topics are a camera's, as makers and recorders spell them."""

import numpy as np
import pytest
from rosbags.typesys import get_types_from_msg

from sgg_perception.io.bags import Bag, find_camera
from tests.io.recordings import (
    COLOUR,
    DEPTH,
    INFO,
    STORE,
    camera_info,
    header,
    image,
    jpeg,
    scene,
    write_mcap,
)
from tests.sensors import encoders

FLOATS, INTEGERS = np.full((120, 160), 30, np.float32), np.full((120, 160), 900, np.uint16)
MAPS = {"32FC1": FLOATS, "16UC1": INTEGERS, "mono16": INTEGERS}


def camera_of(folder, *messages, colour=True):
    usual = [(COLOUR, image(scene(), 0))] * colour + [(INFO, camera_info(0))]
    entries = [(topic, 0, message) for topic, message in (*usual, *messages)]
    with Bag(write_mcap(folder / "a.mcap", entries)) as bag:
        return find_camera(bag)


@pytest.mark.parametrize(
    ("topic", "encoding"),
    [
        ("/zed/zed_node/depth/depth_registered", "32FC1"),
        ("/camera/Depth", "mono16"),
        ("/kinect/DepthImage", "mono16"),
        ("/oak/stereo/image_raw", "16UC1"),
        ("/camera/aligned_depth_to_infra1/image_raw", "16UC1"),
        ("/tof/image_raw", "mono16"),
        ("/camera/range_image", "32FC1"),
        ("/camera/z", "32FC1"),
    ],
)
def test_depth_is_found_however_it_is_spelled_also_beside_a_confidence_map(
    topic, encoding, tmp_path
):
    confidence = "/camera/color/confidence", image(FLOATS, 0, "32FC1")
    assert (
        camera_of(tmp_path, (topic, image(MAPS[encoding], 0, encoding)), confidence).depth == topic
    )


@pytest.mark.parametrize(
    ("topic", "encoding"),
    [
        ("/zed/zed_node/confidence/confidence_map", "32FC1"),
        ("/camera/depth/confidenceImage", "16UC1"),
        ("/camera/depth_confidence", "32FC1"),
        ("/stereo/disparity", "32FC1"),
        ("/ifm3d/camera/distance", "32FC1"),
        ("/camera/tiefe", "mono16"),
    ],
)
def test_what_only_looks_like_depth_is_mentioned_and_not_used(topic, encoding, tmp_path, caplog):
    assert camera_of(tmp_path, (topic, image(MAPS[encoding], 0, encoding))).depth == ""
    assert topic in caplog.text and "--depth-topic" in caplog.text


def test_infrared_is_a_grey_camera_and_not_depth(tmp_path):
    infrared = "/depth_camera/ir/image_raw", image(INTEGERS, 0, "16UC1")
    assert camera_of(tmp_path, infrared).depth == ""
    assert camera_of(tmp_path, infrared, colour=False).image == infrared[0]


def test_depth_in_false_colours_is_not_a_second_camera(tmp_path):
    assert camera_of(tmp_path, ("/camera/depth/colorized", image(scene(), 0))).image == COLOUR


def test_of_all_the_copies_that_a_recorder_takes_one_that_decodes_is_used(tmp_path):
    depth = image(INTEGERS, 0, "16UC1")
    eight_bits = jpeg(scene()[..., 0].copy(), 0)
    eight_bits.format = "16UC1; jpeg compressed mono8"
    empty = encoders.compressed("", b"", header(0))
    copies = [
        *[(f"{DEPTH}/compressed", eight_bits), (f"{COLOUR}/compressedDepth", empty)] * 3,
        *[(f"{COLOUR}/compressed", empty)] * 3,
        (f"{DEPTH}/zstd", encoders.zstd(depth)),
        (f"{COLOUR}/zstd", encoders.zstd(image(scene(), 0))),
    ]
    assert camera_of(tmp_path, *copies, colour=False)[:2] == (f"{COLOUR}/zstd", f"{DEPTH}/zstd")
    assert camera_of(tmp_path, *copies, (DEPTH, depth))[:2] == (COLOUR, DEPTH)


def test_depth_that_cannot_be_read_is_mentioned(tmp_path, caplog):
    kind = "realsense2_camera_msgs/msg/RGBD"
    STORE.register(get_types_from_msg("std_msgs/Header header", kind))
    eight_bits = "/camera/depth", image(scene()[..., 0].copy(), 0, "mono8")
    assert camera_of(tmp_path, eight_bits, ("/rgbd", STORE.types[kind](header(0)))).depth == ""
    assert "/camera/depth is not" in caplog.text and f"/rgbd, as {kind}" in caplog.text
