"""Plays a bag into a live node."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rclpy.utilities import get_rmw_implementation_identifier

from sgg_perception.config import Config
from sgg_perception.config.stages import SensorSettings
from sgg_perception.errors import InputError, SggError
from sgg_perception.graph import SceneGraph
from sgg_perception.io.bags import Bag, Record
from sgg_perception.io.bags.definitions import IMAGE
from sgg_perception.io.bags.playback import Playback, Played
from sgg_perception.io.bags.republishing import Outgoing, outgoing, with_depth_info
from sgg_perception.io.frame_selection import EVERYTHING, Expect, Selection
from sgg_perception.io.messages import stamp_from_ns
from sgg_perception.ros.harness import Harness
from sgg_perception.ros.message_types import TYPES

_CLOCK = "rosgraph_msgs/msg/Clock"
_QUIET = 2.0
# Zenoh reports every message as acknowledged at once.
_ACKNOWLEDGING = (
    "rmw_fastrtps_cpp",
    "rmw_fastrtps_dynamic_cpp",
    "rmw_cyclonedds_cpp",
    "rmw_connextdds",
)


class Reply(NamedTuple):
    """What came of one image."""

    graph: SceneGraph | None
    """None for an image that the node skipped or failed on."""
    latency: float = 0.0
    """Seconds from sending the image to receiving its graph."""


def replay(
    harness: Harness,
    path: Path,
    config: Config,
    selection: Selection = EVERYTHING,
    *,
    realtime: bool = False,
    expect: Expect = int,
) -> Iterator[Reply | InputError]:
    """A reply for each image, and an error for each fault of the bag or of a frame.

    In lockstep each image waits for the graph of the one before, so none is skipped and a run
    repeats exactly. The node's tracks are reset first. `config` gives the node's `sync_wait`.
    """
    if not realtime and (middleware := get_rmw_implementation_identifier()) not in _ACKNOWLEDGING:
        raise SggError(
            f"lockstep must know when a message has arrived, and {middleware} does not tell: "
            "use --realtime, or set RMW_IMPLEMENTATION=rmw_fastrtps_cpp for the node too"
        )
    with Bag(path) as bag:
        playback = Playback(bag, config.only(SensorSettings), selection)
        expect(playback.expected)
        harness.wait_until_active()
        if config.masks:
            harness.listen_for_masks()
        harness.client.reset()
        player = _Player(harness, playback, lockstep=not realtime)
        recorded = playback.as_recorded() if realtime else playback.in_pairing_order()
        messages = with_depth_info(recorded, playback)
        if realtime:
            yield from player.in_real_time(messages, playback.start_ns)
        else:
            yield from player.in_lockstep(messages)
        if error := playback.final_error():
            yield error


class _Player:
    def __init__(self, harness: Harness, playback: Playback, lockstep: bool) -> None:
        self._harness, self._bag, self._lockstep = harness, playback.bag, lockstep
        self._geometry = playback.assembler.geometry
        self._unanswered: deque[tuple[int, float]] = deque()
        """The stamp of each image, and when it was sent."""
        camera, topics = playback.camera, playback.bag.topics
        # The node subscribes to the image last, so once that is found, all the others are.
        image_type = IMAGE if camera.is_video else topics[camera.image].type
        harness.publisher(harness.camera["image topic"], image_type, lockstep)
        for topic, role in camera.roles.items():
            if role != "image" and (live := self._route(role)):
                harness.publisher(live, topics[topic].type, lockstep)
        self._has_clock = self._is_heard("/clock")

    def in_lockstep(self, messages: Iterable[Played | InputError]) -> Iterator[Reply | InputError]:
        for played in messages:
            if isinstance(played, InputError):
                yield played
                continue
            message = outgoing(played, self._geometry)
            if played.role != "image":
                self._send(played.role, message)
                continue
            self._set_clock(played.record)
            sent = time.monotonic()
            try:
                yield self._reply(self._harness.exchange(self._route("image"), *message), sent)
            except InputError as error:
                yield self._bag.placed(error, played.record.time_ns)

    def in_real_time(
        self, messages: Iterable[Played | InputError], start_ns: int
    ) -> Iterator[Reply | InputError]:
        harness = self._harness
        failed_before, zero = harness.count("failed"), time.monotonic() - start_ns / 1e9
        for played in messages:
            if isinstance(played, InputError):
                yield played
                continue
            message = outgoing(played, self._geometry)
            while (early := zero + played.record.time_ns / 1e9 - time.monotonic()) > 0:
                harness.spin(early)
                yield from self._collect()
            if played.role == "image":
                self._set_clock(played.record)
                self._unanswered.append((message.stamp_ns, time.monotonic()))
            self._send(played.role, message)
            harness.spin(0)
            yield from self._collect()

        quiet_from = time.monotonic() + _QUIET
        while self._unanswered and not (time.monotonic() > quiet_from and self._is_idle()):
            harness.statuses.pop("node", None)
            harness.wait_until(lambda: harness.graphs or "node" in harness.statuses, "a graph")
            yield from self._collect()
        yield from [Reply(None)] * len(self._unanswered)
        if failed := harness.count("failed") - failed_before:
            cause = harness.camera["last failure"]
            yield InputError(f"{self._bag.path}: {failed} frames failed, the last as {cause}")

    def _route(self, role: str) -> str:
        """The node's topic for a kind of message, if it listens to that."""
        if role in ("tf", "tf_static"):
            return f"/{role}" if self._is_heard(f"/{role}") else ""
        return self._harness.camera[f"{role} topic"]

    def _is_heard(self, topic: str) -> bool:
        node = self._harness.node
        return bool(node.count_subscribers(node.resolve_topic_name(topic)))

    def _send(self, role: str, message: Outgoing) -> None:
        if topic := self._route(role):
            self._harness.send(topic, message.type, message.data, self._lockstep)

    def _set_clock(self, record: Record) -> None:
        if self._has_clock:
            now = TYPES[_CLOCK](clock=stamp_from_ns(record.time_ns, TYPES))
            self._harness.send("/clock", _CLOCK, now, lockstep=False)

    def _collect(self) -> Iterator[Reply]:
        while self._harness.graphs:
            graph = self._harness.graphs.popleft()
            if all(stamp_ns != graph.stamp_ns for stamp_ns, _ in self._unanswered):
                continue  # of another publisher's image
            while (answered := self._unanswered.popleft())[0] != graph.stamp_ns:
                yield Reply(None)
            yield self._reply(graph, answered[1])

    def _is_idle(self) -> bool:
        count = self._harness.count
        return count("received") == count("processed") + count("skipped") + count("failed")

    def _reply(self, graph: SceneGraph, sent: float) -> Reply:
        latency = time.monotonic() - sent
        return Reply(replace(self._harness.with_masks(graph), source=str(self._bag.path)), latency)
