"""A family of topics that hang under one name, so that one remapping moves them all."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rclpy.node import Node

from sgg_perception.integration.topics import full_name
from sgg_perception.ros.message_types import TYPES


class Publishers:
    """A topic whose message package is missing is off: it says so, and never has listeners."""

    def __init__(
        self, node: Node, base: str, type_names: Mapping[str, str], qos: Mapping[str, Any]
    ) -> None:
        """The topic "" is `base` itself. One that `qos` leaves out keeps its latest message."""
        self._node = node
        self._publishers: dict[str, Any] = {}
        self.topic: str = node.resolve_topic_name(base)
        for topic, type_name in type_names.items():
            name = full_name(self.topic, topic) if topic else base
            if missing := TYPES.why_missing(type_name):
                node.get_logger().info(f"{name} is off, as {missing}")
            else:
                kind = TYPES[type_name]
                self._publishers[topic] = node.create_publisher(kind, name, qos.get(topic, 1))

    def listeners(self) -> dict[str, int]:
        """For each topic. The node's own subscription to /tf does not count."""
        own = [subscription.topic_name for subscription in self._node.subscriptions]
        return {
            topic: max(publisher.get_subscription_count() - own.count(publisher.topic_name), 0)
            for topic, publisher in self._publishers.items()
        }

    def publish(self, topic: str, message: Any) -> None:
        self._publishers[topic].publish(message)

    def destroy(self) -> None:
        while self._publishers:
            self._node.destroy_publisher(self._publishers.popitem()[1])
