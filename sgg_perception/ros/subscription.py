"""A subscription that takes its type and QoS from whoever publishes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from sgg_perception.ros.message_types import TYPES

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import SubscriptionEventCallbacks

# Callbacks only file a message away, so this need only bridge a moment's delay.
_QUEUE_DEPTH = 5
# Compressed messages are small, and one lost video packet spoils all up to the next key frame.
_COMPRESSED_QUEUE_DEPTH = 30


class _Choice(NamedTuple):
    type_name: str
    reliable: bool
    latched: bool


class FollowingSubscription:
    """No fixed QoS suits all cameras: best effort loses most large images, and a reliable
    subscriber hears nothing from a best-effort publisher. Call `follow` regularly."""

    def __init__(
        self,
        node: Node,
        topic: str,
        type_names: Sequence[str],
        reliability: str,
        callback: Callable[[Any], None],
    ) -> None:
        self.topic: str = node.resolve_topic_name(topic)
        self._node = node
        self._unresolved_topic = topic
        self._type_names = type_names
        self._reliability = reliability
        self._callback = callback
        self._publishers: list[Any] = []
        self._subscribe(_Choice(type_names[0], reliability != "best_effort", latched=False))
        self.follow()

    @property
    def has_publisher(self) -> bool:
        return bool(self._publishers)

    def follow(self) -> None:
        """Subscribe afresh if the publishers now call for another type or QoS."""
        self._publishers = self._node.get_publishers_info_by_topic(self._unresolved_topic)
        usable = [p for p in self._publishers if p.topic_type in self._type_names]
        usable = [p for p in usable if not TYPES.why_missing(p.topic_type)]
        if not usable:
            return
        type_name = min((p.topic_type for p in usable), key=self._type_names.index)
        offers = [p.qos_profile for p in usable if p.topic_type == type_name]
        choice = _Choice(
            type_name,
            reliable=all(map(_is_reliable, offers))
            if self._reliability == "auto"
            else self._choice.reliable,
            latched=all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers),
        )
        if choice != self._choice:
            self.close()
            self._subscribe(choice)

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def explain_silence(self) -> str:
        """Who publishes the topic, and what keeps their messages away."""
        if self._publishers:
            return "; ".join(map(self._describe, self._publishers))
        own = {publisher.topic_name for publisher in self._node.publishers}
        others = [
            name
            for name, type_names in self._node.get_topic_names_and_types()
            if set(type_names) & set(self._type_names)
            and name not in own
            and not name.endswith(("scene_graph/image", "scene_graph/masks"))
            and self._node.count_publishers(name)
        ]
        nearest = get_close_matches(self.topic, others, n=3, cutoff=0)
        return "it has no publisher" + (f"; did you mean {' or '.join(nearest)}?" * bool(nearest))

    def _describe(self, publisher: Any) -> str:
        name = f"{publisher.node_namespace.rstrip('/')}/{publisher.node_name}"
        if publisher.topic_type in self._type_names and (
            missing := TYPES.why_missing(publisher.topic_type)
        ):
            return f"{name} publishes {publisher.topic_type}, but {missing}"
        if publisher.topic_type != self._choice.type_name:
            return f"{name} publishes {publisher.topic_type}, not {' or '.join(self._type_names)}"
        if self._choice.reliable and not _is_reliable(publisher.qos_profile):
            return f"{name} publishes with reliability best_effort, but image_qos is reliable"
        if not self._choice.reliable:
            return f"{name} publishes it, but is silent or best effort is losing its messages"
        return f"{name} publishes it, but is silent"

    def _subscribe(self, choice: _Choice) -> None:
        is_compressed = "Compressed" in choice.type_name or "Packet" in choice.type_name
        qos = QoSProfile(depth=_COMPRESSED_QUEUE_DEPTH if is_compressed else _QUEUE_DEPTH)
        if not choice.reliable:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if choice.latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        self._choice = choice
        self._subscription = self._node.create_subscription(
            TYPES[choice.type_name],
            self._unresolved_topic,
            self._callback,
            qos,
            # rclpy would warn of each clash that `follow` is about to mend.
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )


def _is_reliable(qos: QoSProfile) -> bool:
    return bool(qos.reliability == ReliabilityPolicy.RELIABLE)
