"""Writes a ROS 2 bag."""

from pathlib import Path
from typing import Any, Final

from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer, WriterError

from sgg_perception.errors import InputError
from sgg_perception.io.bags.definitions import typestore

# Version 9 turned the QoS field into a list, which Humble's rosbag2 fails to parse.
_ROSBAG2_VERSION: Final = 8
_DEFAULT = QosTime(0, 0)
_LATCHED = Qos(
    history=QosHistory.KEEP_LAST,
    depth=1,
    reliability=QosReliability.RELIABLE,
    durability=QosDurability.TRANSIENT_LOCAL,
    deadline=_DEFAULT,
    lifespan=_DEFAULT,
    liveliness=QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=_DEFAULT,
    avoid_ros_namespace_conventions=False,
)


class BagWriter:
    """A new folder with one MCAP file, which embeds the definitions of its messages.

    Leaving the `with` block completes the bag, also on an error or Ctrl-C.
    """

    def __init__(self, path: Path) -> None:
        try:
            self._writer = Writer(path, version=_ROSBAG2_VERSION, storage_plugin=StoragePlugin.MCAP)
            self._writer.open()
        except WriterError as error:
            raise InputError(str(error)) from error
        self._connections: dict[str, Connection] = {}

    def write(self, topic: str, message: Any, time_ns: int) -> None:
        """`message` is made from `typestore().types`."""
        kind = message.__msgtype__
        self.write_serialized(topic, kind, typestore().serialize_cdr(message, kind), time_ns)

    def write_serialized(
        self, topic: str, kind: str, data: bytes | memoryview, time_ns: int, latched: bool = False
    ) -> None:
        """A player offers a `latched` topic as transient local."""
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic,
                kind,
                typestore=typestore(),
                offered_qos_profiles=[_LATCHED] if latched else [],
            )
        self._writer.write(self._connections[topic], max(time_ns, 0), data)

    def close(self) -> None:
        self._writer.close()

    def __enter__(self) -> "BagWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
