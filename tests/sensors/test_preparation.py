"""Frames that a Python user makes, and turned cameras, through the whole pipeline."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from sgg_perception import Config, Frame, Pipeline
from sgg_perception.errors import InputError
from sgg_perception.frame import Distortion
from sgg_perception.io.inputs import read_frames
from sgg_perception.sensors.preparation import FramePreparer
from sgg_perception.sensors.upright import turns_for
from tests.io.recordings import write_mcap
from tests.sensors.faults import mixed, through_lens, transform, turned
from tests.sensors.table_scene import MUG, RedMug, table_recording


def frame_of(recording, number=0, **changes):
    take = recording.takes[number]
    known = {"depth": take.depth, "intrinsics": recording.k, "pose": take.pose, "pose_frame": "map"}
    return Frame(take.rgb, **known | changes)


def mug_in(frame, model=None, **settings):
    graph = Pipeline(Config(**settings), model=model or RedMug())(frame)
    return next((node for node in graph.nodes if node.label == "cup"), None)


DEPTH = table_recording().takes[0].depth


@pytest.mark.parametrize(
    ("depth", "scale"),
    [
        ((DEPTH * 1000).astype(np.uint16), 0),
        ((DEPTH * 1000).astype(np.int64)[..., None], 0),
        (DEPTH * 1000, 0),
        (DEPTH.astype(np.float64)[::2, ::2], 0),
        ((DEPTH * 5000).astype(np.uint16), 0.0002),
        (DEPTH * 100, 0.01),
    ],
)
def test_a_users_depth_is_understood(depth, scale):
    mug = mug_in(frame_of(table_recording(), depth=depth), depth_scale=scale)
    assert mug.position == pytest.approx(MUG.centre, abs=0.015)


def test_a_users_depth_in_a_doubtful_unit_gives_no_position(caplog):
    assert mug_in(frame_of(table_recording(), depth=DEPTH * 100)).position is None
    assert "set depth_scale" in caplog.text


def test_a_bags_frame_is_scaled_once_and_what_a_user_puts_into_it_is_checked(tmp_path):
    config = Config(depth_scale=0.001, target_frame="map")
    frame, *_ = read_frames(table_recording().write(tmp_path / "a.mcap"), config)
    for copy in (replace(frame, source="mine"), replace(frame, depth=DEPTH * 1000)):
        assert mug_in(copy, depth_scale=0.001).position == pytest.approx(MUG.centre, abs=0.015)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"depth": DEPTH.astype(np.uint8)}, "16 bits or more"),
        ({"depth": DEPTH.T}, "not aligned"),
        ({"depth": np.dstack([DEPTH] * 3)}, "height x width"),
        ({"intrinsics": (0, 0, 160, 120)}, "focal lengths"),
        ({"pose": table_recording().takes[0].pose.T}, "last column"),
        ({"pose": np.diag([1.0, 1, -1, 1])}, "a rotation"),
    ],
)
def test_what_cannot_be_right_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        frame_of(table_recording(), **changes)


def test_a_users_blind_frame_is_marked_before_the_model_and_the_tracker_see_it():
    class Watching(RedMug):
        def __call__(self, frame):
            causes.append(frame.blind)
            return super().__call__(frame)

    causes, frame = [], frame_of(table_recording(), stream="front", stamp_ns=1)
    Pipeline(model=Watching()).batch([frame, frame, replace(frame, rgb=0 * frame.rgb, stamp_ns=2)])
    assert causes == ["", "the camera repeats one frame and stamp", "the picture is black"]


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_the_model_sees_a_turned_camera_upright_and_results_are_in_source_pixels(quarters):
    class Masking(RedMug):
        def __call__(self, frame):
            return super().__call__(frame)._replace(masks=np.tri(8)[None])

    upright, model = mug_in(frame_of(table_recording()), Masking(), masks=True), Masking()
    frame = frame_of(turned(table_recording(), quarters))
    mug = mug_in(frame, model, masks=True)
    assert np.array_equal(model.pictures[0], table_recording().takes[0].rgb)
    assert mug.box == tuple(RedMug()(frame).boxes[0])
    assert mug.position == pytest.approx(upright.position, abs=1e-4)
    wanted = np.rot90(upright.mask.pixels(), quarters)
    assert (mug.mask.pixels() != wanted).sum() < 0.02 * wanted.sum()


@pytest.mark.parametrize(
    ("model", "d"), [("plumb_bob", (-0.2, 0.05, 0.03, -0.02, 0)), ("equidistant", (0, 0, 0.1, 6))]
)
def test_a_turned_lens_keeps_its_last_terms(model, d):
    frame = frame_of(through_lens(turned(table_recording(1), 1), model, d))
    mug = mug_in(replace(frame, distortion=Distortion(model, d)))
    assert mug.position == pytest.approx(MUG.centre, abs=0.015)


def test_a_pose_in_another_cameras_optical_frame_gives_no_gravity():
    frame, model = frame_of(turned(table_recording(1), 2), pose_frame="mast_optical"), RedMug()
    mug_in(frame, model)
    assert np.array_equal(model.pictures[0], frame.rgb)


def test_depth_beyond_the_lens_model_is_not_used():
    frame = frame_of(table_recording(1), distortion=Distortion("plumb_bob", (-0.6, 0, 0, 0, 0)))
    depth = FramePreparer(Config())(replace(frame, depth=np.ones_like(DEPTH))).depth
    assert (depth[0, 0], depth[120, 160]) == (0, 1)


def test_a_setting_turns_a_camera_that_has_no_transforms_or_keeps_one_as_it_is():
    take, model = turned(table_recording(), 1).takes[0], RedMug()
    mug_in(Frame(take.rgb), model, image_up="left")
    mug_in(frame_of(turned(table_recording(), 1)), model, image_up="top")
    assert np.array_equal(model.pictures[0], table_recording().takes[0].rgb)
    assert np.array_equal(model.pictures[1], take.rgb)


def test_the_robots_base_gives_gravity_without_depth_or_a_target_frame(tmp_path):
    entries = [
        e for e in mixed(table_recording(), ["upside down"]).entries() if "depth" not in e[0]
    ]
    entries[0][2].transforms.append(transform("base_link", "camera_link", np.eye(4), 0))
    entries = [entry for entry in entries if entry[0] != "/tf"]
    frame, *_ = read_frames(write_mcap(tmp_path / "a.mcap", entries), Config())
    mug_in(frame, model := RedMug())
    assert np.array_equal(model.pictures[0], table_recording().takes[0].rgb)


def test_the_ignore_mask_is_in_source_pixels(tmp_path):
    frame = frame_of(turned(table_recording(), 1))
    x0, y0, x1, y1 = RedMug()(frame).boxes[0]
    mask = np.zeros((frame.height, frame.width, 4), np.uint8)
    mask[y0:y1, x0:x1] = 255  # White on transparent.
    Image.fromarray(mask).save(tmp_path / "mask.png")
    assert mug_in(frame, ignore_mask=str(tmp_path / "mask.png")) is None


def test_a_rolling_camera_does_not_flip_to_and_fro_and_one_that_looks_down_keeps_its_turn():
    turns, seen = 0, []
    for degrees in (0, 50, 40, 65, 40, 50, 25):
        turns = turns_for(Rotation.from_euler("z", degrees, degrees=True).apply((0, -1, 0)), turns)
        seen.append(turns)
    assert seen == [0, 0, 0, 1, 1, 1, 0]
    assert turns_for((0.1, 0.2, -1), 0) == 0


def test_an_object_keeps_its_id_when_the_camera_rolls_over():
    pipeline, recording = Pipeline(model=RedMug()), table_recording(7, 33)
    graphs = [
        pipeline(frame_of(turned(recording, n // 4), n, stream="wrist", stamp_ns=(n + 1) * 10**8))
        for n in range(7)
    ]
    assert len({(g.epoch, node.id) for g in graphs for node in g.nodes if node.label == "cup"}) == 1


@pytest.mark.parametrize("frame_id", ["", "camera"])
def test_setting_a_picture_upright_does_not_fix_its_camera_to_the_world(frame_id):
    class Sees(RedMug):
        def __call__(self, frame):
            seen.append((frame.turns, frame.is_anchored))
            return super().__call__(frame)

    seen = []
    frame = Frame(np.zeros((48, 64, 3), np.uint8), frame_id=frame_id, up=(0, 1, 0))
    Pipeline(Config(), model=Sees())(frame)
    assert seen == [(2, False)]
