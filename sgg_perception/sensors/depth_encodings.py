"""The values in a depth image, raw or compressed, in the sender's own unit."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgg_perception.errors import InputError
from sgg_perception.frame import check_image_size
from sgg_perception.sensors.encodings import Layout, raw_pixels, unpacked
from sgg_perception.sensors.pictures import read_picture

_DEPTH = {
    "16UC1": Layout("u2", 1),
    "mono16": Layout("u2", 1),
    "16SC1": Layout("i2", 1),
    "32SC1": Layout("i4", 1),
    "32FC1": Layout("f4", 1),
    "64FC1": Layout("f8", 1),
}
# compressedDepth starts with a format number and the two constants of its inverse-depth scale.
_HEADER = struct.Struct("<iff")
_RVL_SIZE = struct.Struct("<II")
_LONGEST_NUMBER = 11  # nibbles, for 32 bits


def decode_depth(message: Any, max_megapixels: float) -> NDArray[Any]:
    """Height x width integers or floats, for `DepthUnit` to make metres of. Raises `InputError`."""
    message = unpacked(message, max_megapixels)
    if not hasattr(message, "format"):
        return raw_pixels(message, _DEPTH, max_megapixels)
    kind, data = message.format, memoryview(message.data)
    has_header = "compressedDepth" in kind and bytes(data[:4]) != b"\x89PNG"
    body = data[_HEADER.size :] if has_header else data
    values = (_read_rvl if "rvl" in kind.lower() else read_picture)(body, max_megapixels)
    if values.ndim > 2 or values.dtype == np.uint8:
        raise InputError(f"format {kind!r} holds a picture, not depth: use compressedDepth")
    if not kind.startswith("32F") or values.dtype.kind == "f":
        return values
    if not has_header:
        raise InputError(f"format {kind!r} lacks the compressedDepth header that gives its scale")
    _, scale, offset = _HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        metres = np.float32(scale) / (values.astype(np.float32) - np.float32(offset))
    return np.where(values > 0, metres, np.float32(0))


def _read_rvl(data: memoryview, max_megapixels: float) -> NDArray[np.uint16]:
    """Wilson's RVL: by turns a count of holes, and a count of readings with each one's step."""
    damaged = InputError("the RVL image is cut short or damaged")
    if len(data) < _RVL_SIZE.size + 4:
        raise damaged
    width, height = _RVL_SIZE.unpack_from(data)
    check_image_size(width, height, max_megapixels)
    numbers = _rvl_numbers(data[_RVL_SIZE.size :])
    # Where a count stands is known only from the one before, so this part cannot be vectorised.
    listed, starts, at, filled = numbers.data, [], 0, 0
    while filled < width * height and at + 1 < len(listed):
        starts.append(at)
        filled += listed[at] + listed[at + 1]
        at += 2 + listed[at + 1]
    if not filled or filled != width * height or at > len(listed):
        raise damaged

    counts = np.add.outer(starts, (0, 1)).ravel()
    zigzag = np.delete(numbers[:at], counts)
    is_reading = np.repeat(np.tile([False, True], len(starts)), numbers[counts])
    values = np.zeros(filled, np.uint16)
    values[is_reading] = np.cumsum((zigzag >> 1) ^ -(zigzag & 1))
    return values.reshape(height, width)


def _rvl_numbers(data: memoryview) -> NDArray[np.int64]:
    """Each nibble holds three bits of a number, the lowest first, and one that says "more"."""
    octets = np.frombuffer(data, np.uint8, len(data) // 4 * 4).reshape(-1, 4)[:, ::-1].ravel()
    nibbles = np.column_stack([octets >> 4, octets & 15]).ravel()
    ends = np.flatnonzero(nibbles < 8)
    numbers = nibbles[ends].astype(np.int64)
    longer = np.arange(len(ends))
    for back in range(1, _LONGEST_NUMBER):
        longer = longer[ends[longer] >= back]
        longer = longer[nibbles[ends[longer] - back] >= 8]
        numbers[longer] = numbers[longer] << 3 | nibbles[ends[longer] - back] & 7
    return numbers
