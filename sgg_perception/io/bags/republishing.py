"""A bag's messages as a replay sends them, so that a node makes of them what `sgg run` does.

The node sees neither the bag's topic names nor its times of recording. What those say is written
into the messages.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sgg_perception.errors import InputError
from sgg_perception.io.bags.definitions import IMAGE, typestore
from sgg_perception.io.bags.playback import Playback, Played
from sgg_perception.io.messages import image_to_message, stamp_from_ns
from sgg_perception.sensors.alignment import Geometry
from sgg_perception.sensors.stamps import stamp_to_ns
from sgg_perception.sensors.video_packets import VideoImage


class Outgoing(NamedTuple):
    type: str
    data: bytes
    stamp_ns: int


def with_depth_info(
    messages: Iterable[Played | InputError], playback: Playback
) -> Iterator[Played | InputError]:
    """Rectified depth beside a raw image gets a `CameraInfo` of its own, which says so."""
    geometry = playback.assembler.geometry
    lacks_info = geometry.depth and not geometry.image and not playback.camera.depth_info
    for played in messages:
        if lacks_info and isinstance(played, Played) and played.role == "camera_info":
            yield played._replace(role="depth_camera_info")
        yield played


def outgoing(played: Played, geometry: Geometry) -> Outgoing:
    record, types = played.record, typestore().types
    kind, message, arrival_ns = record.type, played.message, played.arrival_ns or 1
    is_rectified = {
        "camera_info": geometry.image,
        "depth_camera_info": geometry.image if geometry.depth is None else geometry.depth,
    }
    if isinstance(message, VideoImage):  # In lockstep, each message must give one graph.
        rgb, header = message.data.reshape(message.height, message.width, 3), message.header
        kind, message = (
            IMAGE,
            image_to_message(rgb, stamp_to_ns(header.stamp), header.frame_id, types),
        )
    elif is_rectified.get(played.role):
        message = _rectified(message)
    headers = [part.header for part in getattr(message, "transforms", [message])]
    unstamped = [header for header in headers if not stamp_to_ns(header.stamp)]
    if unstamped:  # A copy, as the playback's own assembler still holds the message.
        message = _restamped(message, stamp_from_ns(arrival_ns, types))
    is_unchanged = message is played.message
    data = record.data if is_unchanged else bytes(typestore().serialize_cdr(message, kind))
    return Outgoing(kind, data, stamp_to_ns(headers[0].stamp) or arrival_ns if headers else 0)


def _rectified(info: Any) -> Any:
    k = info.p.reshape(3, 4)[:, :3].ravel() if info.p[0] else info.k
    return replace(info, distortion_model="plumb_bob", d=np.zeros(5), k=k)


def _restamped(message: Any, stamp: Any) -> Any:
    if hasattr(message, "transforms"):
        return replace(message, transforms=[_restamped(t, stamp) for t in message.transforms])
    if stamp_to_ns(message.header.stamp):
        return message
    return replace(message, header=replace(message.header, stamp=stamp))
