"""One storage file of a bag: MCAP, sqlite3 or ROS 1."""

import sqlite3
from collections import Counter
from collections.abc import Collection, Generator, Iterator
from contextlib import closing
from itertools import starmap
from pathlib import Path
from typing import NamedTuple, Protocol

from mcap.reader import NonSeekingReader, SeekingReader
from mcap.records import Channel, Message, Schema
from rosbags import rosbag1

from sgg_perception.errors import InputError
from sgg_perception.io.bags.definitions import CAMERA_TYPES
from sgg_perception.io.bags.foreign_messages import guess_type, ros1_to_cdr, ros1_type, ros2_name

END_OF_TIME = 2**63 - 1


class Topic(NamedTuple):
    name: str
    type: str
    messages: int


class Contents(NamedTuple):
    topics: list[Topic]
    start_ns: int
    end_ns: int


Row = tuple[str, str, int, bytes]
"""Topic, type, time of recording, and the message."""


class Storage(Protocol):
    """Each method may raise whatever its library does on a damaged file."""

    def contents(self, file: Path) -> Contents | None:
        """What the file's index says, or None if it has no index."""

    def read(self, file: Path, topics: Collection[str], start: int, stop: int) -> Iterator[Row]:
        """Messages by the index, in time order, from `start` up to but without `stop`."""

    def scan(self, file: Path) -> Iterator[Row]:
        """Every message in file order, without the index, as far as the file is whole."""


class Mcap:
    def __init__(self) -> None:
        self._guessed: dict[str, str] = {}

    def contents(self, file: Path) -> Contents | None:
        with file.open("rb") as stream:
            summary = SeekingReader(stream).get_summary()
        if not (summary and summary.statistics and summary.chunk_indexes and summary.schemas):
            return None
        statistics, topics = summary.statistics, []
        for number, channel in summary.channels.items():
            messages = statistics.channel_message_counts.get(number, 0)
            kind = _stated_type(summary.schemas.get(channel.schema_id), channel)
            if messages and not kind:
                with closing(self.read(file, [channel.topic], 0, END_OF_TIME)) as rows:
                    kind = next(rows)[1]
            topics.append(Topic(channel.topic, kind, messages))
        return Contents(topics, statistics.message_start_time, statistics.message_end_time)

    def read(
        self, file: Path, topics: Collection[str], start: int, stop: int
    ) -> Generator[Row, None, None]:
        with file.open("rb") as stream:
            reader = SeekingReader(stream, validate_crcs=True)
            found = reader.iter_messages(topics, starting_at=start, ending_before=stop)
            yield from starmap(self._row, found)

    def scan(self, file: Path) -> Iterator[Row]:
        with file.open("rb") as stream:
            found = NonSeekingReader(stream, validate_crcs=True).iter_messages(log_time_order=False)
            yield from starmap(self._row, found)

    def _row(self, schema: Schema | None, channel: Channel, message: Message) -> Row:
        topic, kind, data = channel.topic, _stated_type(schema, channel), message.data
        if not kind:
            kind = self._guessed[topic] = self._guessed.get(topic) or guess_type(data)
        elif schema and channel.message_encoding == "ros1" and kind in CAMERA_TYPES:
            data = ros1_to_cdr(data, schema.name, schema.data.decode())
        return topic, kind, message.log_time, data


def _stated_type(schema: Schema | None, channel: Channel) -> str:
    """Empty for CDR without a schema, which recorders write when they find no definition."""
    name, encoding = schema.name if schema else "", channel.message_encoding
    if encoding in ("cdr", ""):
        return ros2_name(name)
    if encoding == "ros1" and name:
        return ros1_type(name)
    return f"{name or 'no schema'}, in {encoding} and not in ROS 2's encoding"


class Sqlite:
    """rosbags' own reader gives up on a file that is cut short, and on `#` or `?` in its path."""

    def contents(self, file: Path) -> Contents:
        with closing(self._connect(file)) as database:
            topics = database.execute("SELECT id, name, type FROM topics").fetchall()
            counts = Counter(n for (n,) in database.execute("SELECT topic_id FROM messages"))
            times = "SELECT min(timestamp), max(timestamp) FROM messages"
            start, end = database.execute(times).fetchone()
        return Contents([Topic(n, t, counts[i]) for i, n, t in topics], start or 0, end or 0)

    def read(self, file: Path, topics: Collection[str], start: int, stop: int) -> Iterator[Row]:
        wanted = f"name IN ({','.join('?' * len(topics))}) AND timestamp >= ? AND timestamp < ?"
        return self._select(file, f"WHERE {wanted} ORDER BY timestamp", *topics, start, stop)

    def scan(self, file: Path) -> Iterator[Row]:
        return self._select(file, "ORDER BY messages.id")

    def _select(self, file: Path, clause: str, *values: str | int) -> Iterator[Row]:
        # CROSS JOIN keeps `messages` as the outer loop, so that rows stream and are never sorted.
        tables = "messages CROSS JOIN topics ON topics.id = topic_id"
        with closing(self._connect(file)) as database:
            query = f"SELECT name, type, timestamp, data FROM {tables} {clause}"
            yield from database.execute(query, values)

    def _connect(self, file: Path) -> sqlite3.Connection:
        # `immutable` creates nothing beside the file, but would skip a log.
        mode = "mode=ro" if has_log(file) else "immutable=1"
        uri = f"{file.resolve().as_uri()}?{mode}"
        database = sqlite3.connect(uri, uri=True, check_same_thread=False)
        # Lets a file that is shorter than its header says be read up to the cut.
        database.execute("PRAGMA writable_schema = ON")
        return database


def has_log(file: Path) -> bool:
    """Whether a recorder that was killed left sqlite3 messages in a write-ahead log."""
    log = log_of(file)
    return log.is_file() and log.stat().st_size > 0


def log_of(file: Path) -> Path:
    return file.with_name(f"{file.name}-wal")


class Ros1:
    """Messages come out as ROS 2 would have stored them."""

    def contents(self, file: Path) -> Contents:
        with rosbag1.Reader(file) as bag:
            topics = [Topic(c.topic, ros1_type(c.msgtype), c.msgcount) for c in bag.connections]
            return Contents(topics, bag.start_time, bag.end_time - 1)

    def read(self, file: Path, topics: Collection[str], start: int, stop: int) -> Iterator[Row]:
        with rosbag1.Reader(file) as bag:
            if wanted := [c for c in bag.connections if c.topic in topics]:
                for connection, time_ns, data in bag.messages(wanted, start, stop):
                    cdr = ros1_to_cdr(data, connection.msgtype, connection.msgdef.data)
                    yield connection.topic, ros1_type(connection.msgtype), time_ns, cdr

    def scan(self, file: Path) -> Iterator[Row]:
        raise InputError("its index is missing or damaged: run `rosbag reindex` on a copy")


def topic_name(topic: str) -> str:
    """With its leading slash, which users and some writers leave out."""
    return f"/{topic.strip('/')}"


def storage_for(head: bytes) -> Storage:
    """The format that a file's first 64 bytes announce."""
    if head.startswith(b"\x89MCAP"):
        return Mcap()
    if head.startswith(b"SQLite format 3"):
        return Sqlite()
    if head.startswith(b"#ROSBAG"):
        return Ros1()
    raise InputError("it is not an MCAP, sqlite3 or ROS 1 bag" if head else "the file is empty")
