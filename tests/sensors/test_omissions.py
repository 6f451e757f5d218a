from dataclasses import replace

import numpy as np
import pytest

from sgg_perception import Config, Frame, Pipeline
from sgg_perception.errors import InputError
from sgg_perception.io.inputs import read_frames
from tests.sensors.table_scene import RedMug, table_recording

CONFIG = Config(target_frame="map")


def mugs_after(step_ns=400_000_000, rounds=1, **changes):
    recording, pipeline = table_recording(), Pipeline(CONFIG, model=RedMug())
    for number, take in enumerate([*recording.takes] * rounds):
        whole = {"depth": take.depth, "intrinsics": recording.k, "pose": take.pose, "stream": "a"}
        pipeline(Frame(take.rgb, number * step_ns, **whole | changes))
    return pipeline.world.find("cup")


@pytest.mark.parametrize("name", ["", "map", "/map"])
def test_whole_frames_build_a_world_in_silence(name, caplog):
    assert mugs_after(pose_frame=name) and not caplog.text


@pytest.mark.parametrize("step_ns", [0.4 * 1e9, np.float32(4e8), np.uint64(400_000_000)])
def test_any_kind_of_number_is_a_stamp(step_ns):
    assert mugs_after(step_ns)


def test_frames_without_stamps_build_a_world_too():
    assert mugs_after(0, rounds=4)


@pytest.mark.parametrize("stamp", [None, "12", np.nan, 1e30])
def test_a_stamp_that_is_no_time_is_refused(stamp):
    with pytest.raises(InputError, match="number of nanoseconds"):
        Frame(np.zeros((4, 4, 3), np.uint8), stamp)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"intrinsics": None}, "no intrinsics"),
        ({"pose": None}, "no pose"),
        ({"pose_frame": "world"}, "'world', but target_frame is 'map'"),
        ({"stream": None}, "no stream"),
        ({"step_ns": 1.0}, "in nanoseconds"),
        ({"step_ns": 400_000}, "in nanoseconds"),
    ],
)
def test_what_leaves_the_world_empty_is_said_once(mistake, cause, caplog):
    assert not mugs_after(**mistake)
    (message,) = caplog.messages
    assert cause in message


def test_a_bags_frames_are_left_to_its_reader(tmp_path, caplog):
    frame, *_ = read_frames(table_recording().write(tmp_path / "a.mcap"), CONFIG)
    Pipeline(CONFIG, model=RedMug())(replace(frame, stream=None))
    assert not caplog.text
