import pytest

from sgg_perception.config import Config
from sgg_perception.detections import Detections
from sgg_perception.errors import InputError
from sgg_perception.scene import SceneBuilder
from sgg_perception.world import model
from tests.geometry.rendering import render
from tests.world.rooms import MUG, ROOM


def last_graph(scene, **changes):
    view = render([*ROOM, MUG], width=160)
    for step in range(3):
        seen, frame = view.at(1 + step / 5, **changes)
        graph = scene(Detections.from_nodes(seen.nodes), frame)
    return graph


def test_a_fault_in_the_world_costs_no_graph_and_is_logged_once(monkeypatch, caplog):
    expected = last_graph(SceneBuilder(Config(target_frame="map")))
    monkeypatch.setattr(model, "fuse_levels", lambda *_: 1 / 0)
    scene = SceneBuilder(Config(target_frame="map"))
    assert last_graph(scene) == expected
    assert "division by zero" in scene.world.problem
    assert len(caplog.records) == 1


def test_without_depth_or_a_target_frame_nothing_is_built():
    scene = SceneBuilder(Config(target_frame="map"))
    assert last_graph(scene, depth=None).nodes
    assert scene.world.open().contents.updates == 0
    scene = SceneBuilder(Config())
    assert last_graph(scene).nodes
    with pytest.raises(InputError, match="needs a target_frame"):
        scene.world.open()


def test_a_pose_in_another_frame_is_named(caplog):
    last_graph(SceneBuilder(Config(target_frame="map")), pose_frame="odom")
    assert "its pose is in 'odom', but target_frame is 'map'" in caplog.text
