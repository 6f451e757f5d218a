"""A bag as one stream of messages, however it is split, compressed or damaged."""

import shutil
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import zstandard
from rosbags.serde import SerdeError
from tqdm import tqdm

from sgg_perception.errors import InputError
from sgg_perception.io.bags.definitions import typestore
from sgg_perception.io.bags.discovery import bag_files
from sgg_perception.io.bags.storage import (
    END_OF_TIME,
    Contents,
    Storage,
    Topic,
    has_log,
    log_of,
    storage_for,
    topic_name,
)


class Record(NamedTuple):
    """One message, as it was recorded."""

    topic: str
    type: str
    time_ns: int
    """When it was recorded, which is later than its stamp."""
    data: bytes
    """CDR, as rclpy publishes and deserializes it, also from a ROS 1 bag."""

    def decode(self) -> Any:
        try:
            return typestore().deserialize_cdr(self.data, self.type)
        except (SerdeError, IndexError, AssertionError) as error:
            raise InputError(
                f"a message on {self.topic} is damaged, or is another version of {self.type}"
            ) from error


@dataclass(frozen=True)
class _Split:
    file: Path
    storage: Storage
    contents: Contents
    indexed: bool


class Bag:
    """A bag, open for reading inside a `with` block. Nothing in or beside it is ever written.

    Raises `InputError` if nothing can be read. If only a part can, `damage` says why; look at it
    after reading, since some damage only shows then.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        files, missing = bag_files(path)
        self.damage = [f"{name} is missing" for name in missing]
        self._cleanup = ExitStack()
        self._kept: dict[Path, Path] = {}
        if len(files) == 1:  # Several splits are unpacked in turn instead, to spare the disk.
            with self._noting_damage(files[0]):
                self._kept[files[0]] = self._cleanup.enter_context(_unpacked(files[0]))
            files = list(self._kept)
        self._splits = [split for file in files if (split := self._survey(file))]
        if not self._splits:
            self.close()
            raise InputError(
                f"{path}: {'; '.join(self.damage) or 'no .mcap or .db3 file is in it'}"
            )

        self.topics: dict[str, Topic] = {}
        for topic in (topic for split in self._splits for topic in split.contents.topics):
            name = topic_name(topic.name)
            known = self.topics.get(name, Topic(name, topic.type, 0))
            self.topics[name] = known._replace(messages=known.messages + topic.messages)
        used = [s.contents for s in self._splits if any(t.messages for t in s.contents.topics)]
        self.start_ns = min((contents.start_ns for contents in used), default=0)
        self.end_ns = max((contents.end_ns for contents in used), default=0)

    def records(
        self, topics: Collection[str], start_ns: int = 0, stop_ns: int = END_OF_TIME
    ) -> Iterator[Record]:
        """The messages of `topics` that were recorded from `start_ns` until before `stop_ns`."""
        for split in self._splits:
            held, first, last = split.contents
            wanted = {t.name for t in held if t.messages and topic_name(t.name) in topics}
            if not wanted or last < start_ns or first >= stop_ns:
                continue
            with self._noting_damage(split.file), self._readable(split.file) as file:
                if split.indexed:
                    rows = split.storage.read(file, wanted, start_ns, stop_ns)
                else:
                    rows = split.storage.scan(file)
                for topic, kind, time_ns, data in rows:
                    if topic in wanted and start_ns <= time_ns < stop_ns:
                        yield Record(topic_name(topic), kind, time_ns, _decompressed(data))

    @property
    def seconds(self) -> float:
        return (self.end_ns - self.start_ns) / 1e9

    def placed(self, error: InputError, time_ns: int) -> InputError:
        """The error, with the bag and the moment that it belongs to."""
        return InputError(f"{self.path} at {(time_ns - self.start_ns) / 1e9:.2f} s: {error}")

    def topics_of(self, *types: str) -> list[str]:
        """The names of the topics that hold messages of these types."""
        return sorted(t.name for t in self.topics.values() if t.type in types and t.messages)

    def incomplete(self) -> InputError | None:
        """The error that marks a result from this bag as partial, if it is."""
        if not self.damage:
            return None
        return InputError(f"{self.path}: the result is partial: {'; '.join(self.damage)}")

    def close(self) -> None:
        self._cleanup.close()

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _survey(self, original: Path) -> _Split | None:
        with self._noting_damage(original), self._readable(original) as file:
            storage = storage_for(_head(file))
            try:
                contents = storage.contents(file)
            except Exception:  # The scan finds out how much is whole, and reports the rest.
                contents = None
            if contents:
                return _Split(original, storage, contents, indexed=True)
            counts: Counter[tuple[str, str]] = Counter()
            start, end, known_damage = END_OF_TIME, 0, len(self.damage)
            with self._noting_damage(original):
                for topic, kind, time_ns, _ in storage.scan(file):
                    counts[topic, kind] += 1
                    start, end = min(start, time_ns), max(end, time_ns)
            if counts or len(self.damage) == known_damage:
                topics = [Topic(*key, count) for key, count in counts.items()]
                return _Split(original, storage, Contents(topics, start, end), indexed=False)
        return None

    @contextmanager
    def _readable(self, file: Path) -> Iterator[Path]:
        if file in self._kept:
            yield self._kept[file]
        else:
            with _unpacked(file) as plain:
                yield plain

    @contextmanager
    def _noting_damage(self, file: Path) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Five libraries are at work, each with errors of its own.
            if isinstance(error, InputError | OSError):
                cause = str(error)
            else:
                cause = "the file is cut short or damaged"
            note = cause if file == self.path else f"{file.name}: {cause}"
            if note not in self.damage:
                self.damage.append(note)


@contextmanager
def _unpacked(file: Path) -> Iterator[Path]:
    """The file itself, or a temporary copy if it is compressed or reading would change it."""
    compressed = _head(file).startswith(zstandard.FRAME_HEADER)
    if not compressed and not has_log(file):
        yield file
        return
    with TemporaryDirectory(prefix="sgg-") as folder:
        copy = Path(folder, "split")
        if compressed:
            _unpack(file, copy)
        else:
            shutil.copyfile(file, copy)
            shutil.copyfile(log_of(file), log_of(copy))
        yield copy


def _unpack(file: Path, copy: Path) -> None:
    label, size = f"unpacking {file.name}", file.stat().st_size
    with (
        file.open("rb") as packed,
        copy.open("wb") as plain,
        tqdm.wrapattr(packed, "read", size, desc=label, leave=False, disable=None) as watched,
    ):
        zstandard.ZstdDecompressor().copy_stream(watched, plain)


def _head(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(64)


def _decompressed(data: bytes) -> bytes:
    # CDR starts with a zero byte, so a compressed message shows without any metadata.
    if data.startswith(zstandard.FRAME_HEADER):
        return zstandard.ZstdDecompressor().decompressobj().decompress(data)
    return data
