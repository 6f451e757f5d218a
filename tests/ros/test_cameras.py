"""Faulty cameras through a real node, which must make of them what a bag's reader does."""

from dataclasses import replace

import numpy as np
import pytest

from sgg_perception.ros.harness import Harness
from sgg_perception.ros.process import NodeProcess
from tests.io.recordings import STORE
from tests.ros.support import OK, WARN, image, picture, wait_for_status
from tests.sensors.faults import mixed
from tests.sensors.table_scene import MUG, table_recording

SETTINGS = {"model": "stand_ins.Patches", "target_frame": "map", "sync_wait": 5.0}


def assert_right(graphs):
    found = [next(n.position for n in graph.nodes if n.label == "cup") for graph in graphs]
    assert len(found) == 3 and None not in found
    np.testing.assert_allclose(found, [MUG.centre] * 3, atol=0.02)


def scene(*faults):
    """The stand-in takes anything bright for an object."""
    recording = table_recording()
    takes = [
        replace(t, rgb=np.where(t.rgb[..., 1:2] < 50, t.rgb, t.rgb * 0.8).astype("u1"))
        for t in recording.takes
    ]
    return mixed(replace(recording, takes=tuple(takes)), faults)


@pytest.mark.parametrize(
    "faults",
    [
        ("upside down", "rectified topic", "RVL depth", "body frame", "no stamps at all"),
        ("separate depth camera", "float millimetres", "H.265"),
        ("cloud along x", "namespace"),
        ("raw colour with rectified depth",),
    ],
    ids=["Gazebo", "unregistered", "cloud", "lens"],
)
def test_a_replay_gives_the_right_positions(faults, sgg_node, tmp_path):
    assert_right(sgg_node(**SETTINGS).play(scene(*faults).write(tmp_path / "a.mcap")))


def test_a_robot_in_a_namespace_with_video_a_raw_depth_camera_and_no_stamps():
    recording = scene("separate depth camera", "H.264", "no stamps at all", "namespace")
    topics = {
        "image": recording.image_topic,
        "depth": recording.depth_topic,
        "camera_info": "/camera/color/camera_info",
    }
    rules = [word for name, topic in topics.items() for word in ("-r", f"{name}:=robot1{topic}")]
    with NodeProcess(SETTINGS, rules) as process, Harness(process) as live:
        live.wait_until_active()
        entries = recording.entries()
        publishers = {t: live.publisher(t[1:], m.__msgtype__) for t, _, m in entries}

        def send(topic, message):
            publishers[topic].publish(bytes(STORE.serialize_cdr(message, message.__msgtype__)))

        def play(take):
            moment = [(topic, m) for topic, ms, m in entries if 0 <= ms - take.ms < 50]
            # The pose is sent again afterwards, as a robot's would be.
            for topic, message in moment:
                send(topic, message)
            while not live.graphs:
                live.spin(0.02)
                send("/robot1/tf", dict(moment)["/robot1/tf"])
            return live.graphs.popleft()

        # While topics are being discovered, or if a busy computer delays a depth image, a frame
        # rightly has no position.
        for _ in range(5):
            graphs = list(map(play, recording.takes))
            if all(node.position for graph in graphs for node in graph.nodes):
                break
        assert_right(graphs)
        assert wait_for_status(live, "times of arrival").level == WARN


def test_a_blind_camera_is_a_warning_until_it_sees_again(live):
    for stamp, rgb, cause in [
        (50, 0 * picture(), "the picture is black"),
        (51, picture(), "publishing graphs"),
        (51, picture(), "repeats one frame"),
    ]:
        live.show(image(stamp, rgb))
        assert wait_for_status(live, cause).level == (OK if "graphs" in cause else WARN)
