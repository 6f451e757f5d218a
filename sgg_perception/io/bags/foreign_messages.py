"""Messages that are not ROS 2's own, or that do not say what they are, as typed CDR."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from sgg_perception.io.bags.definitions import (
    CAMERA_TYPES,
    COMPRESSED_IMAGE,
    FFMPEG_PACKET,
    FOXGLOVE_VIDEO,
    TRANSFORMS,
    typestore,
)
from sgg_perception.io.messages import stamp_from_ns
from sgg_perception.sensors.stamps import stamp_to_ns
from sgg_perception.sensors.video_packets import header_of

UNTYPED = "no schema, and not a camera's message"
_VIDEO = (FFMPEG_PACKET, FOXGLOVE_VIDEO)


def ros2_name(name: str) -> str:
    """ROS 1, and some writers of ROS 2 bags, leave out the `msg`."""
    if name.count("/") == 1:
        name = name.replace("/", "/msg/")
    return TRANSFORMS if name == "tf/msg/tfMessage" else name


def ros1_type(name: str) -> str:
    """The type of what `ros1_to_cdr` gives."""
    return COMPRESSED_IMAGE if ros2_name(name) in _VIDEO else ros2_name(name)


def ros1_to_cdr(data: bytes, name: str, definition: str) -> bytes:
    name, store = ros2_name(name), typestore()
    if name not in _VIDEO:
        return bytes(store.ros1_to_cdr(data, name))
    # ROS 1's video packets have had several layouts, so the bag's own definition is used.
    packet: Any = _ros1_store(name, definition).deserialize_ros1(data, name)
    theirs = header_of(packet)
    stamp = stamp_from_ns(stamp_to_ns(theirs.stamp), store.types)
    header = store.types["std_msgs/msg/Header"](stamp, theirs.frame_id)
    codec = packet.encoding if name == FFMPEG_PACKET else packet.format
    image = store.types[COMPRESSED_IMAGE](header, codec, packet.data)
    return bytes(store.serialize_cdr(image, COMPRESSED_IMAGE))


def guess_type(data: bytes) -> str:
    """The camera message that these bytes are, to the last one. CDR leaves little to chance."""
    for name in CAMERA_TYPES:
        with suppress(Exception):  # The wrong layout fails in any way.
            message = typestore().deserialize_cdr(data, name)
            if len(getattr(message, "data", getattr(message, "transforms", "?"))):
                return name
    return UNTYPED


@lru_cache(maxsize=4)
def _ros1_store(name: str, definition: str) -> Typestore:
    store = get_typestore(Stores.ROS1_NOETIC)
    store.register({name: get_types_from_msg(definition, name)[name]})
    return store
