"""Feeds a live node over DDS and collects its graphs."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple
from uuid import uuid4

import rclpy
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions

from sgg_perception.config.files import NODE_NAME
from sgg_perception.errors import InputError, SggError
from sgg_perception.graph import SceneGraph
from sgg_perception.io.messages import graph_from_message, ids_from_message, image_to_message
from sgg_perception.masks import with_masks_from
from sgg_perception.ros.client import SceneClient
from sgg_perception.ros.message_types import TYPES
from sgg_perception.ros.process import GLOBAL_TOPICS, NodeProcess
from sgg_perception.sensors.stamps import stamp_to_ns

_POLL = 0.02
_KEPT_MASKS = 10
_FRAME_NS = 100_000_000


class Status(NamedTuple):
    """One part of the node's diagnostics."""

    level: int
    message: str
    values: dict[str, str]


class Harness:
    """Talks to a `NodeProcess`, or to the node that runs in a namespace.

    Callbacks run only while it waits, in the caller's thread. Every wait ends in `SggError` once
    `timeout` seconds have passed, or the process has died.
    """

    def __init__(self, target: NodeProcess | str, timeout: float = 60.0) -> None:
        if not rclpy.ok():
            rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        self.process = None if isinstance(target, str) else target
        self.namespace = f"/{target.strip('/')}" if isinstance(target, str) else target.namespace
        self.timeout = timeout
        self.graphs: deque[SceneGraph] = deque()
        """Those that have arrived and that nothing has returned yet."""
        self.statuses: dict[str, Status] = {}
        """The latest diagnostics, under "node", and "camera" or each camera's name."""
        remappings = [f"/{t}:={self.namespace}/{t}" for t in GLOBAL_TOPICS if self.process]
        self.node = Node(
            f"sgg_replay_{uuid4().hex[:8]}",
            namespace=self.namespace,
            cli_args=["--ros-args", *(word for rule in remappings for word in ("-r", rule))],
            use_global_arguments=False,
            start_parameter_services=False,
        )
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._publishers: dict[str, tuple[tuple[str, bool], Any]] = {}
        self._last_stamp_ns = 0
        self._masks: deque[Any] | None = None
        self._connect(self.node.resolve_topic_name("scene_graph"))
        # Last, so that a node whose diagnostics arrive has found the other subscription too.
        self.node.create_subscription(
            TYPES["diagnostic_msgs/msg/DiagnosticArray"], "/diagnostics", self._keep_statuses, 100
        )

    def listen_for_masks(self) -> None:
        """Make the node publish its images of ids, for `with_masks`."""
        if self._masks is None:
            arrived = self._masks = deque(maxlen=_KEPT_MASKS)
            kind, topic = TYPES["sensor_msgs/msg/Image"], f"{self._graph_topic}/masks"
            self.node.create_subscription(kind, topic, lambda ids: arrived.append(ids), _KEPT_MASKS)
            # By the node's second report from now, it has found the subscription.
            for _ in range(2):
                self.statuses.pop("node", None)
                self.wait_until(lambda: "node" in self.statuses, "sgg_node")

    def with_masks(self, graph: SceneGraph) -> SceneGraph:
        """A graph with the masks that no message of its own holds, unless DDS dropped them."""
        if (arrived := self._masks) is None:
            return graph

        def is_due() -> bool:
            while arrived and stamp_to_ns(arrived[0].header.stamp) < graph.stamp_ns:
                arrived.popleft()
            return bool(arrived)

        self.wait_until(is_due, "an image of ids")
        if stamp_to_ns(arrived[0].header.stamp) > graph.stamp_ns:
            return graph
        return with_masks_from(graph, ids_from_message(arrived.popleft()))

    def add_node(self, node: Node) -> None:
        """Run your own node's callbacks too. Create it in `namespace`."""
        self._executor.add_node(node)

    def wait_until(self, condition: Callable[[], object], what: str = "the condition") -> None:
        """Run callbacks until `condition()` is true."""
        deadline = time.monotonic() + self.timeout
        while not condition():
            if self.process and (status := self.process.popen.poll()) is not None:
                raise SggError(f"sgg_node exited with status {status}:\n{self.process.log}")
            if time.monotonic() > deadline:
                said = "; ".join(status.message for status in self.statuses.values())
                raise SggError(
                    f"waited {self.timeout:g} s for {what}. "
                    + (f"The node says: {said}" if said else f"No node reports in {self.namespace}")
                )
            self.spin(_POLL)

    def spin(self, longest: float) -> None:
        """Run one callback, if one is ready within so many seconds."""
        self._executor.spin_once(max(0.0, longest))

    def wait_until_active(self) -> None:
        def state() -> str:
            return self.statuses["node"].values["state"] if "node" in self.statuses else ""

        self.wait_until(state, "sgg_node")
        while state() == "loading its model":  # a first download takes as long as it takes
            self.statuses.clear()
            self.wait_until(state, "sgg_node")
        self.wait_until(lambda: state() == "active", "sgg_node to be active")
        if (topic := self.camera["scene_graph topic"]) != self._graph_topic:
            self.client.close()
            self._connect(topic)

    @property
    def camera(self) -> dict[str, str]:
        """The diagnostic values of the node's first camera, which is the one that is fed."""
        return next((s.values for part, s in self.statuses.items() if part != "node"), {})

    def count(self, outcome: str) -> int:
        """How many frames were received, processed, skipped or failed, by the last diagnostics."""
        return int(self.camera.get(outcome, 0))

    def show(self, image: Any, stamp_ns: int | None = None) -> SceneGraph:
        """Send an RGB array or an image message, and return its graph.

        An array is stamped 0.1 s after the last image, unless you say when. Raises `InputError`
        with the node's reason if the frame fails.
        """
        if not hasattr(image, "header"):
            stamp_ns = self._last_stamp_ns + _FRAME_NS if stamp_ns is None else stamp_ns
            image = image_to_message(image, stamp_ns, "camera", TYPES)
        self._last_stamp_ns = stamp_to_ns(image.header.stamp)
        type_name = f"sensor_msgs/msg/{type(image).__name__}"
        return self.exchange(
            self.camera.get("image topic", "image"), type_name, image, self._last_stamp_ns
        )

    def exchange(self, topic: str, type_name: str, image: Any, stamp_ns: int) -> SceneGraph:
        """As `show`, for a message or its bytes on any topic."""
        failed = self.count("failed")
        self.graphs.clear()
        self.send(topic, type_name, image)

        def answered() -> bool:
            # The node stamps an image that has no stamp.
            while stamp_ns and self.graphs and self.graphs[0].stamp_ns != stamp_ns:
                self.graphs.popleft()
            return bool(self.graphs) or self.count("failed") > failed

        self.wait_until(answered, "a graph")
        if not self.graphs:
            raise InputError(self.camera["last failure"])
        return self.graphs.popleft()

    def send(self, topic: str, type_name: str, message: Any, lockstep: bool = True) -> None:
        """Publish a message or its bytes. In lockstep, return only when the node has it."""
        publisher = self.publisher(topic, type_name, lockstep)
        publisher.publish(message)
        if lockstep:
            patience = Duration(seconds=_POLL)
            self.wait_until(lambda: publisher.wait_for_all_acked(patience), f"delivery on {topic}")

    def publisher(self, topic: str, type_name: str, lockstep: bool = True) -> Any:
        """A reliable publisher that somebody listens to."""
        topic = self.node.resolve_topic_name(topic)
        if topic in self._publishers and self._publishers[topic][0] != (type_name, lockstep):
            self.node.destroy_publisher(self._publishers.pop(topic)[1])
        if topic not in self._publishers:
            # Fast DDS asks for an acknowledgement at once if its queue is full, else after 3 s.
            qos = QoSProfile(depth=1 if lockstep else 10)
            if topic.endswith("tf_static"):
                qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
            publisher = self.node.create_publisher(TYPES[type_name], topic, qos)
            self._publishers[topic] = (type_name, lockstep), publisher
        _, publisher = self._publishers[topic]
        self.wait_until(publisher.get_subscription_count, f"a subscriber to {topic}")
        return publisher

    def close(self) -> None:
        self.client.close()
        self._executor.shutdown()
        self.node.destroy_node()

    def __enter__(self) -> Harness:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connect(self, topic: str) -> None:
        self._graph_topic = topic
        self.node.create_subscription(
            TYPES["sgg_perception/msg/SceneGraph"],
            topic,
            lambda message: self.graphs.append(graph_from_message(message)),
            100,
        )
        self.client = SceneClient(self.node, topic, self.timeout)

    def _keep_statuses(self, message: Any) -> None:
        ours = f"{self.namespace}/{NODE_NAME}".lstrip("/")
        for status in message.status:
            name, _, part = status.name.partition(": ")
            if name == ours:
                values = {pair.key: pair.value for pair in status.values}
                self.statuses[part] = Status(ord(status.level), status.message, values)
