from types import SimpleNamespace as Fields

import numpy as np
import pytest

from sgg_perception.config import Config
from sgg_perception.graph import Node, SceneGraph
from sgg_perception.sensors.assembler import FrameAssembler
from sgg_perception.sensors.depth_pairing import Received
from sgg_perception.sensors.transforms import TransformBuffer
from tests.sensors.camera_messages import camera_info, colour, depth, image, transform
from tests.tracking.scripts import builder


def shown(message):
    return Received.of(message, 0)


def assembler(*depths, info=None, transforms=None, **settings):
    config = Config(camera_axes="optical", **settings)
    result = FrameAssembler(config, transforms or TransformBuffer(), "front")
    result.add_camera_info(info or camera_info())
    for message in depths:
        result.add_depth(message)
    return result


def test_a_camera_without_depth_never_waits():
    camera = assembler()
    assert camera.is_ready(shown(colour(1)))
    frame = camera.assemble(shown(colour(1)))
    assert (frame.stamp_ns, frame.frame_id, frame.stream) == (10**9, "camera", "front")
    assert (frame.depth, camera.problem) == (None, "")


def test_the_depth_nearest_in_stamp_is_taken():
    camera = assembler(depth(0.985, 1000), depth(1.005, 2000), depth(1.018, 3000))
    frame = camera.assemble(shown(colour(1)))
    assert frame.depth == pytest.approx(np.full((48, 64), 2.0))
    assert frame.intrinsics == (50, 52, 31.5, 23.5)


def test_an_image_waits_for_its_own_depth_and_transform():
    transforms = TransformBuffer()
    transforms.add(transform("map", "camera", 0.9))
    camera = assembler(depth(0.968), depth(0.984), transforms=transforms, target_frame="map")
    assert not camera.is_ready(shown(colour(1)))
    camera.add_depth(depth(1))
    assert not camera.is_ready(shown(colour(1)))
    transforms.add(transform("map", "camera", 1.1, (2, 0, 0)))
    assert camera.is_ready(shown(colour(1)))
    frame = camera.assemble(shown(colour(1)))
    assert (frame.pose_frame, *frame.pose[:3, 3]) == ("map", 1, 0, 0)


def test_depth_that_is_always_a_little_early_is_not_waited_for():
    assert assembler(depth(0.962), depth(0.995)).is_ready(shown(colour(1)))


def test_a_looping_bag_is_paired_within_each_lap():
    camera = assembler()
    for lap, seconds in enumerate([10, 11, 30, 10, 11], 1):
        assert lap == 1 or not camera.is_ready(shown(colour(seconds)))
        camera.add_depth(depth(seconds, 1000 * lap))
        assert camera.is_ready(shown(colour(seconds)))
        assert camera.assemble(shown(colour(seconds))).depth[0, 0] == pytest.approx(lap)


@pytest.mark.parametrize(
    ("message", "info", "cause"),
    [
        (depth(1.05), None, "0.050 s from the colour image"),
        (depth(1, shape=(18, 32)), None, "not aligned to the 64x48 colour image"),
        (depth(1, frame_id="ir"), None, "depth in frame 'ir' is not aligned"),
        (depth(1), camera_info("ir"), "camera_info in frame 'ir' is not aligned"),
        (depth(1), camera_info(k=[0] * 9), "not calibrated"),
        (depth(1), camera_info(width=128, height=72), "camera_info is for a 128x72 image"),
        (depth(1), camera_info(k=[100, 0, 64, 0, 100, 48, 0, 0, 1]), "2 times the size"),
        (colour(1), None, "the depth image cannot be used"),
    ],
)
def test_unusable_depth_is_refused_by_name_and_the_image_goes_on(message, info, cause):
    camera = assembler(message, info=info)
    frame = camera.assemble(shown(colour(1)))
    assert (frame.depth, frame.rgb.shape) == (None, (48, 64, 3))
    assert cause in camera.problem


def test_a_second_name_for_the_optical_frame_is_aligned():
    transforms = TransformBuffer()
    transforms.add(transform("camera", "twin", 0), static=True)
    camera = assembler(depth(1, frame_id="twin"), transforms=transforms)
    assert camera.assemble(shown(colour(1))).depth is not None


def test_another_frames_camera_info_or_depth_serves_only_if_that_frame_is_in_the_same_place():
    transforms = TransformBuffer()
    transforms.add(transform("camera", "twin", 0), static=True)
    transforms.add(transform("camera", "beside", 0, (0.05, 0, 0)), static=True)

    def problem(depth_frame, info_frame):
        message, info = depth(1, frame_id=depth_frame), camera_info(info_frame)
        camera = assembler(message, info=info, transforms=transforms)
        assert (camera.assemble(shown(colour(1))).depth is None) == bool(camera.problem)
        return camera.problem

    assert problem("camera", "twin") == ""
    assert "use the colour camera's camera_info" in problem("camera", "beside")
    assert "give the depth's own camera_info" in problem("beside", "camera")


def test_what_positions_lack_is_named():
    camera = FrameAssembler(Config(target_frame="map"), TransformBuffer(), "front")
    camera.assemble(shown(colour(1)))
    assert "no depth image has arrived" in camera.problem
    camera.add_depth(depth(1))
    camera.assemble(shown(colour(1)))
    assert "no camera_info" in camera.problem


def test_no_pose_is_made_up_across_a_long_gap_in_the_transforms():
    transforms = TransformBuffer()
    for seconds in (1, 30):
        transforms.add(transform("map", "camera", seconds, (seconds, 0, 0)))
    camera = assembler(depth(15), transforms=transforms, target_frame="map")
    assert camera.assemble(shown(colour(15))).pose is None
    assert "not known between" in camera.problem


def test_a_region_of_interest_that_lies_outside_the_sensor_is_ignored():
    roi = Fields(x_offset=100, y_offset=0, width=64, height=48)
    info = camera_info(width=128, height=96, k=[100, 0, 63, 0, 104, 47, 0, 0, 1], roi=roi)
    frame = assembler(depth(1), info=info).assemble(shown(colour(1)))
    assert frame.intrinsics == (50, 52, 31.5, 23.5)


def test_a_missing_transform_is_named_until_it_comes():
    transforms = TransformBuffer()
    camera = assembler(depth(1), transforms=transforms, target_frame="/map")
    assert camera.assemble(shown(colour(1))).pose is None
    assert "no transform from 'camera' to 'map'" in camera.problem
    transforms.add(transform("map", "camera", 0), static=True)
    assert (camera.assemble(shown(colour(1))).pose_frame, camera.problem) == ("map", "")


def test_intrinsics_are_the_rectified_ones_after_cropping_and_binning():
    info = camera_info(
        width=640,
        height=480,
        p=[500, 0, 320, 0, 0, 400, 240, 0, 0, 0, 1, 0],
        binning_x=2,
        binning_y=2,
        roi=Fields(x_offset=200, y_offset=100, width=128, height=96),
    )
    assert assembler(depth(1), info=info).assemble(shown(colour(1))).intrinsics == (
        250,
        200,
        60,
        70,
    )


def test_a_crop_that_is_written_into_the_calibration_is_kept():
    info = camera_info(k=[50, 0, 5, 0, 52, 23.5, 0, 0, 1])
    assert assembler(depth(1), info=info).assemble(shown(colour(1))).intrinsics.cx == 5


def test_ros_1_spells_the_matrices_in_capitals():
    info = camera_info()
    info.K, info.P, info.D = (vars(info).pop(name) for name in "kpd")
    assert assembler(depth(1), info=info).assemble(shown(colour(1))).intrinsics.fx == 50


@pytest.mark.parametrize(
    ("encoding", "metre", "hole"),
    [
        ("16UC1", np.uint16(1000), 0),
        ("32FC1", np.float32(1), np.nan),
        ("32FC1", np.float32(1), np.inf),
    ],
)
def test_a_plane_with_holes_is_a_metre_away_in_either_encoding(encoding, metre, hole):
    pixels = np.full((48, 64), metre)
    pixels[np.random.default_rng(0).random(pixels.shape) < 0.3] = hole
    pixels[:, 48:] = hole
    frame = assembler(image(pixels, encoding, 1)).assemble(shown(colour(1)))
    nodes = Node(0, "book", 0.9, (22, 14, 42, 34)), Node(1, "cup", 0.9, (50, 14, 62, 34))
    book, cup = builder()(SceneGraph(64, 48, nodes), frame).nodes
    assert book.position == pytest.approx((0, 0, 1), abs=0.02)
    assert book.position_frame == "camera"
    assert cup.position is None
