from pathlib import Path

import yaml
from rosbags.highlevel import AnyReader

from sgg_perception.io.bags import BagWriter, typestore
from sgg_perception.io.inputs import read_graphs
from sgg_perception.io.world_messages import object_from_message
from sgg_perception.world.world_file import read_world
from tests.offline.stand_in import sgg
from tests.offline.table_bag import FRAMES, run_on_table


def test_the_bag_ends_on_the_final_world_and_needs_no_workspace():
    run_on_table("--bag", "out", "--set", "world_file=room.world")
    with AnyReader([Path("out")]) as reader:  # knows only what the bag embeds, as Foxglove does
        messages = [
            (c.topic, reader.deserialize(raw, c.msgtype)) for c, _, raw in reader.messages()
        ]
    last = dict(messages)
    objects = read_world(Path("room.world")).state().objects
    assert tuple(map(object_from_message, last["/world"].objects)) == objects
    assert [m.kind for topic, m in messages if topic == "/world/events"] == ["appeared"] * 2
    assert (
        len(last["/world/detections_3d"].detections) == len(last["/world/facing_poses"].poses) == 2
    )
    assert "/world/collision_object" in last and "/tf" not in last
    assert all(marker.frame_locked for marker in last["/world/markers"].markers)
    assert len(list(read_graphs(Path("out")))) == FRAMES

    metadata = yaml.safe_load(Path("out/metadata.yaml").read_text())["rosbag2_bagfile_information"]
    topics = [each["topic_metadata"] for each in metadata["topics_with_message_count"]]
    assert [t["name"] for t in topics if "durability: 1" in t["offered_qos_profiles"]] == ["/world"]


def test_force_replaces_a_bag_with_a_world_but_not_one_of_transforms_alone():
    for _ in range(2):
        run_on_table("--bag", "out", "--force", "--set", "object_frames=true")
    with BagWriter(Path("poses")) as writer:
        writer.write("/tf", typestore().types["tf2_msgs/msg/TFMessage"]([]), 1)
    assert "did not write" in sgg("run", "photo.png", "--bag", "poses", "--force").output
