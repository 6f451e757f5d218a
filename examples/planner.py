#!/usr/bin/env python3
"""A planner that reports what comes into view, and keeps clear of what it cannot name.

Run it beside the node: python3 examples/planner.py
"""

import contextlib

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from sgg_perception.msg import SceneEvent

from sgg_perception.errors import SggError
from sgg_perception.planning import find_nodes
from sgg_perception.ros.client import SceneClient


class Planner(Node):
    def __init__(self, **options):
        super().__init__("planner", **options)
        self.scene = SceneClient(self)
        self.avoided = set()
        self.epoch = None
        self.create_subscription(SceneEvent, "scene_graph/events", self.on_event, 1000)
        self.catch_up()

    def catch_up(self):
        """Events are not repeated for a planner that starts late, so ask what is there already."""
        with contextlib.suppress(SggError):  # with no graph yet, nothing was missed
            graph = self.scene.query(wait=0).graph
            self.epoch = graph.epoch
            for node in find_nodes(graph, "unknown"):
                self.avoided.add(node.id)
                self.say(f"unknown #{node.id} is there already: I will keep clear of it")

    def on_event(self, event):
        if event.epoch != self.epoch:  # the node was reset or restarted: old ids mean nothing
            self.epoch = event.epoch
            self.avoided.clear()
        name = f"{event.subject_label} #{event.subject_id}"

        if event.kind == SceneEvent.APPEARED:
            place = self.place_of(event.subject_id)
            if event.subject_label == "unknown":
                self.avoided.add(event.subject_id)
                self.say(f"{name} appeared{place}: I will keep clear of it, and ask what it is")
            else:
                self.say(f"{name} appeared{place}")
        # GONE means that its place was seen empty. What is only LOST may still be there.
        elif event.kind == SceneEvent.GONE and event.subject_id in self.avoided:
            self.avoided.remove(event.subject_id)
            self.say(f"{name} is gone: the way is clear")

    def place_of(self, node_id):
        """What holds the object: as measured where there is depth, else as it looks."""
        for basis in ("metric", "image"):
            try:
                matches = self.scene.query(node_id, "on", basis=basis, wait=0).matches
            except SggError as error:  # "I am not seeing" is not "it is on nothing"
                if basis == "metric":  # as for a camera without depth
                    continue
                return f" (where, I cannot tell: {error})"
            if matches:
                return f" on {matches[0].object.label} #{matches[0].object.id}"
        return ""

    def say(self, text):
        print(f"planner: {text}", flush=True)


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(Planner())
