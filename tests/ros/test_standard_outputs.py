"""vision_msgs, tf, MoveIt and Nav2, over DDS and in the bag of `sgg run`."""

import os
from collections import defaultdict

import pytest
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader
from sgg_perception.srv import FindFacingPoses

from sgg_perception.integration.graph_outputs import GRAPH_OUTPUTS
from sgg_perception.integration.topics import WORLD_TOPICS
from sgg_perception.io.world_messages import facing_from_message, facing_to_message, vector_of
from sgg_perception.ros.message_types import TYPES
from tests.integration.move_group import MoveGroup, ends
from tests.offline.table_bag import FRAMES, MUG, run_on_table, write_table_bag
from tests.ros.support import PATCHES, call, image, listen, set_parameter

if missing := TYPES.why_missing(WORLD_TOPICS["collision_object"]):
    pytest.skip(missing, allow_module_level=True)


def test_the_node_and_the_bag_give_the_same_standard_outputs(sgg_node, tmp_path):
    bag = write_table_bag(tmp_path / "room.mcap")
    live = sgg_node(model=PATCHES, target_frame="map", sync_wait=2.0, gripper_link="hand")
    topics = {
        f"scene_graph/{t}": GRAPH_OUTPUTS[t].type_name for t in ("detections_2d", "detections_3d")
    }
    topics |= {f"world/{t}": WORLD_TOPICS[t] for t in ("detections_3d", "facing_poses")}
    heard = {topic: listen(live, topic, kind) for topic, kind in topics.items()}
    frames = listen(live, "/tf", WORLD_TOPICS["/tf"])
    live.play(bag)
    (mug,), (table,) = live.client.find_objects("cup"), live.client.find_objects("table")
    name = f"sgg_object_{mug.id}"

    written = run_into_bag(tmp_path)
    for topic in ("scene_graph/detections_2d", "scene_graph/detections_3d"):
        live.wait_until(lambda topic=topic: len(heard[topic]) == FRAMES, topic)
        assert heard[topic] == written[f"/{topic}"]
    boxes = written["/scene_graph/detections_3d"][-1].detections
    assert {vector_of(each.bbox.center.position) for each in boxes} == {
        mug.position,
        table.position,
    }
    for topic in ("world/detections_3d", "world/facing_poses"):
        last = written[f"/{topic}"][-1]
        live.wait_until(lambda t=topic, last=last: heard[t] and heard[t][-1] == last, topic)

    request = FindFacingPoses.Request(id=mug.id)
    best = call(live, FindFacingPoses, "world/facing_poses", request).poses[0]
    assert best in heard["world/facing_poses"][-1].poses
    assert facing_to_message(facing_from_message(best), TYPES) == best
    assert best.pose.header.frame_id == "map" and 0.55 < best.distance < 1.2

    def own_frames(messages):
        return {
            t.child_frame_id: t for m in messages for t in m.transforms if "sgg" in t.child_frame_id
        }

    assert own_frames(frames) == {}
    assert set_parameter(live, "object_frames", True).successful
    live.wait_until(lambda: own_frames(frames), "the frames")
    for frame in (own_frames(frames)[name], own_frames(written["/tf"])[name]):
        assert frame.header.frame_id == "map"
        assert vector_of(frame.transform.translation) == pytest.approx(MUG.centre, abs=0.03)

    replayed, moveit = MoveGroup(), MoveGroup()
    for message in written["/world/collision_object"]:
        replayed.hear(message)
    for topic in ("attached_collision_object", "collision_object"):  # It starts late.
        live.node.create_subscription(
            TYPES[WORLD_TOPICS[topic]], f"world/{topic}", lambda m: moveit.hear(m), 10
        )
    live.wait_until(lambda: len(moveit.world) == 2, "the collision objects")
    for scene in (moveit, replayed):
        assert ends(scene.world[f"sgg_object_{table.id}"]) == pytest.approx((0, 0.75), abs=0.02)
        assert ends(scene.world[name]) == pytest.approx((0.75, 0.87), abs=0.02)
    live.client.hold(mug.id)
    live.wait_until(lambda: name in moveit.attached, "the attachment")
    live.client.put_down(mug.id, (-0.4, 1.5, 0.75))
    live.wait_until(lambda: name in moveit.world and moveit.world[name].pose.position.x < -0.35)
    live.client.remove_object(mug.id)
    live.wait_until(lambda: name not in moveit.world, "the removal")


def run_into_bag(folder):
    """Its messages by topic, as rclpy reads them."""
    run_on_table("--bag", folder / "out", "--set", "object_frames=true", folder=folder)
    written = defaultdict(list)
    with Reader(folder / "out") as reader:
        for connection, _, data in reader.messages():
            written[connection.topic].append(deserialize_message(data, TYPES[connection.msgtype]))
    return written


def test_an_output_whose_package_is_missing_is_off_and_says_so(sgg_node, tmp_path, monkeypatch):
    for package in ("vision_msgs", "moveit_msgs"):
        (tmp_path / f"{package}.py").touch()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    live = sgg_node(model=PATCHES, target_frame="map", sync_wait=0.0)
    assert live.show(image(1)).nodes
    log = live.process.log
    assert (
        "scene_graph/detections_2d is off, as the ROS package vision_msgs is not installed" in log
    )
    assert "world/collision_object is off, as the ROS package moveit_msgs is not installed" in log
    assert "ERROR" not in log
