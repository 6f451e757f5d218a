import numpy as np
import pytest

from sgg_perception import Config, Pipeline
from sgg_perception.cli.replay import node_settings
from sgg_perception.config.files import load_config
from sgg_perception.errors import ConfigError
from tests.sensors.faults import turned
from tests.sensors.table_scene import MUG, RedMug, table_recording
from tests.sensors.test_preparation import DEPTH, frame_of

CAMERAS = "cameras=front,/arm/wrist"


def test_each_camera_is_read_in_its_own_way():
    own = "arm/wrist.depth_scale=0.01, /arm/wrist.image_up:=top, front.max_range=0.5"
    model = RedMug()
    pipeline = Pipeline(load_config(None, [CAMERAS, f"per_camera=[{own}]"]), model=model)
    recording = turned(table_recording(), 2)
    wrist = pipeline(frame_of(recording, stream="arm/wrist", depth=np.rot90(DEPTH, 2) * 100))
    front, other = (pipeline(frame_of(recording, stream=name)) for name in ("front", "other"))

    def mugs(graph):
        return [node.position for node in graph.nodes if node.label == "cup"]

    assert [*mugs(wrist), *mugs(other)] == [pytest.approx(MUG.centre, abs=0.015)] * 2
    assert mugs(front) == []
    assert np.array_equal(model.pictures[0], recording.takes[0].rgb)
    assert np.array_equal(model.pictures[1], table_recording().takes[0].rgb)


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("per_camera=rear.image_up=top", "'rear', which is not among cameras"),
        ("per_camera=image_up=top", "CAMERA.SETTING=VALUE"),
        ("per_camera=front.image_up", "CAMERA.SETTING=VALUE"),
        ("per_camera=front.device=cpu", "device cannot differ by camera"),
        ("per_camera=front.image_up=down", "for front: image_up cannot be 'down'"),
        ("per_camera=front.min_range=2,front.max_range=1", "max_range must be over min_range"),
        ("front.image_up=top", "list front.image_up=VALUE in per_camera"),
    ],
)
def test_a_mistake_is_named(assignment, cause):
    with pytest.raises(ConfigError, match=cause):
        load_config(None, [CAMERAS, assignment])


def test_the_common_value_holds_for_the_other_cameras():
    config = Config(cameras=["a", "b"], per_camera=["a.sync_wait=1"], sync_wait=0.5)
    assert [config.of_camera(name).sync_wait for name in ("a", "b", None)] == [1, 0.5, 0.5]


def test_a_robots_parameters_serve_a_replay_of_one_camera():
    robot = Config(cameras=["a", "b"], per_camera=["a.sync_wait=1"], sync_wait=0.5)
    assert Config(**node_settings(robot)) == Config(sync_wait=0.5)
