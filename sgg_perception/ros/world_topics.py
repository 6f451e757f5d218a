"""Publishes the world: its state, events and markers, and its forms for tf, MoveIt and Nav2."""

from __future__ import annotations

import time

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from sgg_perception.config.outputs import OutputSettings
from sgg_perception.integration.topics import (
    ATTACHMENTS,
    COLLISIONS,
    EVENTS,
    STATE,
    TF,
    WORLD_TOPICS,
)
from sgg_perception.integration.world_outputs import WorldOutputs
from sgg_perception.ros.explain import describe_in_full
from sgg_perception.ros.message_types import TYPES
from sgg_perception.ros.publishers import Publishers
from sgg_perception.world.contents import MAX_HISTORY
from sgg_perception.world.model import World

_QOS = {
    STATE: QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL),
    **dict.fromkeys((EVENTS, COLLISIONS, ATTACHMENTS), MAX_HISTORY),
    TF: 100,
}


class WorldTopics:
    def __init__(self, node: Node, world: World) -> None:
        self._node, self._outputs = node, WorldOutputs(world, TYPES)
        self._publishers = Publishers(node, "world", WORLD_TOPICS, _QOS)

    def publish(self, settings: OutputSettings) -> None:
        """Call this often."""
        try:
            listeners = self._publishers.listeners() | {STATE: 1}  # It is kept for late ones.
            now, stamp_ns = time.monotonic(), self._node.get_clock().now().nanoseconds
            for topic, message in self._outputs.due(now, stamp_ns, listeners, settings):
                self._publishers.publish(topic, message)
        except Exception as error:  # It must not stop the node, and the cameras' graphs with it.
            self._node.get_logger().error(describe_in_full(error), throttle_duration_sec=60)

    def destroy(self) -> None:
        self._publishers.destroy()
