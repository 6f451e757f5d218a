import pytest

from sgg_perception import Config
from sgg_perception.config.files import load_config, save_parameters
from sgg_perception.errors import ConfigError
from sgg_perception.io.bags.discovery import bag_files

ROS = "/**:\n  ros__parameters:\n    iterations: 7\n    use_sim_time: true\n"


def chained(length, link):
    """Anchors that each use the one before."""
    lines = (f"a{n + 1}: &a{n + 1} {link.format(n)}" for n in range(length))
    return "\n".join(["a0: &a0 {x: 1}", *lines])


@pytest.mark.parametrize(
    "content",
    [
        ROS.encode(),
        ROS.replace("\n", "\r\n").encode("utf-8-sig"),
        ROS.encode("utf-16"),
        b"iterations: 7",
        b"a:\n  ros__parameters: &shared {iterations: 7}\nsgg_node:\n  ros__parameters: *shared",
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
        ("method:\xa0full\niterations: 7", "line 2.*no-break space"),
        ("- iterations", "name: value"),
        ("iterations: 2024-13-01", "does not fit its type"),
        ("a: &a {b: *a}", r"line 1: \*a refers to itself"),
        pytest.param("a: " + "[" * 100_000, "more than 50 deep", id="deep"),
        pytest.param(chained(2000, "{{b: *a{0}}}"), "more than 50 deep", id="deep by aliases"),
        pytest.param(chained(40, "[*a{0}, *a{0}]"), "over 50,000 values", id="doubling"),
        pytest.param(chained(40, "{{<<: [*a{0}, *a{0}]}}"), "over 50,000 values", id="merging"),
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


def test_a_bags_metadata_gets_the_same_care(tmp_path):
    (tmp_path / "metadata.yaml").write_text("[" * 5000)
    (tmp_path / "a.mcap").touch()
    assert bag_files(tmp_path) == ([tmp_path / "a.mcap"], [])
