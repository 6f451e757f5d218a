"""A bag's camera messages, in the order of recording or in the order that pairing needs."""

import logging
from collections.abc import Iterator
from itertools import count, islice
from math import inf
from typing import Any, NamedTuple

from sgg_perception.config.stages import SensorSettings
from sgg_perception.errors import InputError
from sgg_perception.io.bags.camera_topics import Role, find_camera
from sgg_perception.io.bags.reader import Bag, Record
from sgg_perception.io.bags.storage import END_OF_TIME
from sgg_perception.io.frame_selection import Selection
from sgg_perception.sensors.assembler import FrameAssembler
from sgg_perception.sensors.inbox import Inbox
from sgg_perception.sensors.shot import Shot
from sgg_perception.sensors.transforms import TransformBuffer
from sgg_perception.sensors.video_packets import VideoDecoder

# Reading starts this much early, for the depth and transforms that precede the first image.
_LEAD_NS = 2_000_000_000

_log = logging.getLogger(__name__)


class Played(NamedTuple):
    role: Role
    record: Record
    message: Any
    """Decoded. For a video packet, it is the image that the packet completed."""
    arrival_ns: int
    """When it was recorded; or 0 in a simulation's first moment, whose stamp is rightly 0."""
    shot: Shot | None = None
    """For an image in pairing order."""


class Playback:
    """Raises `InputError` if the bag is of no use, and yields one for each part that is not."""

    def __init__(self, bag: Bag, settings: SensorSettings, selection: Selection) -> None:
        self.bag = bag
        self.camera = find_camera(bag, selection.topic, selection.depth_topic, selection.info_topic)
        self.expected = selection.estimate(bag.topics[self.camera.image].messages, bag.seconds)
        self.start_ns = bag.start_ns + round(selection.start * 1e9)
        self.assembler = FrameAssembler(settings, TransformBuffer(), str(bag.path))
        self.assembler.name_topics(self.camera.image, self.camera.depth)
        self.assembler.expects_depth = bool(self.camera.depth)
        self.assembler.expects_depth_info = bool(self.camera.depth_info)
        self._selection, self._sync_wait = selection, settings.sync_wait
        self._stop_ns = bag.start_ns + round(min(selection.end * 1e9, END_OF_TIME))
        self._video = VideoDecoder()
        self._images = 0

    def as_recorded(self) -> Iterator[Played | InputError]:
        """The selected images, among the other messages that they need."""
        numbers = count()
        for played in self._decoded():
            if isinstance(played, InputError) or played.role != "image":
                yield played
            elif self._is_selected(played.record) and next(numbers) % self._selection.stride == 0:
                self._images += 1
                yield played

    def in_pairing_order(self) -> Iterator[Played | InputError]:
        """As recorded, but each image follows what the node would have made it wait for."""
        assembler = self.assembler
        inbox = Inbox(lambda waiting: assembler.is_ready(waiting[1]), self._sync_wait)

        def due(now: float) -> Iterator[Played]:
            for (played, image), _ in inbox.take_all(now):
                yield played._replace(shot=assembler.gather(image))

        for played in self.as_recorded():
            if isinstance(played, InputError):
                yield played
                continue
            now = (played.record.time_ns - self.bag.start_ns) / 1e9
            just_before = now - 1e-7  # What comes as the wait ends is still in time.
            yield from due(just_before)
            if played.role == "image":
                inbox.put((played, assembler.add_image(played.message, played.arrival_ns)), now)
            else:
                self._add_context(played.role, played.message, played.arrival_ns)
                yield played
            yield from due(just_before)
        yield from due(inf)

    def final_error(self) -> InputError | None:
        """What is wrong with the whole, once it has been played."""
        video, path = self._video, self.bag.path
        if error := self.bag.incomplete():
            return error
        if video.packets and not video.pictures:
            return InputError(f"{path}: the video on {self.camera.image} has no usable key frame")
        if lost := video.packets - video.pictures:
            cause = "they come before the first key frame, or are damaged"
            _log.warning("%s: %d video packets gave no picture: %s", path, lost, cause)
        return None if self._images else self._selection.nothing_in(path, self.bag.seconds)

    def _add_context(self, role: Role, message: Any, time_ns: int) -> None:
        assembler = self.assembler
        if role == "depth":
            assembler.add_depth(message, time_ns)
        elif role == "camera_info":
            assembler.add_camera_info(message, time_ns)
        elif role == "depth_camera_info":
            assembler.add_depth_info(message, time_ns)
        else:
            assembler.transforms.add(message, role == "tf_static", time_ns)

    def _decoded(self) -> Iterator[Played | InputError]:
        roles, last_image = self.camera.roles, None
        is_first_moment = self.camera.starts_at_zero
        for record in self._records():
            role = roles[record.topic]
            is_passed_over = role == "image" and not self._is_selected(record)
            if is_passed_over and not self.camera.is_video:
                continue
            try:
                message = record.decode()
            except InputError as error:
                yield self.bag.placed(error, record.time_ns)
                continue
            if role == "image" and last_image:
                is_first_moment = False
            arrival_ns = 0 if is_first_moment else record.time_ns
            if role != "image":
                yield Played(role, record, message, arrival_ns)
                continue
            last_image = record
            try:
                yield from (
                    Played(role, record, image, arrival_ns) for image in self._video.images(message)
                )
            except InputError as error:
                raise InputError(f"{self.bag.path}: {record.topic}: {error}") from error
        if last_image:
            yield from (
                Played("image", last_image, image, last_image.time_ns)
                for image in self._video.finish()
            )

    def _records(self) -> Iterator[Record]:
        bag, camera = self.bag, self.camera
        lead_ns = max(self.start_ns - _LEAD_NS, 0)
        # These may have been sent only once, long before.
        yield from bag.records(camera.static_transforms, stop_ns=lead_ns)
        for topic in (camera.camera_info, camera.depth_info):
            yield from islice(bag.records([topic], stop_ns=lead_ns), 1)
        if camera.is_video:  # So may a key frame, and the parameters of the codec.
            yield from bag.records([camera.image], stop_ns=lead_ns)
        last_ns = min(self._stop_ns + round(self._sync_wait * 1e9), END_OF_TIME)
        yield from bag.records(camera.roles, lead_ns, last_ns)

    def _is_selected(self, record: Record) -> bool:
        return self.start_ns <= record.time_ns < self._stop_ns
