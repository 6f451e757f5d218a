import pytest

from sgg_perception.config import Config
from sgg_perception.integration.topics import WORLD_TOPICS
from sgg_perception.integration.world_outputs import WorldOutputs
from sgg_perception.io.bags import typestore
from tests.world.test_facing import TABLE, mug, world_of

SETTINGS = Config(object_frames=True, gripper_link="hand")


class Listener:
    def __init__(self, *boxes):
        self.world = world_of(*boxes or (mug(0, 0), TABLE))
        self.outputs = WorldOutputs(self.world, typestore().types)

    def at(self, seconds, *topics, settings=SETTINGS):
        listeners = {topic: topics.count(topic) for topic in WORLD_TOPICS}
        due = self.outputs.due(seconds, round(seconds * 1e9), listeners, settings)
        return [topic for topic, _ in due if topic != "events"]


def test_nothing_is_computed_while_nobody_listens(monkeypatch):
    listener = Listener()
    for name in ("state", "find", "facing_poses"):
        monkeypatch.setattr(listener.world, name, lambda *_, **__: pytest.fail("computed"))
    listener.world.rename(1, "tea")
    assert listener.at(1) == []


@pytest.mark.parametrize("topic", ["", "markers", "detections_3d", "facing_poses"])
def test_news_and_new_listeners_are_served_at_once_and_refinements_once_a_second(topic):
    listener = Listener()
    assert (listener.at(1, topic), listener.at(3, topic)) == ([topic], [])
    assert listener.at(3.1, topic, topic) == [topic]
    listener.world.rename(1, "tea")
    assert listener.at(3.3, topic) == [topic]
    listener.world.contents.touch("object", 1)
    assert (listener.at(3.5, topic), listener.at(4.4, topic)) == ([], [topic])


def test_a_large_world_rests_but_a_grasp_does_not_wait():
    listener = Listener(*(mug(n, 0) for n in range(500)))
    topics = "markers", "collision_object", "attached_collision_object"
    assert listener.at(1, *topics) == ["collision_object"] * 5 + ["markers"]
    listener.world.hold(1)
    assert listener.at(1.01, *topics) == ["attached_collision_object"]
    assert "markers" in listener.at(2.1, *topics)


def test_a_held_object_is_removed_where_nobody_would_attach_it():
    listener = Listener()
    listener.at(1, "collision_object")
    listener.world.hold(1)
    assert listener.at(2, "collision_object") == ["collision_object"]


def test_a_held_object_has_no_facing_pose_and_costs_the_others_none():
    listener = Listener()
    listener.world.hold(1)
    message = dict(listener.outputs.due(1, 1, {"facing_poses": 1}, SETTINGS))["facing_poses"]
    assert [pose.object_id for pose in message.poses] == [2]


def test_frames_come_only_on_request_and_never_twice_with_one_stamp():
    listener = Listener()
    assert listener.at(1, "/tf", settings=Config()) == []
    assert [listener.at(seconds, "/tf") for seconds in (2, 2, 2.1)] == [["/tf"], [], ["/tf"]]
