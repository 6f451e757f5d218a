"""Colour pixels from image messages and files. One decoder serves the node and bags, so they agree.

Messages are duck-typed: rclpy's and rosbags' both work, `Image` and `CompressedImage` alike.
A result may be a read-only view of the message's own bytes.
"""

from __future__ import annotations

import struct
import zlib
from types import SimpleNamespace
from typing import Any, NamedTuple

import cv2
import numpy as np
import zstandard
from numpy.typing import NDArray

from sgg_perception.errors import InputError
from sgg_perception.frame import check_image_size
from sgg_perception.sensors.pictures import WHITE, read_picture
from sgg_perception.sensors.tone_mapping import ToneMapper


class Layout(NamedTuple):
    dtype: str
    channels: int
    to_rgb: int | None = None
    """OpenCV's conversion code; None for what is RGB already."""


_CHANNEL_ORDERS = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    # ROS names a mosaic by its first row, OpenCV by its second row and column.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
}
_COLOUR = {
    **{
        f"{order}{bits}": Layout(f"u{bits // 8}", channels, to_rgb)
        for order, (channels, to_rgb) in _CHANNEL_ORDERS.items()
        for bits in (8, 16)
    },
    "yuv422": Layout("u1", 2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": Layout("u1", 2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": Layout("u1", 2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": Layout("u1", 2, cv2.COLOR_YUV2RGB_YUY2),
    "nv12": Layout("u1", 1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": Layout("u1", 1, cv2.COLOR_YUV2RGB_NV21),
    # What cv_bridge calls an OpenCV image that was passed through without a name.
    "8UC1": Layout("u1", 1, cv2.COLOR_GRAY2RGB),
    "8UC3": Layout("u1", 3, cv2.COLOR_BGR2RGB),
    "8UC4": Layout("u1", 4, cv2.COLOR_BGRA2RGB),
    "16UC1": Layout("u2", 1, cv2.COLOR_GRAY2RGB),
}
_PLANAR = ("nv12", "nv21")
# Height, width, byte order, step, and the length of the encoding's name, which follows.
_ZSTD_HEADER = struct.Struct("<IIBII")
_LARGEST_PIXEL = 16  # bytes, with room for row padding


def decode_image(message: Any, max_megapixels: float) -> NDArray[np.uint8]:
    """Height x width x 3 RGB from an `Image` or `CompressedImage`. Raises `InputError`."""
    return ToneMapper()(decode_pixels(message, max_megapixels))


def decode_pixels(message: Any, max_megapixels: float) -> NDArray[Any]:
    """As `decode_image`, but 16 bits stay 16 bits, for the stream's own `ToneMapper`."""
    message = unpacked(message, max_megapixels)
    if not hasattr(message, "format"):
        return _to_rgb(colour_pixels(message, max_megapixels), message.encoding)
    if "compressedDepth" in message.format:
        raise InputError(f"format {message.format!r} is depth, where a camera image is expected")
    # image_transport writes "ORIGINAL; CODEC compressed STORED", and others only the codec.
    original, _, codec = (part.strip() for part in message.format.partition(";"))
    stored = codec.partition("compressed")[2].strip()
    if not stored and original in _COLOUR and (codec.startswith("tiff") or "bayer" in original):
        stored = original
    pixels = read_picture(message.data, max_megapixels)
    if pixels.ndim == 2:
        return _to_rgb(pixels, stored if "bayer" in stored and stored in _COLOUR else "mono8")
    # OpenCV takes whatever it compresses for BGR, so stored RGB comes out swapped.
    return _to_rgb(pixels, "bgr8" if stored.startswith("rgb") else "rgb8")


def decode_picture(
    data: bytes, max_megapixels: float, backdrop: tuple[int, int, int] = WHITE
) -> NDArray[np.uint8]:
    """RGB from the bytes of a picture file, as a viewer shows it. Raises `InputError`."""
    pixels = read_picture(data, max_megapixels, backdrop)
    return ToneMapper()(_to_rgb(pixels, "mono8" if pixels.ndim == 2 else "rgb8"))


def colour_pixels(message: Any, max_megapixels: float) -> NDArray[Any]:
    return raw_pixels(message, _COLOUR, max_megapixels)


def unpacked(message: Any, max_megapixels: float) -> Any:
    """The raw image in a message of image_transport's `zstd`; any other message as it is."""
    if getattr(message, "format", "") != "zstd":
        return message
    data = memoryview(message.data)
    try:
        height, width, is_bigendian, step, length = _ZSTD_HEADER.unpack_from(data)
        check_image_size(width, height, max_megapixels)
        end = _ZSTD_HEADER.size + length
        encoding, body = bytes(data[_ZSTD_HEADER.size : end]).decode(), data[end:]
        most = 2 * height * min(step, width * _LARGEST_PIXEL) + 1
        if bytes(body[:4]) == zstandard.FRAME_HEADER:
            pixels = zstandard.ZstdDecompressor().stream_reader(bytes(body)).read(most)
        else:  # Despite its name, the transport has long written gzip.
            pixels = zlib.decompressobj(zlib.MAX_WBITS + 32).decompress(body, most)
    except (struct.error, UnicodeDecodeError, zlib.error, zstandard.ZstdError) as error:
        raise InputError(f"the zstd image is damaged: {error}") from error
    layout = {"width": width, "height": height, "step": step, "is_bigendian": is_bigendian}
    return SimpleNamespace(encoding=encoding, data=pixels, **layout)


def raw_pixels(message: Any, layouts: dict[str, Layout], max_megapixels: float) -> NDArray[Any]:
    """A raw image's own values, checked, without row padding and in this machine's byte order."""
    encoding, width, height = message.encoding, int(message.width), int(message.height)
    if encoding not in layouts:
        raise InputError(f"encoding {encoding!r} is not supported here; use {', '.join(layouts)}")
    check_image_size(width, height, max_megapixels)
    name = f"a {width}x{height} {encoding} image"
    if not width or not height:
        raise InputError(f"{name} has no pixels")

    layout = layouts[encoding]
    dtype = np.dtype(layout.dtype).newbyteorder(">" if message.is_bigendian else "<")
    row_bytes = width * layout.channels * dtype.itemsize
    data = np.frombuffer(message.data, np.uint8)
    rows, step = height, int(message.step) or row_bytes
    if encoding in _PLANAR:
        if width % 2 or height % 2:
            raise InputError(f"{name} cannot exist: both sides must be even")
        rows = height * 3 // 2
        if data.size == rows * width:  # some drivers count the colour plane into `step`
            step = width
    if step < row_bytes:
        raise InputError(f"{name} needs {row_bytes} bytes a row, but its step is {step}")
    if data.size != rows * step:
        raise InputError(f"{name} with step {step} needs {rows * step} bytes, but has {data.size}")

    values = np.ascontiguousarray(data.reshape(rows, step)[:, :row_bytes]).view(dtype)
    shape = (rows, width) if layout.channels == 1 else (rows, width, layout.channels)
    return values.astype(layout.dtype, copy=False).reshape(shape)


def _to_rgb(pixels: NDArray[Any], encoding: str) -> NDArray[Any]:
    if pixels.dtype.kind == "f":
        raise InputError(
            "the picture holds floats, as depth does, where a camera image is expected"
        )
    conversion = _COLOUR[encoding].to_rgb
    if conversion is None:
        return pixels
    height, width = pixels.shape[:2]
    if _COLOUR[encoding].channels == 2 and width % 2:  # OpenCV 4.5 would read past each row.
        raise InputError(f"a {width}x{height} image cannot be {encoding}: its width is odd")
    try:
        return np.asarray(cv2.cvtColor(pixels, conversion))
    except cv2.error as error:
        raise InputError(f"a {width}x{height} image cannot be {encoding}: {error.err}") from error
