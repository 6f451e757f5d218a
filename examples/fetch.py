#!/usr/bin/env python3
"""A py_trees behaviour tree that fetches a named object.

Run it beside a node that has depth and a target_frame: python3 examples/fetch.py mug
It has no robot, so it only says what it would do. Give `fetch_tree` yours, and it moves.
"""

import sys
import time
from concurrent.futures import Future
from math import dist

import rclpy
from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.composites import Selector, Sequence
from py_trees.decorators import Retry
from py_trees.display import unicode_tree
from rclpy.utilities import remove_ros_args

from sgg_perception.errors import SggError
from sgg_perception.ros.client import SceneClient

ATTEMPTS = 3
TICK = 0.1
STILL = 0.1
"""Metres that the object may seem to move while the robot drives to it."""


class PretendRobot:
    """What the tree needs of a robot. Each motion gives a future, whose result is its success."""

    is_real = False

    def look_around(self):
        return self._pretend("look around")

    def drive_to(self, pose):
        x, y, _ = pose.position
        return self._pretend(f"drive to ({x:.2f}, {y:.2f}) in {pose.frame}, yaw {pose.yaw:.2f}")

    def grasp(self, points):
        return self._pretend(f"grasp an object of {len(points)} points")

    def bring_back(self):
        return self._pretend("lift it and come back")

    def _pretend(self, action):
        print(f"fetch: I would {action}", flush=True)
        done = Future()
        done.set_result(True)
        return done


class Errand:
    """The steps, and what they share. A step that raises `SggError` fails, with that reason."""

    def __init__(self, scene, robot, name):
        self.scene, self.robot, self.name = scene, robot, name
        self.target = self.pose = None

    def choose(self):
        """The nearest object of that name that has nothing on it, and can be reached."""
        found = self.scene.find_objects(self.name)
        for each in found:
            is_free = each.status == "present" and not self.scene.find_objects(on=each.id)
            if is_free and (poses := self.scene.facing_poses(each.id)):
                self.target, self.pose = each, poses[0]
                return
        raise SggError(
            f"no {self.name} is free and in reach" if found else f"no {self.name} is known"
        )

    def drive(self):
        return self.robot.drive_to(self.pose)

    def check(self):
        """Someone may have taken or moved it while the robot drove."""
        now = self.scene.get_object(self.target.id)
        if now.status != "present" or dist(now.position, self.target.position) > STILL:
            raise SggError(f"#{now.id} has left its place")

    def grasp(self):
        return self.robot.grasp(self.scene.object_points(self.target.id))

    def hold(self):
        """This comes before the lift, as it attaches the object to the gripper in MoveIt."""
        if self.robot.is_real:  # The world must not learn of a grasp that was only pretended.
            self.scene.hold(self.target.id)


class Step(Behaviour):
    """Calls a function once. If that gives a future, the step runs until the future is done."""

    def __init__(self, name, start):
        super().__init__(name)
        self.start, self.motion = start, None

    def update(self):
        if self.status != Status.RUNNING:
            self.feedback_message = ""
            try:
                self.motion = self.start()
            except SggError as error:
                self.feedback_message = str(error)
                return Status.FAILURE
        if self.motion and not self.motion.done():
            return Status.RUNNING
        return Status.SUCCESS if not self.motion or self.motion.result() else Status.FAILURE

    def terminate(self, new_status):
        if self.motion and not self.motion.done():  # A branch of higher priority has taken over.
            self.motion.cancel()


def fetch_tree(scene, robot, name):
    errand = Errand(scene, robot, name)
    search = [Step("Look around", robot.look_around), Step("Choose again", errand.choose)]
    find = [Step("Choose one", errand.choose), Sequence("Search", memory=True, children=search)]
    pick_up = [
        Selector("Find it", memory=True, children=find),
        Step("Drive to it", errand.drive),
        Step("Is it still there?", errand.check),
        Step("Grasp it", errand.grasp),
    ]
    steps = [
        Retry("Keep trying", Sequence("Pick it up", memory=True, children=pick_up), ATTEMPTS),
        Step("Tell the world", errand.hold),
        Step("Bring it back", robot.bring_back),
    ]
    return Sequence(f"Fetch the {name}", memory=True, children=steps)


def run(tree):
    """Ticks the tree until it ends, prints it, and says whether it succeeded."""
    tree.tick_once()
    while tree.status == Status.RUNNING:
        time.sleep(TICK)
        tree.tick_once()
    print(unicode_tree(tree, show_status=True))
    return tree.status == Status.SUCCESS


if __name__ == "__main__":
    rclpy.init()
    wanted = " ".join(remove_ros_args()[1:]) or sys.exit("usage: fetch.py NAME")
    client = SceneClient(rclpy.create_node("fetch"))
    sys.exit(0 if run(fetch_tree(client, PretendRobot(), wanted)) else 1)
