import pytest

from sgg_perception import Config
from sgg_perception.config.files import load_config, save_parameters
from sgg_perception.errors import ConfigError

ROS = "/**:\n  ros__parameters:\n    iterations: 7\n    use_sim_time: true\n"


@pytest.mark.parametrize(
    "content",
    [
        ROS.encode(),
        ROS.replace("\n", "\r\n").encode("utf-8-sig"),
        ROS.encode("utf-16"),
        b"iterations: 7",
        b"parameters_version: 1\niterations: '7'",
        b"robot:\n  sgg_node:\n    ros__parameters: {iterations: 7}\n"
        b"nav:\n  ros__parameters: {x: 1}",
        b"sgg_node:\n  ros__parameters: {iterations: 7}\n",
    ],
)
def test_files_as_people_save_them(content, tmp_path):
    (tmp_path / "p.yaml").write_bytes(content)
    assert load_config(tmp_path / "p.yaml") == Config(iterations=7)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("itterations: 7", "nearest is 'iterations'"),
        ("iterations: -1", "iterations cannot be -1"),
        ("known_threshold: 0,5", "'0,5'"),
        ("iterations: 7\niterations: 8", "line 2"),
        ("/**:\n\tros__parameters:", "line 2"),
        ("/**:\n  iterations: 7", "ros__parameters"),
        ("other:\n  ros__parameters: {iterations: 7}", "neither"),
        ("parameters_version: 2", "parameters_version"),
        ("- iterations", "name: value"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(content, cause, tmp_path):
    (tmp_path / "p.yaml").write_text(content)
    with pytest.raises(ConfigError, match=f"p.yaml: .*{cause}"):
        load_config(tmp_path / "p.yaml")


def test_assignments_override_a_saved_file(tmp_path):
    save_parameters(tmp_path / "p.yaml", {"iterations": 7, "method": "simple", "classes": ["cup"]})
    config = load_config(
        tmp_path / "p.yaml", ["iterations:=9", "ignore_classes=[dining table, tv]"]
    )
    assert config == Config(
        iterations=9, method="simple", classes=["cup"], ignore_classes=["dining table", "tv"]
    )
