"""Each fault of a camera or recorder, from the bag to the mug's position."""

from dataclasses import replace

import numpy as np
import pytest

from sgg_perception import Config, Pipeline
from sgg_perception.io.inputs import read_frames
from tests.geometry.rendering import WALL
from tests.io.recordings import write_mcap
from tests.sensors import encoders
from tests.sensors.faults import FAULTS, OTHER_FAULTS, mixed, rendered, turned
from tests.sensors.table_scene import MUG, RedMug, table_recording

NAMES = [name for group in FAULTS.values() for name in group]


def mugs(recording, folder, **settings):
    """The mug of each frame."""
    config = Config(**{"target_frame": "map", "tracking": False, **settings})
    pipeline = Pipeline(config, model=RedMug())
    graphs = map(pipeline, read_frames(recording.write(folder / "a.mcap"), config))
    return [next(node for node in graph.nodes if node.label == "cup") for graph in graphs]


def positions(recording, folder, **settings):
    return [mug.position for mug in mugs(recording, folder, **settings)]


def assert_right(found, count=3):
    """Only the mug's near side is seen, so the middle of its points lies a little in front."""
    assert len(found) == count and None not in found
    np.testing.assert_allclose(found, [MUG.centre] * count, atol=0.015)


@pytest.mark.parametrize("name", ["none", *NAMES, *list(OTHER_FAULTS)[:6]])
def test_the_mug_is_where_it_stands(name, tmp_path):
    assert_right(positions(mixed(table_recording(), [name]), tmp_path))


@pytest.mark.parametrize("seed", range(8))
def test_faults_can_be_mixed(seed, tmp_path):
    random = np.random.default_rng(seed)
    names = [random.choice(list(group)) for group in FAULTS.values() if random.random() < 0.7]
    assert_right(positions(mixed(table_recording(), names), tmp_path))


def test_the_lens_of_these_tests_would_misplace_the_mug(tmp_path):
    recording = mixed(table_recording(), ["plumb_bob lens"])
    found = positions(recording, tmp_path, image_geometry="rectified")
    assert np.linalg.norm(np.subtract(found, MUG.centre), axis=1).min() > 0.05


@pytest.mark.parametrize("topic", ["/camera/color/imageRect", "/camera/color/rect0"])
def test_a_rectified_topic_is_known_however_it_is_spelt(topic, tmp_path):
    recording = replace(mixed(table_recording(), ["rectified topic"]), image_topic=topic)
    assert_right(positions(recording, tmp_path))


def test_a_setting_says_that_a_topic_with_a_raw_name_is_rectified(tmp_path):
    recording = replace(
        mixed(table_recording(), ["rectified topic"]), image_topic="/camera/color/image"
    )
    assert_right(positions(recording, tmp_path, image_geometry="rectified"))


@pytest.mark.parametrize(
    ("names", "axes"),
    [
        (["body frame"], "link"),
        (["upside down"], "optical"),
        (["on its side", "body frame"], "link"),
    ],
)
def test_without_a_target_frame_positions_have_the_axes_of_the_images_frame(names, axes, tmp_path):
    recording = mixed(table_recording(), names)
    up = {"upside down": "bottom", "on its side": "left"}.get(names[0], "auto")
    found = mugs(recording, tmp_path, target_frame="", image_up=up)
    for mug, take in zip(found, recording.takes, strict=True):
        pose = take.pose @ np.linalg.inv(recording.mount) if axes == "link" else take.pose
        assert mug.position_frame == recording.frame_id
        assert (pose @ (*mug.position, 1))[:3] == pytest.approx(MUG.centre, abs=0.03)


def lone_frame(name, optical, recording=None):
    """The images name a frame that hangs from `map` alone."""
    recording = replace(recording or table_recording(), frame_id=name)
    recording = replace(recording, mount=np.eye(4)) if optical else recording

    class Renamed:
        def write(self, path):
            entries = [entry for entry in recording.entries() if entry[0] != "/tf_static"]
            for topic, _, message in entries:
                if topic == "/tf":
                    message.transforms[0].child_frame_id = name
            return write_mcap(path, entries)

    return Renamed()


@pytest.mark.parametrize(
    ("name", "optical"), [("camera_link", False), ("camera_link", True), ("cam0", True)]
)
def test_gravity_tells_a_frames_axes_where_the_tree_has_no_optical_frame(name, optical, tmp_path):
    assert_right(positions(lone_frame(name, optical), tmp_path))


@pytest.mark.parametrize(("name", "target"), [("rgbd_camera", "map"), ("camera_link", "")])
def test_a_frame_in_doubt_gives_no_position_and_names_the_setting(name, target, tmp_path, caplog):
    assert positions(lone_frame(name, False), tmp_path, target_frame=target) == [None] * 3
    assert "set camera_axes to body" in caplog.text
    assert_right(positions(lone_frame(name, False), tmp_path, camera_axes="body"))


@pytest.mark.parametrize(
    "eye", [(0.5, 1.34, 1.6), (0.5, 0.9, 0.78)], ids=["overhead", "level, with no floor in view"]
)
def test_a_body_frame_that_sees_no_ground_ahead_is_in_doubt_too(eye, tmp_path, caplog):
    recording = lone_frame("rgbd_camera", False, rendered([WALL, MUG], [eye], [MUG.centre]))
    assert positions(recording, tmp_path) == [None]
    assert "set camera_axes to body" in caplog.text
    assert next(read_frames(tmp_path / "a.mcap", Config(target_frame="map"))).up is None


def rolled(recording, number):
    """In one take the camera lies on its side. Its mount stays as it is."""
    takes = list(recording.takes)
    takes[number] = replace(takes[number], pose=turned(recording, 3).takes[number].pose)
    return replace(recording, takes=tuple(takes))


def test_a_frame_that_has_stood_as_an_optical_one_may_roll_on_its_side(tmp_path):
    level = rendered([WALL, MUG], [(0.5, 0.9, 0.78)] * 2, [MUG.centre] * 2)
    assert None not in positions(lone_frame("cam0", True, rolled(level, 1)), tmp_path)


def test_the_ground_gives_away_a_body_frame_that_began_rolled(tmp_path):
    recording = lone_frame("wrist", False, rolled(table_recording(), 0))
    assert positions(recording, tmp_path)[1:] == [None] * 2


def test_depth_in_another_unit_needs_its_scale(tmp_path, caplog):
    def centimetres(depth, header, _):
        return encoders.float_metres(depth * 100, header)

    recording = replace(table_recording(), encode_depth=centimetres)
    assert positions(recording, tmp_path) == [None] * 3
    assert "set depth_scale" in caplog.text
    assert_right(positions(recording, tmp_path, depth_scale=0.01))


@pytest.mark.parametrize("name", ["no camera stamps", "float millimetres"])
def test_a_guess_is_made_known(name, tmp_path, caplog):
    positions(mixed(table_recording(), [name]), tmp_path)
    assert "3 of 3 frames rest on a guess" in caplog.text


def test_a_cloud_of_another_camera_is_moved_into_this_one(tmp_path):
    def cloud(depth, header, recording):
        return encoders.cloud(depth, header, replace(recording, k=recording.depth_k))

    recording = mixed(table_recording(), ["separate depth camera"])
    assert_right(positions(replace(recording, encode_depth=cloud), tmp_path))


def test_a_cloud_in_millimetres_is_scaled(tmp_path):
    def cloud(depth, header, recording):
        return encoders.cloud(1000 * depth, header, recording)

    recording = replace(mixed(table_recording(1), ["cloud"]), encode_depth=cloud)
    assert_right(positions(recording, tmp_path), 1)


def test_a_cloud_is_bent_as_the_lens_of_a_raw_image_is(tmp_path):
    bent = mixed(table_recording(1), ["raw colour with rectified depth", "cloud"])
    assert_right(positions(bent, tmp_path), 1)


def test_a_cloud_whose_rows_are_padded_is_read(tmp_path):
    def cloud(depth, header, recording):
        whole = encoders.cloud(depth, header, recording)
        rows = np.pad(whole.data.reshape(whole.height, -1), ((0, 0), (0, 24)))
        return replace(whole, data=rows.ravel(), row_step=rows.shape[1])

    for encode in (cloud, lambda *given: replace(encoders.cloud(*given), row_step=0)):
        recording = replace(mixed(table_recording(1), ["cloud"]), encode_depth=encode)
        assert_right(positions(recording, tmp_path), 1)


def test_a_cloud_that_cannot_be_placed_gives_no_position_and_the_cause(tmp_path, caplog):
    def elsewhere(depth, header, recording):
        lost = replace(header, frame_id="other_optical")
        return encoders.cloud(depth, lost, recording, organised=False)

    def flat(*given):
        whole = encoders.cloud(*given)
        return replace(whole, fields=whole.fields[:2])

    for encode, cause in (elsewhere, "cloud is not aligned"), (flat, "lacks the fields"):
        recording = replace(mixed(table_recording(1), ["cloud"]), encode_depth=encode)
        assert positions(recording, tmp_path) == [None]
        assert cause in caplog.text


def test_a_stamp_from_the_future_costs_only_its_own_frame(tmp_path):
    found = positions(mixed(table_recording(7, 33), ["a stamp in the future"]), tmp_path)
    assert found.pop(3) is None
    assert_right(found, 6)


def test_a_simulations_first_stamp_of_0_is_a_time(tmp_path, caplog):
    entries = table_recording().entries()
    for _, _, message in entries:
        for part in getattr(message, "transforms", [message]):
            part.header.stamp.sec = 0
    frames = list(read_frames(write_mcap(tmp_path / "a.mcap", entries), Config(target_frame="map")))
    assert [frame.stamp_ns for frame in frames] == [0, 10**8, 2 * 10**8]
    assert all(frame.pose is not None for frame in frames) and not caplog.text


def test_without_stamps_the_last_image_takes_the_pose_that_came_just_before_it(tmp_path):
    entries = mixed(table_recording(), ["no stamps at all"]).entries()
    entries = [(topic, ms + 5 * ("tf" not in topic), message) for topic, ms, message in entries]
    frames = read_frames(write_mcap(tmp_path / "a.mcap", entries), Config(target_frame="map"))
    assert [frame.pose[0, 3] for frame in frames] == pytest.approx([0, 0.02, 0.04], abs=0.002)


@pytest.mark.parametrize("shape", [(0, 0), (1, 0), (240, 320)])
def test_a_cloud_without_points_is_depth_without_readings(shape, tmp_path):
    def cloud(depth, header, recording):
        whole = encoders.cloud(0 * depth, header, recording)
        return replace(
            whole, height=shape[0], width=shape[1], data=whole.data[: 32 * np.prod(shape)]
        )

    recording = replace(mixed(table_recording(), ["cloud"]), encode_depth=cloud)
    assert positions(recording, tmp_path) == [None] * 3


def test_a_large_cloud_is_thinned_and_stays_in_place(tmp_path):
    def cloud(depth, header, recording):
        k = recording.k * [[3], [3], [1]] + [[0, 0, 1], [0, 0, 1], [0, 0, 0]]
        return encoders.cloud(depth.repeat(3, 0).repeat(3, 1), header, replace(recording, k=k))

    recording = replace(mixed(table_recording(1), ["cloud"]), encode_depth=cloud)
    assert_right(positions(recording, tmp_path), 1)
