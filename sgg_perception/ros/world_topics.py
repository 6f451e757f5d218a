"""The world's topics: its latest state, its events and its markers."""

from __future__ import annotations

import time

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from sgg_perception.io.world_messages import world_event_to_message, world_to_message
from sgg_perception.ros.explain import describe_in_full
from sgg_perception.ros.message_types import TYPES
from sgg_perception.viz.markers import world_to_markers
from sgg_perception.world.contents import MAX_HISTORY
from sgg_perception.world.model import World

_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_PERIOD = 1.0
_IDLE_TO_BUSY = 20
"""A large world is published more seldom, so that publishing takes only a share of a core."""


class WorldTopics:
    def __init__(self, node: Node, topic: str, world: World) -> None:
        self._node, self._world = node, world
        self._states = node.create_publisher(TYPES["sgg_perception/msg/World"], "world", _LATCHED)
        self._events = node.create_publisher(
            TYPES["sgg_perception/msg/WorldEvent"], f"{topic}/events", MAX_HISTORY
        )
        self._markers = node.create_publisher(
            TYPES["visualization_msgs/msg/MarkerArray"], f"{topic}/markers", 1
        )
        self._last_event = world.contents.last_event
        self._shown: tuple[int, int] | None = None
        """The revision that was last published, and the listeners that its markers had."""
        self._published_at = self._rested_at = 0.0

    def publish(self) -> None:
        """Call this often. A change with an event goes out at once, and others once a second."""
        try:
            self._publish()
        except Exception as error:  # It must not stop the node, and the cameras' graphs with it.
            self._node.get_logger().error(describe_in_full(error), throttle_duration_sec=60)

    def destroy(self) -> None:
        for publisher in (self._states, self._events, self._markers):
            self._node.destroy_publisher(publisher)

    def _publish(self) -> None:
        world, now = self._world, time.monotonic()
        events = world.events(self._last_event)
        self._last_event = max(events, default=self._last_event)
        shown = world.contents.revision, self._markers.get_subscription_count()
        is_due = events or now >= self._published_at + _PERIOD
        if shown != self._shown and is_due and now >= self._rested_at:
            started, state = time.thread_time(), world.state()
            self._states.publish(world_to_message(state, TYPES))
            if shown[1]:
                self._markers.publish(world_to_markers(state, TYPES))
            self._shown, self._published_at = shown, now
            self._rested_at = now + _IDLE_TO_BUSY * (time.thread_time() - started)
        for event in events.values():
            self._events.publish(world_event_to_message(event, world.contents.frame, TYPES))
