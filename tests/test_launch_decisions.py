"""What the launch files decide, which needs no `ros2 launch`."""

from pathlib import Path
from runpy import run_path
from types import SimpleNamespace

import pytest
import yaml

from sgg_perception.config.files import load_config
from sgg_perception.integration.graph_outputs import GRAPH_OUTPUTS
from sgg_perception.integration.topics import ATTACHMENTS, COLLISIONS, WORLD_TOPICS

FOLDER = Path(__file__).parents[1] / "launch"
decisions = SimpleNamespace(**run_path(str(FOLDER / "decisions.py")))


def given(file="bringup.launch.py", **typed):
    defaults = {name: default for name, default, _ in decisions.arguments(FOLDER / file)}
    own = {"ros_namespace": "/robot", "launch-prefix": "gdb", "global_params": []}
    return decisions.given_arguments(defaults | own | typed)


def test_without_arguments_everything_is_left_to_the_node():
    assert given() == {}
    node = decisions.node({})
    assert (node["arguments"], node["remappings"], node["parameters"]) == ([], [], [{}])
    assert decisions.replay({}) is decisions.rviz({}, "layout") is None


def test_other_arguments_become_settings_that_the_node_takes(tmp_path):
    (file := tmp_path / "params.yaml").write_text("iterations: 3\ntracking: false")
    typed = given(params_file=str(file), iterations="7", ignore_classes="person,dining table")
    node = decisions.node(typed)
    assignments = [word.removeprefix("--set=") for word in node["arguments"]]
    config = load_config(Path(node["parameters"][0]), assignments)
    assert (config.iterations, config.tracking) == (7, False)
    assert config.ignore_classes == ("person", "dining table")


def test_each_camera_gets_its_topics_and_rviz_shows_the_first():
    typed = given(cameras="[front, rear]", image_topic="one,two", depth_topic=",deep", rviz="True")
    remapped = {"front/image": "one", "rear/image": "two", "rear/depth": "deep"}
    assert dict(decisions.node(typed)["remappings"]) == remapped
    shown = dict(decisions.rviz(typed, "layout")["remappings"])
    assert shown["scene_graph/markers"] == "front/scene_graph/markers"


def test_moveit_hears_of_the_world_only_on_request():
    node = decisions.node(given(moveit="true", target_frame="map"))
    assert dict(node["remappings"]) == {f"world/{t}": t for t in (COLLISIONS, ATTACHMENTS)}
    assert decisions.node(given(moveit="false"))["remappings"] == []


def test_rviz_is_fixed_to_a_frame_in_which_the_markers_can_be_placed():
    def options(*file, **typed):
        return decisions.rviz(given(*file, rviz="true", **typed), "layout")["arguments"][2:]

    assert options() == []
    assert options("realsense.launch.py") == ["-f", "camera_link"]
    assert options("realsense.launch.py", target_frame="odom") == ["-f", "odom"]


def test_rviz_shows_only_topics_that_the_node_has():
    layout = yaml.safe_load((FOLDER.parent / "config" / "scene_graph.rviz").read_text())
    displays = layout["Visualization Manager"]["Displays"]
    shown = {each["Topic"]["Value"]: each["Class"] for each in displays if "Topic" in each}
    types = {f"world/{topic}": kind for topic, kind in WORLD_TOPICS.items()}
    types |= {f"scene_graph/{topic}": each.type_name for topic, each in GRAPH_OUTPUTS.items()}
    types["scene_graph/image"] = "sensor_msgs/msg/Image"
    assert "world/markers" in shown
    assert all(Path(types[topic]).name == Path(plugin).name for topic, plugin in shown.items())


def test_a_bag_is_played_into_the_first_camera_on_simulated_time(tmp_path):
    typed = given(bag=str(tmp_path), namespace="robot", cameras="a,b", image_topic="/left,/right")
    assert decisions.node(typed)["parameters"] == [{"use_sim_time": True}]
    assert decisions.replay(typed)[2:] == ["--realtime", "--attach", "robot", "--topic", "/left"]
    on_wall_time = given(bag=str(tmp_path), use_sim_time="false")
    assert decisions.node(on_wall_time)["parameters"] == [{"use_sim_time": False}]


def test_only_the_launch_of_a_bag_ends_with_its_node():
    typed = {"bag": "b"}, {"bag": "b", "respawn": "true"}, {"rviz": "true"}
    assert [decisions.ends_with_node(given(**each)) for each in typed] == [True, False, False]


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"params_file": "/no/such.yaml"}, "there is no /no/such.yaml"),
        ({"respawn": "maybe"}, "respawn must be true or false"),
        ({"moveit": "true"}, "such as target_frame:=map"),
        ({"cameras": "a,b", "image_topic": "one"}, "one topic for each"),
    ],
)
def test_a_bad_argument_is_named(typed, cause):
    with pytest.raises(ValueError, match=cause):
        decisions.node(given(**typed))


def test_each_preset_has_its_launch_file_and_yields_to_arguments():
    files = {file.name for file in FOLDER.glob("*.launch.py")} - {"bringup.launch.py"}
    assert files == {f"{name}.launch.py" for name in decisions.PRESETS}
    for file in files:
        assert (FOLDER / file).samefile(FOLDER / "bringup.launch.py")
        node = decisions.node(given(file, image_topic="/mine"))
        topics = dict(node["remappings"])
        assert topics.keys() == {"image", "depth", "camera_info"} and topics["image"] == "/mine"
        assert node["parameters"] == [{"use_sim_time": True} if "gazebo" in file else {}]
