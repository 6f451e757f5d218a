"""One camera's topics and state."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any

from rclpy.node import Node

from sgg_perception.config import Config
from sgg_perception.frame import Frame
from sgg_perception.graph import SceneGraph
from sgg_perception.io.messages import graph_to_message, ids_to_message, image_to_message
from sgg_perception.ros.converters import choose_converter
from sgg_perception.ros.explain import describe, describe_in_full
from sgg_perception.ros.health import Tally
from sgg_perception.ros.inbox import Arrival, Inbox
from sgg_perception.ros.latest import LatestGraph
from sgg_perception.ros.message_types import IMAGE_TYPES, TYPES
from sgg_perception.ros.subscription import FollowingSubscription
from sgg_perception.sensors.assembler import FrameAssembler
from sgg_perception.sensors.transforms import TransformBuffer
from sgg_perception.viz.markers import graph_to_markers
from sgg_perception.viz.overlay import draw_graph

_KEPT_GRAPHS = 5
_KEPT_EVENTS = 1000


class Camera:
    """The executor fills the inbox. The worker takes frames from it, and publishes their graphs."""

    def __init__(self, node: Node, name: str, config: Config, transforms: TransformBuffer) -> None:
        self.name = name
        self.tally = Tally()
        self.latest = LatestGraph()
        self.assembler = FrameAssembler(config, transforms, stream=name)
        self.inbox = Inbox(
            self.assembler.is_ready, config.sync_wait, partial(self.tally.count, "skipped")
        )
        self.inputs: dict[str, FollowingSubscription] = {}
        self.opened_at = self.served_at = -inf
        self.timings: dict[str, float] = {}
        """Milliseconds that the last frame spent in each stage."""
        self._node = node
        self._reliability = config.image_qos
        self._decode = choose_converter(config.converter)
        self._decode_ms = 0.0

        # The other outputs hang below this name, so that one remapping moves them all.
        self.topic: str = node.resolve_topic_name(self._scoped("scene_graph"))
        self._graphs = self._advertise("sgg_perception/msg/SceneGraph", "", _KEPT_GRAPHS)
        self._events = self._advertise("sgg_perception/msg/SceneEvent", "/events", _KEPT_EVENTS)
        self._overlays = self._advertise("sensor_msgs/msg/Image", "/image", 1)
        self._masks = self._advertise("sensor_msgs/msg/Image", "/masks", 1)
        self._markers = self._advertise("visualization_msgs/msg/MarkerArray", "/markers", 1)

    def open(self, on_message: Callable[[], None]) -> None:
        """Start listening. `on_message` is called whenever a frame may have become due."""

        def subscribe(topic: str, types: tuple[str, ...], keep: Callable[[Any], None]) -> None:
            def receive(message: Any) -> None:
                keep(message)
                on_message()

            self.inputs[topic] = FollowingSubscription(
                self._node, self._scoped(topic), types, self._reliability, receive
            )

        self.opened_at = time.monotonic()
        subscribe("camera_info", ("sensor_msgs/msg/CameraInfo",), self.assembler.add_camera_info)
        subscribe("depth", IMAGE_TYPES, self.assembler.add_depth)
        subscribe("image", IMAGE_TYPES, self._receive_image)

    def follow_publishers(self) -> None:
        for subscription in self.inputs.values():
            subscription.follow()
        # Otherwise the first image would not wait for its depth.
        if self.inputs and self.inputs["depth"].has_publisher:
            self.assembler.expects_depth = True

    def close(self) -> None:
        """Stop listening."""
        while self.inputs:
            self.inputs.popitem()[1].close()
        self.inbox.clear()

    def destroy(self) -> None:
        for publisher in (self._graphs, self._events, self._overlays, self._masks, self._markers):
            self._node.destroy_publisher(publisher)

    def assemble(self, arrival: Arrival) -> Frame:
        started = time.monotonic()
        frame = self.assembler.assemble(arrival.message, self._decode)
        self._decode_ms = 1e3 * (time.monotonic() - started)
        return frame

    def publish(
        self, graph: SceneGraph, frame: Frame, arrival: Arrival, timings: dict[str, float]
    ) -> None:
        started = time.monotonic()
        message = graph_to_message(graph, TYPES)
        # First, so that a planner that queries on hearing of a graph is answered from that one.
        self.latest.update(graph)
        self._graphs.publish(message)
        for event in message.events:
            self._events.publish(event)
        if self._masks.get_subscription_count():
            self._masks.publish(ids_to_message(graph, TYPES))
        if self._markers.get_subscription_count():
            self._markers.publish(graph_to_markers(graph, TYPES))
        if self._overlays.get_subscription_count():
            picture = draw_graph(frame.rgb, graph)
            self._overlays.publish(image_to_message(picture, graph.stamp_ns, graph.frame_id, TYPES))
        self.tally.count("processed")
        now = time.monotonic()
        self.timings = {
            "decode": self._decode_ms,
            **timings,
            "publish": 1e3 * (now - started),
            "arrival to graph": 1e3 * (started - arrival.time),
        }

    def fail(self, error: Exception) -> None:
        """Count a frame that gave no graph. A cause that keeps coming back is logged once."""
        cause = describe(error)
        if not self.tally.failed_lately(cause):
            detail = describe_in_full(error)
            self._node.get_logger().error(f"No graph on {self.topic} for one frame: {detail}")
        self.tally.count("failed", cause)

    def _receive_image(self, message: Any) -> None:
        self.tally.count("received")
        self.inbox.put(message, time.monotonic())

    def _scoped(self, topic: str) -> str:
        return f"{self.name}/{topic}" if self.name else topic

    def _advertise(self, type_name: str, suffix: str, depth: int) -> Any:
        topic = self.topic + suffix if suffix else self._scoped("scene_graph")
        return self._node.create_publisher(TYPES[type_name], topic, depth)
