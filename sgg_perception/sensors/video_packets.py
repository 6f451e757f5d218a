"""Video in messages: `CompressedImage`, `FFMPEGPacket` and Foxglove's `CompressedVideo`."""

from __future__ import annotations

import re
from functools import cached_property
from itertools import count
from types import SimpleNamespace
from typing import Any

from sgg_perception.errors import InputError

# Senders name the codec or their encoder: "h264", "libx264", "hevc_nvenc", "h264;nv12;bgr8".
_CODECS = {
    "264|avc": ("H.264", "h264"),
    "265|hevc": ("H.265", "hevc"),
    "av1": ("AV1", "libdav1d"),
    "vp9": ("VP9", "vp9"),
    "vp8": ("VP8", "vp8"),
}
_MOST_DELAYED = 64


def import_pyav(codec: str) -> Any:
    try:
        import av
    except ImportError as error:
        raise InputError(
            f"{codec} video needs PyAV, which is the optional extra `video`: pip install av"
        ) from error
    return av


def codec_of(message: Any) -> tuple[str, str] | None:
    """The usual name of a video packet's codec, and FFmpeg's. None for any other message."""
    name = message.encoding if hasattr(message, "pts") else getattr(message, "format", "")
    for pattern, codec in _CODECS.items():
        if re.search(pattern, name.lower()):
            return codec
    is_packet = hasattr(message, "pts") or not hasattr(message, "header")
    return (name, re.split("[;/]", name)[0]) if is_packet else None


def header_of(message: Any) -> Any:
    if hasattr(message, "header"):
        return message.header
    return SimpleNamespace(stamp=message.timestamp, frame_id=message.frame_id)


class VideoImage:
    """A decoded picture with the fields of an `Image`. It becomes RGB only if it is used."""

    encoding = "rgb8"
    is_bigendian = 0

    def __init__(self, header: Any, picture: Any) -> None:
        self.header, self._picture = header, picture
        self.width, self.height, self.step = picture.width, picture.height, 3 * picture.width

    @cached_property
    def data(self) -> Any:
        return self._picture.to_ndarray(format="rgb24").reshape(-1)


class VideoDecoder:
    """One topic's decoder. It must see every message in order, also those that will be skipped."""

    def __init__(self) -> None:
        self.packets = self.pictures = 0
        self._codec: tuple[str, str] | None = None
        self._context: Any = None
        self._headers: dict[int, Any] = {}
        self._numbers = count()

    def images(self, message: Any) -> list[Any]:
        """The images that a message completes. A message that is no video packet is its own.

        A packet gives none before the first key frame, or while the codec holds pictures back.
        """
        if (codec := codec_of(message)) is None:
            return [message]
        av = import_pyav(codec[0])
        if codec != self._codec:
            try:
                self._context = av.CodecContext.create(codec[1], "r")
            except ValueError as error:
                raise InputError(f"PyAV has no decoder for {codec[0]!r} video") from error
            self._codec = codec
            self._context.thread_count = 1  # More would each hold a picture back.
        self.packets += 1
        if not len(message.data):  # FFmpeg would take it for the end of the stream.
            return []
        packet = av.Packet(bytes(message.data))
        packet.pts = next(self._numbers)
        self._headers[packet.pts] = header_of(message)
        self._headers.pop(packet.pts - _MOST_DELAYED, None)
        return self._decode(packet)

    def finish(self) -> list[Any]:
        """The images that were held back when the stream ended."""
        return self._decode(None) if self._context else []

    def _decode(self, packet: Any) -> list[Any]:
        try:
            pictures = self._context.decode(packet)
        except import_pyav("").FFmpegError:
            return []
        whole = [p for p in pictures if p.pts in self._headers and not p.is_corrupt]
        self.pictures += len(whole)
        return [VideoImage(self._headers[picture.pts], picture) for picture in whole]
