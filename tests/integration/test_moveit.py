from collections import deque
from dataclasses import replace
from math import sin

import pytest

from sgg_perception.integration.moveit import PlanningScene
from sgg_perception.io.bags import typestore
from tests.integration.move_group import MoveGroup, ends
from tests.integration.states import FLOOR, MUG, TABLE, TOP, state, thing

ROOM = TABLE, FLOOR, TOP
HELD = replace(MUG, status="held", on=None)
CROWD = [thing(n, "cup", (n, 0, 1), (0.1, 0.1, 0.1)) for n in range(1, 41)]


class Robot(MoveGroup):
    def __init__(self):
        super().__init__()
        self.scene, self.now = PlanningScene("map", typestore().types), 0.0

    def tick(self, *things, link="hand"):
        """The messages of a tenth of a second."""
        self.now += 0.1
        attachments = self.scene.follow(state(*things), link, ["finger"], self.now)
        return [*attachments, *self.scene.take(self.now)]

    def see(self, *things, ticks=2, **options):
        messages = [message for _ in range(ticks) for message in self.tick(*things, **options)]
        for message in messages:
            self.hear(message)
        return messages


@pytest.fixture
def robot():
    robot = Robot()
    robot.see(*ROOM, MUG)
    return robot


def test_objects_are_added_moved_and_removed_and_jitter_is_not_sent(robot):
    mug = robot.world["sgg_object_2"]
    assert (mug.type.key, mug.pose.position.x, mug.pose.orientation.z) == ("cup", 0.2, sin(0.25))
    assert list(mug.primitives[0].dimensions) == [0.12, 0.08, 0.1]
    assert robot.see(*ROOM, replace(MUG, position=(0.206, 0.1, 0.8))) == []
    assert len(robot.see(*ROOM, replace(MUG, position=(0.212, 0.1, 0.8)))) == 1
    assert robot.world["sgg_object_2"].pose.position.x == 0.212
    robot.see(*ROOM, ticks=70)
    assert list(robot.world) == ["sgg_object_1"] and not robot.needless_removals


def test_a_held_object_is_attached_clear_of_its_table_until_it_is_put_down(robot):
    robot.see(*ROOM, replace(MUG, position=(0.2, 0.1, 0.788)))
    robot.see(*ROOM, HELD, ticks=70)
    grasp = robot.attached["sgg_object_2"]
    assert (grasp.link_name, grasp.touch_links) == ("hand", ["finger"])
    assert 0 < ends(grasp.object)[0] - ends(robot.world["sgg_object_1"])[1] < 0.005
    assert list(robot.world) == ["sgg_object_1"]

    placed = replace(MUG, position=(-0.5, 0.1, 0.8))
    (release,) = robot.see(*ROOM, placed, ticks=1)  # The two topics keep no order between them.
    assert release.object.operation == release.object.REMOVE
    robot.see(*ROOM, placed, ticks=1)
    assert not robot.attached and robot.world["sgg_object_2"].pose.position.x == -0.5


def test_a_table_across_the_room_does_not_shave_a_held_object(robot):
    other = thing(3, "box", (3, 0, 0.38), (0.5, 0.5, 0.77))
    robot.see(*ROOM, MUG, other)
    robot.see(*ROOM, HELD, other)
    assert ends(robot.attached["sgg_object_2"].object)[0] == pytest.approx(0.752)


def test_an_object_that_is_put_back_is_told_again(robot):
    robot.see(*ROOM, HELD)
    assert len(robot.see(*ROOM, MUG)) == 2  # MoveIt leaves it wherever the gripper is.


def test_an_object_that_is_removed_from_the_gripper_leaves_nothing_behind(robot):
    robot.see(*ROOM, HELD)
    robot.see(*ROOM)
    assert not robot.attached and list(robot.world) == ["sgg_object_1"]


def test_without_a_link_a_held_object_is_only_removed(robot):
    robot.see(*ROOM, HELD, link="")
    assert not robot.attached and list(robot.world) == ["sgg_object_1"]


def test_a_new_listener_hears_of_everything(robot):
    robot.world.clear()
    robot.scene.start_over()
    robot.see(*ROOM, MUG)
    assert len(robot.world) == 2


def test_nothing_is_lost_to_a_queue_of_ten_even_while_moveit_plans():
    robot, queue = Robot(), deque(maxlen=10)
    robot.see(replace(MUG, id=99))  # Its removal is the first message to be lost.
    for tick in range(80):
        queue.extend(robot.tick(*CROWD))
        while queue and tick > 50:
            robot.hear(queue.popleft())
    assert len(robot.world) == len(CROWD)
    assert robot.see(*CROWD, ticks=70) == []


def test_an_object_in_the_gripper_is_not_repeated_into_the_scene():
    robot = Robot()
    robot.see(MUG, *CROWD[2:], ticks=10)
    robot.see(HELD, *CROWD[2:], ticks=70)
    assert "sgg_object_2" in robot.attached and not robot.needless_removals
