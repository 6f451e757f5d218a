"""A behaviour tree, the compact view, PDDL and the tools, on a running node."""

import json
from concurrent.futures import Future
from math import atan2

import pytest

from sgg_perception.planning import describe, to_problem
from sgg_perception.ros.testing import LiveNode
from tests.geometry.rendering import FLOOR
from tests.ros.support import PATCHES
from tests.ros.test_world import DIM_WALL, MUG, TABLE
from tests.sensors.faults import rendered

Status = pytest.importorskip("py_trees.common").Status
from examples.fetch import PretendRobot, fetch_tree, run  # noqa: E402


class Robot:
    """Each motion lasts until the test ends it."""

    is_real = True

    def __init__(self):
        self.asked = []

    def __getattr__(self, action):
        def start(*arguments):
            self.asked.append((action, *arguments))
            self.motion = Future()
            return self.motion

        return start

    def finish(self, tree, success=True):
        """Ends the motion, and gives the next one's name."""
        self.motion.set_result(success)
        for _ in range(2):  # A retry begins at the tick after the failure.
            if tree.status == Status.RUNNING:
                tree.tick_once()
        return self.asked[-1][0]


@pytest.fixture(scope="module")
def room(stand_ins, tmp_path_factory):
    bag = tmp_path_factory.mktemp("room") / "room.mcap"
    eyes = [(0.01 * step, 0.2, 1.4) for step in range(8)]
    rendered([FLOOR, DIM_WALL, TABLE, MUG], eyes, period_ms=200, width=160).write(bag)
    with LiveNode({"model": PATCHES, "target_frame": "map", "sync_wait": 2.0}) as live:
        live.wait_until_active()
        live.play(bag)
        yield live.client


@pytest.fixture
def mug(room):
    """It is put back at its place after the test."""
    (found,) = room.find_objects("mug")
    yield found
    room.hold(found.id)
    room.put_down(found.id, (*found.position[:2], found.position[2] - found.size[2] / 2))


def test_the_tree_fetches_a_mug_though_the_first_grasp_fails(room, mug):
    robot = Robot()
    tree = fetch_tree(room, robot, "mug")
    tree.tick_once()
    ((_, pose),) = robot.asked
    x, y, _ = pose.position
    assert not (abs(x) < 0.7 and 1.1 < y < 1.9), "the robot stands in the table"
    assert pose.yaw == pytest.approx(atan2(MUG.centre[1] - y, MUG.centre[0] - x), abs=0.1)

    assert robot.finish(tree) == "grasp" and len(robot.asked[-1][1]) > 20
    assert robot.finish(tree, success=False) == "drive_to"
    assert robot.finish(tree) == "grasp" and room.get_object(mug.id).status == "present"
    assert robot.finish(tree) == "bring_back"
    assert f"(holding cup_{mug.id})" in to_problem(room.world_state()).facts
    robot.finish(tree)
    assert tree.status == Status.SUCCESS


def test_a_mug_that_is_moved_meanwhile_is_followed(room, mug):
    robot = Robot()
    tree = fetch_tree(room, robot, "mug")
    tree.tick_once()
    room.hold(mug.id)
    room.put_down(mug.id, (-0.5, 1.3, 0.75))
    assert robot.finish(tree) == "drive_to" and robot.asked[0] != robot.asked[1]
    tree.stop(Status.INVALID)
    assert robot.motion.cancelled()


def test_a_pretended_fetch_changes_nothing_and_a_failure_says_why(room, mug, capsys):
    assert run(fetch_tree(room, PretendRobot(), "mug"))
    assert room.get_object(mug.id).status == "present"
    assert not run(fetch_tree(room, PretendRobot(), "unknown"))
    said = capsys.readouterr().out
    assert said.count("look around") == 3 and "no unknown is known" in said


def test_the_client_gives_the_compact_view_and_the_tools(room, mug):
    assert f"\n  red cup #{mug.id} " in describe(room.world_state())
    assert room.object_picture(mug.id).startswith(b"\xff\xd8")
    assert room.find_objects(part_of=mug.id) == []
    tools = room.tools()
    assert tools.describe_world() == {"description": describe(room.world_state())}
    assert tools.get_object(id=mug.on)["carries"] == [mug.id]
    assert tools.find_free_places(length=0.1, width=0.1, on=mug.on)["places"]
    assert tools.find_facing_poses(id=mug.id)["poses"]
    assert (
        "the nearest is 'cup'" in json.loads(tools.call("find_objects", {"label": "cupp"}))["error"]
    )
