"""The launch files under the real `ros2 launch`, wherever that is installed."""

import os
import signal
import subprocess
from contextlib import contextmanager
from uuid import uuid4

import pytest

from sgg_perception.config import Config
from sgg_perception.integration.topics import ATTACHED_OBJECT, COLLISION_OBJECT
from sgg_perception.ros.harness import Harness
from sgg_perception.ros.message_types import TYPES
from sgg_perception.ros.replay import replay
from tests.offline.table_bag import write_table_bag
from tests.ros.bags import tenths, write_bag
from tests.ros.support import EVERYTHING, IMAGE, PATCHES, image, labels, listen

pytest.importorskip("launch_ros", reason="the ROS wheels have no launch_ros")
LAUNCH = ["ros2", "launch", "sgg_perception"]


@contextmanager
def launched(file, *arguments):
    namespace = f"/launch_{uuid4().hex[:8]}"
    command = [*LAUNCH, file, f"namespace:={namespace}", f"model:={PATCHES}", *arguments]
    with subprocess.Popen(command, start_new_session=True) as process, Harness(namespace) as live:
        try:
            live.wait_until_active()
            yield live
        finally:
            os.killpg(process.pid, signal.SIGINT)  # as Ctrl-C does
    assert process.returncode == 0


def test_arguments_win_over_the_file_and_the_file_over_the_defaults(tmp_path):
    params = tmp_path / "params.yaml"
    params.write_text(
        "/**:\n  ros__parameters:\n    ignore_classes: [cup]\n    unknown_threshold: 0.1\n"
    )
    arguments = ["image_topic:=eye/image_raw", f"params_file:={params}", "unknown_threshold:=1"]
    with launched("bringup.launch.py", *arguments) as live:
        assert live.camera["image topic"] == f"{live.namespace}/eye/image_raw"
        assert labels(live.show(image(1, jpeg=True))) == {"dining table"}


def test_each_camera_gets_its_topic():
    with launched("bringup.launch.py", "cameras:=front,rear", "image_topic:=one,two") as live:
        heard = listen(live, "rear/scene_graph", "sgg_perception/msg/SceneGraph")
        live.send("two", IMAGE, image(2))
        live.wait_until(lambda: heard)
        assert {node.label for node in heard[0].nodes} == EVERYTHING


def test_a_bag_is_played_on_simulated_time(tmp_path):
    bag = write_bag(tmp_path / "bag", tenths(5))
    with launched("bringup.launch.py", f"bag:={bag}", "scene_graph_topic:=seen") as live:
        live.wait_until(lambda: live.graphs and live.graphs[-1].stamp_ns == 10_400_000_000)
        answer = live.client.query("cup", "on", "dining table")
        assert len(answer.matches) == 1 and abs(answer.age) < 60


def test_the_world_of_a_bag_reaches_moveit(tmp_path):
    if missing := TYPES.why_missing(COLLISION_OBJECT):
        pytest.skip(missing)
    bag = write_table_bag(tmp_path / "room.mcap")
    options = "target_frame:=map", "moveit:=true", "gripper_link:=hand", "touch_links:=left,right"
    with launched("bringup.launch.py", "sync_wait:=2", *options) as live:
        attached = listen(live, "attached_collision_object", ATTACHED_OBJECT)
        added = listen(live, "collision_object", COLLISION_OBJECT)
        assert all(reply.graph for reply in replay(live, bag, Config(sync_wait=2)))
        live.wait_until(lambda: {each.type.key for each in added} >= {"cup", "dining table"})
        live.client.hold(live.client.find_objects("cup")[0].id)
        live.wait_until(lambda: attached)
        assert (attached[0].link_name, attached[0].touch_links) == ("hand", ["left", "right"])


@pytest.mark.parametrize(
    ("preset", "prefix", "topics"),
    [
        ("realsense", "/camera/camera", "color/image_raw aligned_depth_to_color/image_raw"),
        ("gazebo", "/rgbd_camera", "image depth_image camera_info"),
    ],
)
def test_a_preset_reads_its_drivers_topics(preset, prefix, topics):
    with launched(f"{preset}.launch.py") as live:
        heard = live.node.get_subscriber_names_and_types_by_node("sgg_node", live.namespace)
        assert {f"{prefix}/{topic}" for topic in topics.split()} <= {name for name, _ in heard}


def test_a_missing_parameter_file_is_an_error():
    command = [*LAUNCH, "bringup.launch.py", "params_file:=/no/such.yaml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode != 0 and "there is no /no/such.yaml" in done.stdout + done.stderr


def test_the_launch_of_a_bag_ends_when_its_node_cannot_start(tmp_path):
    bag = write_bag(tmp_path / "bag", tenths(1))
    done = subprocess.run(
        [*LAUNCH, "bringup.launch.py", f"bag:={bag}", "quality:=quick"],
        capture_output=True,
        text=True,
    )
    assert "quality cannot be 'quick'" in done.stdout and "waited" not in done.stdout
