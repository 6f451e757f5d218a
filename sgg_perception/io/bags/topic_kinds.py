"""What an image topic holds, by its name and by its first messages."""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from sgg_perception.errors import InputError
from sgg_perception.sensors.clouds import is_cloud
from sgg_perception.sensors.depth_encodings import decode_depth
from sgg_perception.sensors.encodings import decode_pixels, unpacked
from sgg_perception.sensors.pictures import read_picture
from sgg_perception.sensors.stamps import JUMP_NS, stamp_to_ns
from sgg_perception.sensors.topic_names import base_topic, words_of
from sgg_perception.sensors.video_packets import codec_of, header_of

Kind = Literal["colour", "grey", "depth", "cloud", "other"]

_DEPTH = "depth|range|tof|stereo|zimage"
_INTENSITY = "ir\\d?|infra(red)?\\d?|thermal|amplitude|intensity|gr[ae]y|mono"
# Cameras publish these in depth's encodings. A distance runs along the ray, and not along z.
_LOOKALIKES = (
    "conf|confidence|quality|disparity|variance|stddev|noise|sigma|uncertainty|error|normals?|"
    "distance|radial|segmentation|semantic|instance|labels?|mask|flow"
)
_MOST_MEGAPIXELS = 64
_WIDEST_CAMERA = 4  # A spinning lidar's grid is far wider than it is high.


class Sample(NamedTuple):
    kind: Kind
    frame_id: str = ""
    decodes: bool = False
    is_video: bool = False
    resembles_depth: bool = False
    is_named_depth: bool = False
    starts_at_zero: bool = False
    """Whether its first stamp is 0 as a simulation's is, and not for want of a stamp."""


def sample_of(topic: str, messages: Sequence[Any]) -> Sample:
    """By the first of the messages that decodes."""
    samples = (_sample(topic, message) for message in messages)
    first = next(samples, Sample("depth" if "compressedDepth" in topic else "colour"))
    sample = first if first.decodes else next((s for s in samples if s.decodes), first)
    stamps = [stamp_to_ns(header_of(message).stamp) for message in messages[:2]]
    return sample._replace(
        starts_at_zero=len(stamps) == 2 and stamps[0] == 0 < stamps[1] <= JUMP_NS
    )


def _sample(topic: str, message: Any) -> Sample:
    frame_id, named = header_of(message).frame_id.lstrip("/"), _named(topic)
    if is_cloud(message):
        is_grid = 1 < message.height > message.width / _WIDEST_CAMERA
        is_cameras = is_grid or "optical" in frame_id
        return Sample("cloud" if is_cameras else "other", frame_id, True, is_named_depth=is_cameras)
    if codec_of(message):
        return Sample("colour", frame_id, decodes=True, is_video=True)
    encoding = _encoding(message)
    is_numbers = bool(re.search("(16|32|64)[USF]C1|compressedDepth", encoding + topic))
    is_deep_grey = encoding.startswith("mono16")
    kind: Kind = "grey" if is_deep_grey or encoding.startswith(("mono", "8UC1")) else "colour"
    if (is_numbers and named in ("", "depth")) or (is_deep_grey and named == "depth"):
        kind = "depth"
    elif is_numbers:
        kind = "grey" if named == "intensity" and encoding.startswith("16U") else "other"
    try:
        (decode_depth if kind == "depth" else decode_pixels)(message, _MOST_MEGAPIXELS)
        decodes = True
    except InputError:
        decodes = False
    resembles_depth = (is_numbers or is_deep_grey) and named != "intensity"
    is_named_depth = named == "depth" and (kind == "depth" or "depth" in topic.lower())
    return Sample(kind, frame_id, decodes, False, resembles_depth, is_named_depth)


def _named(topic: str) -> str:
    """What the last telling word of the name says, so that `depth_camera/ir` is not depth."""
    for part in reversed(base_topic(topic).split("/")):
        words = words_of(part)
        if any(re.fullmatch(_LOOKALIKES, word) for word in words):
            return "lookalike"
        if "depth" in part.lower():  # as in `aligned_depth_to_infra1`
            return "depth"
        for meaning, pattern in (("intensity", _INTENSITY), ("depth", _DEPTH)):
            if any(re.fullmatch(pattern, word) for word in words):
                return meaning
    return ""


def _encoding(message: Any) -> str:
    try:
        message = unpacked(message, _MOST_MEGAPIXELS)
        encoding = str(getattr(message, "encoding", None) or message.format)
        if hasattr(message, "encoding") or ";" in encoding:
            return encoding
        pixels = read_picture(message.data, _MOST_MEGAPIXELS)  # A bare "png" does not say.
    except (InputError, AttributeError):
        return str(getattr(message, "format", ""))
    names = {np.dtype("u1"): "mono8", np.dtype("u2"): "mono16", np.dtype("f4"): "32FC1"}
    return names[pixels.dtype] if pixels.ndim == 2 else "rgb8"
