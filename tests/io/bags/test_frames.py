from dataclasses import replace

import numpy as np
import pytest
from rosbags import rosbag1
from rosbags.typesys import Stores, get_typestore

from sgg_perception.config import Config
from sgg_perception.errors import InputError
from sgg_perception.io.bags import Bag, find_camera
from sgg_perception.io.frame_selection import Selection
from sgg_perception.io.inputs import read_frames
from tests.io.recordings import (
    COLOUR,
    DEPTH,
    EPOCH_NS,
    INFO,
    MS,
    STORE,
    camera_info,
    colour_stream,
    depth,
    image,
    jpeg,
    scene,
    transform,
    write_mcap,
)

GREY = scene()[..., 0].copy()


def camera_of(tmp_path, messages, **names):
    entries = [(topic, 0, message) for topic, message in messages.items()]
    with Bag(write_mcap(tmp_path / "a.mcap", entries)) as bag:
        return find_camera(bag, **names)


def test_a_realsense_bag_needs_no_topic_names(tmp_path):
    messages = {
        "/camera/infra1/image_rect_raw/compressed": jpeg(GREY, 0),
        "/camera/infra2/image_rect_raw": image(GREY, 0, "mono8"),
        "/camera/depth/image_rect_raw": depth(1000, 0, "depth_optical"),
        "/camera/depth/camera_info": camera_info(0, "depth_optical"),
        "/camera/aligned_depth_to_color/camera_info": camera_info(0),
        "/scene_graph/image": image(scene(), 0),
        "/scene_graph/masks": image(scene(), 0),
        f"{COLOUR}/compressed": jpeg(scene(), 0),
        COLOUR: image(scene(), 0),
        DEPTH: depth(1000, 0),
        INFO: camera_info(0),
        "/tf": transform("map", "optical", 0.0, 0),
        "/other_robot/tf": transform("map", "optical", 9.0, 0),
    }
    assert camera_of(tmp_path, messages)[:5] == (COLOUR, DEPTH, INFO, ("/tf",), ())


def test_several_cameras_are_listed_and_can_be_chosen(tmp_path):
    messages = {f"/{side}/image/compressed": jpeg(scene(), 0) for side in ("left", "right")}
    with pytest.raises(InputError, match=r"--topic.*/left/image/compressed, /right/image/compr"):
        camera_of(tmp_path, messages)
    with pytest.raises(InputError, match="no image topic /rihgt; there is /left/image"):
        camera_of(tmp_path, messages, image="/rihgt")
    assert camera_of(tmp_path, messages, image="right/image").image == "/right/image/compressed"


def test_depth_of_another_camera_is_refused_by_name(tmp_path, caplog):
    messages = {COLOUR: image(scene(), 0), "/tof/depth": depth(1000, 0, "tof")}
    assert camera_of(tmp_path, messages).depth == ""
    assert f"/tof/depth is not aligned to {COLOUR}" in caplog.text


def moving_rgbd(count, depth_delay_ms=0):
    """In frame n a wall is 1 + n metres away, and the camera is 0.5 + n metres along `map`."""
    entries = [("/tf_static", 0, transform("base", "optical", 0.5, 0)), (INFO, 0, camera_info(0))]
    for n in range(count):
        entries += [
            *colour_stream([n]),
            (DEPTH, 100 * n + depth_delay_ms, depth(1000 * (n + 1), 100 * n)),
            ("/tf", 100 * n + 30, transform("map", "base", float(n), 100 * n)),
        ]
    return sorted(entries, key=lambda entry: entry[1])


def test_an_image_waits_for_its_depth_and_transform_but_only_for_sync_wait(tmp_path, caplog):
    bag = write_mcap(tmp_path / "a.mcap", moving_rgbd(5, depth_delay_ms=60))

    frames = list(read_frames(bag, Config(target_frame="map")))
    assert [frame.depth[0, 0] for frame in frames] == [1, 2, 3, 4, 5]
    assert [frame.pose[0, 3] for frame in frames] == [0.5, 1.5, 2.5, 3.5, 4.5]
    assert frames[0].intrinsics == (100, 100, 80, 60)
    assert (frames[0].source, frames[0].stream) == (str(bag), str(bag))

    hurried = list(read_frames(bag, Config(target_frame="map", sync_wait=0.05)))
    assert [frame.depth for frame in hurried] == [None] * 5
    assert "5 of 5 frames have no 3D" in caplog.text


def test_a_time_range_keeps_what_was_sent_once_long_before_it(tmp_path):
    bag = write_mcap(tmp_path / "a.mcap", moving_rgbd(50, depth_delay_ms=60))
    selection = Selection(start=4.0, end=4.61, stride=3)
    frames = list(read_frames(bag, Config(target_frame="map"), selection))
    assert [(f.rgb[0, 0, 0], f.depth[0, 0], f.pose[0, 3]) for f in frames] == [
        (40, 41, 40.5),
        (43, 44, 43.5),
        (46, 47, 46.5),
    ]
    (error,) = read_frames(bag, Config(), Selection(start=60))
    assert "lasts 5.0 s" in str(error)


def test_a_bad_frame_is_reported_in_its_place(tmp_path):
    entries = list(colour_stream(range(3)))
    entries[1] = (COLOUR, 100, replace(entries[1][2], data=np.zeros(7, np.uint8)))
    first, error, last = read_frames(write_mcap(tmp_path / "a.mcap", entries), Config())
    assert (first.rgb[0, 0, 0], last.rgb[0, 0, 0]) == (0, 2)
    assert "a.mcap at 0.10 s" in str(error)
    assert "has 7" in str(error)


def test_a_ros1_bag_gives_depth_intrinsics_and_pose(tmp_path):
    noetic = get_typestore(Stores.ROS1_NOETIC)
    with rosbag1.Writer(tmp_path / "a.bag") as writer:
        connections = {}
        for topic, ms, message in moving_rgbd(2):
            kind = message.__msgtype__
            if topic not in connections:
                store = noetic if kind in noetic.types else STORE
                connections[topic] = writer.add_connection(topic[1:], kind, typestore=store)
            data = STORE.cdr_to_ros1(STORE.serialize_cdr(message, kind), kind)
            writer.write(connections[topic], EPOCH_NS + ms * MS, data)

    _, frame = read_frames(tmp_path / "a.bag", Config(target_frame="map"))
    assert (frame.rgb == scene(1)).all()
    assert (frame.depth[0, 0], frame.intrinsics.fx, frame.pose[0, 3]) == (2, 100, 1.5)


def test_the_kitchen_has_depth_and_a_pose_at_hand_height_in_every_frame(data):
    frames = read_frames(data / "bags/kitchen", Config(target_frame="map"))
    facts = [(frame.pose[2, 3], np.median(frame.depth[frame.depth > 0])) for frame in frames]
    assert len(facts) == 120
    assert all(0.8 < height < 2 and 0.5 < distance < 4 for height, distance in facts)


def test_spots_raw_and_compressed_bags_show_the_same_colour_image(data):
    folder = data / "bags/spot_ros1"
    (raw,), (packed,) = (read_frames(folder / n, Config()) for n in ("raw.bag", "compressed.bag"))
    assert raw.frame_id == packed.frame_id == "gripper_color_camera_z_forward"
    assert np.abs(raw.rgb.astype(int) - packed.rgb).mean() < 7
    (error,) = read_frames(folder / "compressedDepth.bag", Config())
    assert "only depth images" in str(error)
