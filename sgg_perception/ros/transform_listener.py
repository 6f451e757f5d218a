"""Subscribes to the transforms that the cameras need, where a bag's reader would look for them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from sgg_perception.errors import SggError
from sgg_perception.integration.object_frames import OBJECT_PREFIX
from sgg_perception.ros.camera import Camera
from sgg_perception.ros.message_types import TYPES
from sgg_perception.sensors.topic_names import transform_topics
from sgg_perception.sensors.transforms import TransformBuffer

_TYPE = "tf2_msgs/msg/TFMessage"
_QOS = {
    "tf": QoSProfile(depth=100),
    "tf_static": QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL),
}


class TransformListener:
    """Each camera has its own tree, since two robots use the same names for their frames."""

    def __init__(self, node: Node, on_message: Callable[[], None]) -> None:
        self._node = node
        self._on_message = on_message
        self._subscriptions: list[Any] = []
        self._buffers: dict[str, list[TransformBuffer]] = {}
        self._candidates: list[tuple[Camera, str, str, bool]] = []

    def open(self, cameras: Sequence[Camera]) -> None:
        if missing := TYPES.why_missing(_TYPE):
            if any(camera.assembler.needs_moving_transforms for camera in cameras):
                raise SggError(missing)
            return
        resolve = self._node.resolve_topic_name
        for camera in cameras:
            for name in _QOS:
                usual = [f"/{name}", name]
                topics = {
                    resolve(t): t for t in (*transform_topics(camera.image_topic, name), *usual)
                }
                self._candidates += [(camera, name, t, t in usual) for t in topics.values()]
        self.follow()

    def follow(self) -> None:
        """Subscribe to what has come to be needed, or to be published. Call it regularly."""
        for candidate in list(self._candidates):
            camera, name, topic, is_usual = candidate
            is_needed = name == "tf_static" or camera.assembler.needs_moving_transforms
            if is_needed and (is_usual or self._node.count_publishers(topic)):
                self._candidates.remove(candidate)
                self._subscribe(name, topic, camera.assembler.transforms)

    def close(self) -> None:
        self._candidates.clear()
        self._buffers.clear()
        while self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.pop())

    def _subscribe(self, name: str, topic: str, buffer: TransformBuffer) -> None:
        resolved = self._node.resolve_topic_name(topic)
        if resolved not in self._buffers:
            keep = partial(self._keep, self._buffers.setdefault(resolved, []), name == "tf_static")
            subscription = self._node.create_subscription(TYPES[_TYPE], topic, keep, _QOS[name])
            self._subscriptions.append(subscription)
        self._buffers[resolved].append(buffer)

    def _keep(self, buffers: list[TransformBuffer], static: bool, message: Any) -> None:
        if message.transforms and message.transforms[0].child_frame_id.startswith(OBJECT_PREFIX):
            return  # These are our own, and lead to no camera.
        arrival_ns = self._node.get_clock().now().nanoseconds
        for buffer in buffers:
            buffer.add(message, static, arrival_ns)
        self._on_message()
