"""One camera's topics and state."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from math import inf
from typing import TYPE_CHECKING, Any

from rclpy.node import Node

from sgg_perception.config import Config
from sgg_perception.config.stages import SensorSettings
from sgg_perception.errors import InputError
from sgg_perception.frame import Frame
from sgg_perception.graph import SceneGraph
from sgg_perception.integration.graph_outputs import GRAPH_OUTPUTS
from sgg_perception.integration.vision import shown_objects
from sgg_perception.io.graph_cdr import graph_to_cdr
from sgg_perception.io.messages import event_to_message, image_to_message
from sgg_perception.ros.converters import choose_converter
from sgg_perception.ros.explain import describe, describe_in_full
from sgg_perception.ros.health import Tally
from sgg_perception.ros.latest import LatestGraph
from sgg_perception.ros.message_types import DEPTH_TYPES, IMAGE_TYPES, INFO_TYPES, TYPES
from sgg_perception.ros.publishers import Publishers
from sgg_perception.ros.subscription import FollowingSubscription
from sgg_perception.sensors.assembler import FrameAssembler
from sgg_perception.sensors.inbox import Arrival, Inbox
from sgg_perception.sensors.topic_names import info_topic
from sgg_perception.sensors.transforms import TransformBuffer
from sgg_perception.sensors.video_packets import VideoDecoder
from sgg_perception.viz.overlay import draw_graph

if TYPE_CHECKING:
    from sgg_perception.world.model import World

_TOPICS = {
    "": "sgg_perception/msg/SceneGraph",
    "events": "sgg_perception/msg/SceneEvent",
    "image": "sensor_msgs/msg/Image",
} | {topic: output.type_name for topic, output in GRAPH_OUTPUTS.items()}
_KEPT = {"": 5, "events": 1000, "detections_2d": 5, "detections_3d": 5}


class Camera:
    """The executor fills the inbox. The worker takes frames from it, and publishes their graphs."""

    def __init__(self, node: Node, name: str, config: Config) -> None:
        self.name = name
        self.tally = Tally()
        self.latest = LatestGraph()
        self.assembler = FrameAssembler(config.only(SensorSettings), TransformBuffer(), name)
        self.inbox = Inbox(
            self.assembler.is_ready, config.sync_wait, partial(self.tally.count, "skipped")
        )
        self.inputs: dict[str, FollowingSubscription] = {}
        self.opened_at = self.served_at = -inf
        self.timings: dict[str, float] = {}
        """Milliseconds that the last frame spent in each stage."""
        self.world: World | None = None
        self._node = node
        self._reliability = config.image_qos
        self._decode = choose_converter(config.converter)
        self._decode_ms = 0.0
        self._video = VideoDecoder()
        self.image_topic: str = node.resolve_topic_name(self._scoped("image"))
        self._depth_topic: str = node.resolve_topic_name(self._scoped("depth"))
        self.assembler.name_topics(self.image_topic, self._depth_topic)
        self._publishers = Publishers(node, self._scoped("scene_graph"), _TOPICS, _KEPT)
        self.topic = self._publishers.topic

    def open(self, on_message: Callable[[], None]) -> None:
        """Start listening. `on_message` is called whenever a frame may have become due."""

        def subscribe(
            role: str, types: tuple[str, ...], keep: Callable[[Any, int], None], topic: str = ""
        ) -> None:
            def receive(message: Any) -> None:
                keep(message, time.monotonic_ns())  # Simulated time may stand still.
                on_message()

            self.inputs[role] = FollowingSubscription(
                self._node, topic or self._scoped(role), types, self._reliability, receive
            )

        self.opened_at, self._video = time.monotonic(), VideoDecoder()
        assembler = self.assembler
        subscribe("camera_info", INFO_TYPES, assembler.add_camera_info)
        subscribe(
            "depth_camera_info", INFO_TYPES, assembler.add_depth_info, self._depth_info_topic()
        )
        subscribe("depth", DEPTH_TYPES, assembler.add_depth)
        subscribe("image", IMAGE_TYPES, self._receive_image)

    def follow_publishers(self) -> None:
        for subscription in self.inputs.values():
            subscription.follow()
        # Otherwise the first image would not wait for its depth.
        if self.inputs:
            self.assembler.expects_depth |= self.inputs["depth"].has_publisher
            self.assembler.expects_depth_info = self.inputs["depth_camera_info"].has_publisher

    @property
    def warning(self) -> str:
        """What is amiss though frames come and have their positions."""
        if self._video.packets and not self._video.pictures:
            return "the video has had no key frame yet"
        return self.assembler.warning

    def close(self) -> None:
        """Stop listening."""
        while self.inputs:
            self.inputs.popitem()[1].close()
        self.inbox.clear()

    def destroy(self) -> None:
        self._publishers.destroy()

    def assemble(self, arrival: Arrival) -> Frame:
        started = time.monotonic()
        frame = self.assembler.assemble(arrival.message, self._decode)
        self._decode_ms = 1e3 * (time.monotonic() - started)
        return frame

    def publish(
        self, graph: SceneGraph, frame: Frame, arrival: Arrival, timings: dict[str, float]
    ) -> None:
        started = time.monotonic()
        message = graph_to_cdr(graph)
        # First, so that a planner that queries on hearing of a graph is answered from that one.
        self.latest.update(graph, frame)
        self._publishers.publish("", message)
        for event in graph.events:
            self._publishers.publish("events", event_to_message(event, graph, TYPES))
        self._publish_to_listeners(graph, frame)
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

    def _publish_to_listeners(self, graph: SceneGraph, frame: Frame) -> None:
        listeners, publish = self._publishers.listeners(), self._publishers.publish
        world = self.world if listeners.get("detections_3d") else None
        objects = shown_objects(graph, frame.stream, world)
        for topic, output in GRAPH_OUTPUTS.items():
            if listeners.get(topic):
                publish(topic, output.make(graph, objects, TYPES))
        if listeners["image"]:
            picture = draw_graph(frame.rgb, graph)
            publish("image", image_to_message(picture, graph.stamp_ns, graph.frame_id, TYPES))

    def _receive_image(self, message: Any, arrival_ns: int) -> None:
        if self.inputs and not self.tally.totals["received"]:
            # A driver's topics appear together, maybe since the last look at their publishers.
            self.inputs["depth"].follow()
            self.assembler.expects_depth |= self.inputs["depth"].has_publisher
        self.tally.count("received")
        try:
            images = self._video.images(message)
        except InputError as error:
            self.fail(error)
            return
        for image in images[-1:]:
            now_ns = self._node.get_clock().now().nanoseconds
            self.inbox.put(self.assembler.add_image(image, arrival_ns, now_ns), arrival_ns / 1e9)
        if not images:
            self.tally.count("skipped")

    def _depth_info_topic(self) -> str:
        """The `camera_info` beside the depth topic, unless the user has named another."""
        own, resolve = self._scoped("depth_camera_info"), self._node.resolve_topic_name
        beside = info_topic(self._depth_topic)
        is_remapped = resolve(own) != resolve(own, only_expand=True)
        return own if is_remapped or resolve(beside) == self.inputs["camera_info"].topic else beside

    def _scoped(self, topic: str) -> str:
        return f"{self.name}/{topic}" if self.name else topic
