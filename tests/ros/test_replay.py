"""Bags played into a live node, against the offline run of the same bags."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from sgg_perception.errors import InputError, SggError
from sgg_perception.ros import process
from tests.ros.bags import CUP_AT, tenths, write_bag
from tests.ros.support import EVERYTHING, PATCHES, SECOND, labels, listen, picture

SGG = [sys.executable, "-c", "from sgg_perception.cli import main; main()"]


def sgg(*arguments):
    done = subprocess.run([*SGG, *map(str, arguments)], capture_output=True, text=True)
    return done, [json.loads(line) for line in done.stdout.splitlines()]


def assert_same(live, offline):
    """But for the epoch, and for messages' 32-bit floats."""
    if isinstance(live, dict):
        assert live.keys() == offline.keys()
        live, offline = ([part[k] for k in live if k != "epoch"] for part in (live, offline))
    if isinstance(live, list):
        for pair in zip(live, offline, strict=True):
            assert_same(*pair)
    else:
        assert live == (pytest.approx(offline, abs=2e-4) if isinstance(live, float) else offline)


def test_lockstep_gives_the_offline_graphs_with_depth_and_transforms(tmp_path):
    bag = write_bag(tmp_path / "bag", tenths(6), rgbd=True)
    settings = [f"--set=model={PATCHES}", "--set=target_frame=map", "--set=sync_wait=0.5"]
    done, live = sgg("replay", bag, "--jsonl", "-", *settings)
    assert done.returncode == 0 and "6 graphs, 0 skipped" in done.stderr, done.stderr
    offline = sgg("run", bag, "--jsonl", "-", *settings)[1]
    # The message does not carry the model's classes.
    assert_same(live, [{k: v for k, v in graph.items() if k != "classes"} for graph in offline])

    # The cup stands still only if each image gets the transform at its own stamp.
    cups = [node for graph in live for node in graph["nodes"] if node["label"] == "cup"]
    assert len(cups) == 6 and len({cup["id"] for cup in cups}) == 1
    for cup in cups:
        assert cup["position"] == pytest.approx(np.add(CUP_AT, (0, 0.5, 0)), abs=0.03)


def test_a_looping_bag_has_positions_on_both_sides_of_the_jump(tmp_path):
    bag = write_bag(tmp_path / "bag", [10, 10.1, 8, 8.1], rgbd=True)
    settings = [f"--set=model={PATCHES}", "--set=target_frame=map", "--set=sync_wait=0.5"]
    done, live = sgg("replay", bag, "--jsonl", "-", *settings)
    assert len(live) == 4, done.stderr
    assert live[1]["epoch"] != live[2]["epoch"]
    assert all(any(node["position"] for node in graph["nodes"]) for graph in live)


def test_a_replay_repeats_exactly(live, tmp_path):
    bag = write_bag(tmp_path / "bag", tenths(5))
    first, second = live.play(bag), live.play(bag)
    assert [graph.stamp_ns for graph in first] == [round(s * SECOND) for s in tenths(5)]
    assert all(labels(graph) == EVERYTHING for graph in first)
    assert [(g.nodes, g.edges, g.events) for g in first] == [
        (g.nodes, g.edges, g.events) for g in second
    ]


def test_a_failed_frame_is_reported_with_its_place(live, tmp_path):
    with pytest.raises(InputError, match=r"bag at 0\.20 s: .*a passing fault"):
        live.play(write_bag(tmp_path / "bag", tenths(4), bad=[2]))


def test_real_time_replay_accounts_for_every_frame(tmp_path):
    bag = write_bag(tmp_path / "bag", tenths(8))
    done, live = sgg(
        "replay", bag, "--realtime", "--jsonl=-", f"--set=model={PATCHES}", "--set=max_rate=2"
    )
    assert done.returncode == 0, done.stderr
    assert len(live) < 8 and live[-1]["stamp_ns"] == 10_700_000_000
    assert f"8 frames: {len(live)} graphs, {8 - len(live)} skipped" in done.stderr
    assert "Image to graph: median" in done.stderr


def test_replay_overwrites_nothing_unasked(tmp_path):
    (kept := tmp_path / "graphs.jsonl").write_text("precious")
    done, _ = sgg("replay", write_bag(tmp_path / "bag", tenths(1)), "--jsonl", kept)
    assert done.returncode == 1 and "--force" in done.stderr
    assert kept.read_text() == "precious"


def test_depth_gives_positions_and_markers_and_its_absence_is_named(live, tmp_path):
    markers = listen(live, "scene_graph/markers", "visualization_msgs/msg/MarkerArray")
    graph = live.play(write_bag(tmp_path / "rgbd", tenths(1), rgbd=True))[0]
    (cup,) = (node for node in graph.nodes if node.label == "cup")
    assert (cup.position, cup.position_frame) == (pytest.approx(CUP_AT, abs=0.03), "camera")
    live.wait_until(lambda: markers)
    assert cup.position[0] in [marker.pose.position.x for marker in markers[0].markers]

    live.client.reset()
    graph = live.show(picture(), 20 * SECOND)
    assert labels(graph) == EVERYTHING and not any(node.position for node in graph.nodes)
    live.wait_until(lambda: "sync_tolerance" in live.statuses["camera"].message)


def test_a_private_replay_works_whatever_the_robots_middleware_is(tmp_path, monkeypatch):
    (tmp_path / "deaf.xml").write_text("<profiles")
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_zenoh_cpp")
    monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", str(tmp_path / "deaf.xml"))
    bag = write_bag(tmp_path / "bag", tenths(2))
    done, graphs = sgg("replay", bag, "--jsonl", "-", f"--set=model={PATCHES}")
    assert (done.returncode, len(graphs)) == (0, 2) and "XML" not in done.stderr, done.stderr


@pytest.mark.parametrize("distro", ["humble", "kilted"])
def test_no_setting_of_the_robots_leads_a_private_replay_off_loopback(monkeypatch, distro):
    ways_out = ["ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "FASTDDS_DEFAULT_PROFILES_FILE"]
    robot = {"ROS_DISTRO": distro, "ROS_LOCALHOST_ONLY": "0", **dict.fromkeys(ways_out, "set")}
    monkeypatch.setattr(os, "environ", os.environ | robot)  # a copy, which ROS never reads
    process.stay_on_this_machine()
    assert not set(ways_out) & set(os.environ)
    assert os.environ.get("ROS_LOCALHOST_ONLY") == ("1" if distro == "humble" else None)
    monkeypatch.setattr(process, "get_resources", lambda _: {"rmw_zenoh_cpp": ""})
    with pytest.raises(SggError, match=f"apt install ros-{distro}-rmw-fastrtps-cpp"):
        process.stay_on_this_machine()


def test_lockstep_is_refused_where_delivery_is_not_acknowledged(live, tmp_path, monkeypatch):
    identifier = "sgg_perception.ros.replay.get_rmw_implementation_identifier"
    monkeypatch.setattr(identifier, lambda: "rmw_zenoh_cpp")
    with pytest.raises(SggError, match=r"rmw_zenoh_cpp does not tell: use --realtime"):
        live.play(write_bag(tmp_path / "bag", tenths(1)))
