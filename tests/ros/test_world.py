"""The world's topics and services, on a running node."""

import pytest
from rclpy.qos import DurabilityPolicy, QoSProfile

from examples.tidy_up import tidy_up
from sgg_perception.errors import SggError
from sgg_perception.io.world_messages import object_from_message
from sgg_perception.ros.message_types import TYPES
from sgg_perception.world.world_file import read_world
from tests.geometry.rendering import FLOOR, TABLE_HEIGHT, WALL, Thing, standing
from tests.ros.support import PATCHES, change_state, listen
from tests.sensors.faults import rendered

TABLE = Thing("", (0, 1.5, TABLE_HEIGHT - 0.02), (1.4, 0.8, 0.04), (0, 255, 0))
MUG = standing("cup", 0.1, 1.5, colour=(255, 0, 0))
DIM_WALL = Thing("", WALL.centre, WALL.size, (120, 120, 120))


class Arm:
    def pick(self, points):
        self.points = points

    def place(self, position):
        self.position = position


def test_a_planner_tidies_up_a_world_that_outlasts_the_node(sgg_node, tmp_path):
    path, bag = tmp_path / "room.world", tmp_path / "room.mcap"
    eyes = [(0.01 * step, 0.2, 1.4) for step in range(8)]
    rendered([FLOOR, DIM_WALL, TABLE, MUG], eyes, period_ms=200, width=160).write(bag)
    live = sgg_node(model=PATCHES, target_frame="map", world_file=str(path), sync_wait=2.0)
    events = listen(live, "world/events", "sgg_perception/msg/WorldEvent")
    markers = listen(live, "world/markers", "visualization_msgs/msg/MarkerArray")
    graph, scene = live.play(bag)[-1], live.client

    (mug,), (table,) = scene.find_objects("mug", colour="red"), scene.find_objects("table")
    assert mug.on == table.id and mug.position == pytest.approx(MUG.centre, abs=0.03)
    (node,) = (node for node in graph.nodes if node.label == "cup")
    assert scene.object_of(node.id, graph.epoch) == scene.get_object(mug.id) == mug
    assert scene.object_picture(mug.id).startswith(b"\xff\xd8")
    assert scene.find_objects(part_of=table.id) == []
    for call, cause in [
        (lambda: scene.find_objects("cupp"), "the nearest is 'cup'"),
        (lambda: scene.object_of(node.id, graph.epoch + 1), "is over"),
        (lambda: scene.hold(99), "no object 99"),
        (lambda: scene.hold(-1), "a whole number"),
    ]:
        with pytest.raises(SggError, match=cause):
            call()

    arm = Arm()
    assert tidy_up(scene, arm) == {mug.id: arm.position} and len(arm.points) > 20
    assert arm.position[0] < -0.4
    placed = scene.rename_object(mug.id, "tea")
    assert placed.on == table.id and placed.position[:2] == pytest.approx(
        arm.position[:2], abs=0.01
    )
    live.wait_until(lambda: len(events) == 5, "the events")
    assert [each.kind for each in events] == ["appeared"] * 2 + ["held", "put_down", "renamed"]
    live.wait_until(lambda: any(f"tea #{mug.id}" == m.text for a in markers for m in a.markers))

    assert change_state(live, "deactivate") and change_state(live, "cleanup")
    assert read_world(path).get(mug.id) == placed
    assert change_state(live, "configure")
    late, latched = [], QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    live.node.create_subscription(TYPES["sgg_perception/msg/World"], "world", late.append, latched)
    live.wait_until(lambda: late, "the world")
    assert placed in map(object_from_message, late[0].objects)
    assert table.id in {surface.object_id for surface in late[0].surfaces}
    scene.remove_object(mug.id)
    assert scene.find_objects("tea") == []
