"""A bag's messages as frames, paired up the way that the live node pairs them."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sgg_perception.config import Config
from sgg_perception.errors import InputError
from sgg_perception.frame import Frame
from sgg_perception.io.bags.camera_topics import Camera, find_camera
from sgg_perception.io.bags.reader import Bag, Record
from sgg_perception.io.bags.storage import END_OF_TIME
from sgg_perception.io.frame_selection import Expect, Selection
from sgg_perception.prefetch import in_parallel
from sgg_perception.sensors.assembler import FrameAssembler
from sgg_perception.sensors.encodings import decode_image
from sgg_perception.sensors.transforms import TransformBuffer

# Reading starts this much early, for the depth and transforms that precede the first image.
_LEAD_NS = 2_000_000_000
_LONGEST_RUN = 32

_log = logging.getLogger(__name__)


class _Waiting(NamedTuple):
    time_ns: int
    image: Future[Any]
    """Its message and its pixels."""


def bag_frames(
    path: Path, config: Config, selection: Selection, expect: Expect
) -> Iterator[Frame | InputError]:
    """Raises `InputError` if the bag is of no use, and yields one for each part that is not."""
    with Bag(path) as bag:
        camera = find_camera(bag, selection.topic, selection.depth_topic, selection.info_topic)
        expect(selection.estimate(bag.topics[camera.image].messages, bag.seconds))

        def decode(run: list[Record]) -> tuple[Any, NDArray[np.uint8]] | None:
            if run[-1].topic != camera.image:
                return None
            message = run[-1].decode()
            return message, decode_image(message, config.max_megapixels)

        pairing = _Pairing(bag, camera, config)
        records = select_records(bag, camera, selection, config.sync_wait)
        for run, image in in_parallel(decode, _runs(records, camera)):
            for record in run:
                yield from pairing.add(record, image)
        yield from pairing.finish()

        if error := bag.incomplete():
            yield error
        elif not pairing.images:
            yield selection.nothing_in(path, bag.seconds)


def select_records(
    bag: Bag, camera: Camera, selection: Selection, sync_wait: float
) -> Iterator[Record]:
    """The selected images, among the other messages that they need."""
    start_ns = bag.start_ns + round(selection.start * 1e9)
    stop_ns = bag.start_ns + round(min(selection.end * 1e9, END_OF_TIME))
    lead_ns = max(start_ns - _LEAD_NS, 0)
    # These two may have been sent only once, long before.
    yield from bag.records(camera.static_transforms, stop_ns=lead_ns)
    yield from islice(bag.records([camera.camera_info], stop_ns=lead_ns), 1)
    numbers = count()
    last_ns = min(stop_ns + round(sync_wait * 1e9), END_OF_TIME)
    for record in bag.records(camera.topics, lead_ns, last_ns):
        if record.topic != camera.image or (
            start_ns <= record.time_ns < stop_ns and next(numbers) % selection.stride == 0
        ):
            yield record


def _runs(records: Iterable[Record], camera: Camera) -> Iterator[list[Record]]:
    """The records, cut after each image, so that looking ahead is counted in images."""
    run: list[Record] = []
    for record in records:
        run.append(record)
        if record.topic == camera.image or len(run) == _LONGEST_RUN:
            yield run
            run = []
    if run:
        yield run


class _Pairing:
    """Holds each image until its depth and transform are in, or `sync_wait` of bag time is up."""

    def __init__(self, bag: Bag, camera: Camera, config: Config) -> None:
        self.images = 0
        self._bag, self._camera = bag, camera
        self._wait_ns = round(config.sync_wait * 1e9)
        self._transforms = TransformBuffer()
        self._assembler = FrameAssembler(config, self._transforms, str(bag.path))
        self._assembler.expects_depth = bool(camera.depth)
        self._waiting: deque[_Waiting] = deque()
        self._flat = 0
        self._first_problem = ""

    def add(self, record: Record, image: Future[Any]) -> Iterator[Frame | InputError]:
        waiting = self._waiting
        while waiting and (
            record.time_ns - waiting[0].time_ns > self._wait_ns or len(waiting) == _LONGEST_RUN
        ):
            yield self._release()
        if record.topic == self._camera.image:
            self.images += 1
            waiting.append(_Waiting(record.time_ns, image))
        else:
            try:
                self._add_context(record.topic, record.decode())
            except InputError as error:
                yield self._bag.placed(error, record.time_ns)
        while waiting and self._is_ready(waiting[0].image):
            yield self._release()

    def finish(self) -> Iterator[Frame | InputError]:
        while self._waiting:
            yield self._release()
        if self._flat:
            share = f"{self._flat} of {self.images} frames"
            _log.warning("%s: %s have no 3D: %s", self._bag.path, share, self._first_problem)

    def _add_context(self, topic: str, message: Any) -> None:
        if topic == self._camera.depth:
            self._assembler.add_depth(message)
        elif topic == self._camera.camera_info:
            self._assembler.add_camera_info(message)
        else:
            self._transforms.add(message, static=topic in self._camera.static_transforms)

    def _is_ready(self, image: Future[Any]) -> bool:
        return bool(image.exception()) or self._assembler.is_ready(image.result()[0])

    def _release(self) -> Frame | InputError:
        time_ns, image = self._waiting.popleft()
        try:
            message, rgb = image.result()
        except InputError as error:
            return self._bag.placed(error, time_ns)
        frame = self._assembler.assemble(message, decode=lambda *_: rgb)
        if self._assembler.problem:
            self._flat += 1
            self._first_problem = self._first_problem or self._assembler.problem
        return replace(frame, source=str(self._bag.path))
