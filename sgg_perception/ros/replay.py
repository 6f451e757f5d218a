"""Plays a bag into a live node."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rclpy.utilities import get_rmw_implementation_identifier

from sgg_perception.config import Config
from sgg_perception.errors import InputError, SggError
from sgg_perception.graph import SceneGraph
from sgg_perception.io.bags import Bag, Camera, Record, find_camera
from sgg_perception.io.bags.frames import select_records
from sgg_perception.io.frame_selection import EVERYTHING, Expect, Selection
from sgg_perception.io.messages import stamp_from_ns
from sgg_perception.ros.harness import Harness
from sgg_perception.ros.message_types import TYPES
from sgg_perception.sensors.stamps import stamp_to_ns
from sgg_perception.sensors.transforms import JUMP_NS

# Keeps the depth that is sent ahead of an image well within what the node holds on to.
_MOST_HELD = 8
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
        camera = find_camera(bag, selection.topic, selection.depth_topic, selection.info_topic)
        expect(selection.estimate(bag.topics[camera.image].messages, bag.seconds))
        harness.wait_until_active()
        if config.masks:
            harness.listen_for_masks()
        harness.client.reset()
        player = _Player(harness, bag, camera, lockstep=not realtime)
        records = select_records(bag, camera, selection, config.sync_wait)
        if realtime:
            replies = player.in_real_time(records, bag.start_ns + round(selection.start * 1e9))
        else:
            replies = player.in_lockstep(_context_first(records, camera, config.sync_wait))
        played = False
        for reply in replies:
            played = True
            yield reply
        if error := bag.incomplete():
            yield error
        elif not played:
            yield selection.nothing_in(path, bag.seconds)


def _context_first(records: Iterable[Record], camera: Camera, wait: float) -> Iterator[Record]:
    """Move each image behind the depth and transforms that it would have waited for.

    It stays ahead of a looping bag's next lap, whose transforms make the node drop this lap's.
    """
    held: deque[Record] = deque()
    latest: dict[str, int] = {}
    for record in records:
        lap_start_ns = _lap_start(record, latest) if record.topic in camera.transforms else None
        while held and (
            record.time_ns - held[0].time_ns > wait * 1e9
            or len(held) > _MOST_HELD
            or (lap_start_ns is not None and _is_long_after(held[0], lap_start_ns))
        ):
            yield held.popleft()
        if record.topic == camera.image:
            held.append(record)
        else:
            yield record
    yield from held


def _lap_start(transforms: Record, latest: dict[str, int]) -> int | None:
    """The stamp that the clock jumps back to, if it does. `latest` keeps each frame's last."""
    with suppress(InputError):  # A damaged message is reported when it is played.
        for stamped in transforms.decode().transforms:
            stamp_ns = stamp_to_ns(stamped.header.stamp)
            if latest.get(stamped.child_frame_id, stamp_ns) - stamp_ns >= JUMP_NS:
                latest.clear()
                return stamp_ns
            latest[stamped.child_frame_id] = stamp_ns
    return None


def _is_long_after(image: Record, stamp_ns: int) -> bool:
    with suppress(InputError):
        return stamp_to_ns(image.decode().header.stamp) - stamp_ns > JUMP_NS // 2
    return True


class _Player:
    def __init__(self, harness: Harness, bag: Bag, camera: Camera, lockstep: bool) -> None:
        self._harness, self._bag, self._camera, self._lockstep = harness, bag, camera, lockstep
        self._unanswered: deque[tuple[int, float]] = deque()
        """The stamp of each image, and when it was sent."""
        # The node subscribes to the image last, so once that is found, all the others are.
        harness.publisher(harness.camera["image topic"], bag.topics[camera.image].type, lockstep)
        self._routes = self._find_routes()
        for recorded, live in self._routes.items():
            harness.publisher(live, bag.topics[recorded].type, lockstep)
        self._has_clock = self._is_heard("/clock")

    def in_lockstep(self, records: Iterable[Record]) -> Iterator[Reply | InputError]:
        for record in records:
            try:
                stamp_ns = self._check(record)
                if record.topic == self._camera.image:
                    self._set_clock(record)
                    sent, topic = time.monotonic(), self._routes[record.topic]
                    graph = self._harness.exchange(topic, record.type, record.data, stamp_ns)
                    yield self._reply(graph, sent)
                else:
                    self._send(record)
            except InputError as error:
                yield self._bag.placed(error, record.time_ns)

    def in_real_time(
        self, records: Iterable[Record], start_ns: int
    ) -> Iterator[Reply | InputError]:
        harness = self._harness
        failed_before, zero = harness.count("failed"), time.monotonic() - start_ns / 1e9
        for record in records:
            while (early := zero + record.time_ns / 1e9 - time.monotonic()) > 0:
                harness.spin(early)
                yield from self._collect()
            try:
                stamp_ns = self._check(record)
            except InputError as error:
                yield self._bag.placed(error, record.time_ns)
                continue
            if record.topic == self._camera.image:
                self._set_clock(record)
                self._unanswered.append((stamp_ns, time.monotonic()))
            self._send(record)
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

    def _find_routes(self) -> dict[str, str]:
        """The node's topic for each of the bag's that it listens to."""
        camera, figures = self._camera, self._harness.camera
        routes = {
            camera.image: figures["image topic"],
            camera.depth: figures["depth topic"],
            camera.camera_info: figures["camera_info topic"],
        }
        for topics, live in ((camera.transforms, "/tf"), (camera.static_transforms, "/tf_static")):
            if self._is_heard(live):
                routes |= dict.fromkeys(topics, live)
        return {recorded: live for recorded, live in routes.items() if recorded}

    def _is_heard(self, topic: str) -> bool:
        node = self._harness.node
        return bool(node.count_subscribers(node.resolve_topic_name(topic)))

    def _check(self, record: Record) -> int:
        """An image's stamp. A damaged message raises here, as DDS would drop it in silence."""
        message = record.decode()
        return stamp_to_ns(message.header.stamp) if record.topic == self._camera.image else 0

    def _send(self, record: Record) -> None:
        if record.topic in self._routes:
            self._harness.send(self._routes[record.topic], record.type, record.data, self._lockstep)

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
