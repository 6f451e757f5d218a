"""Pixels from image messages and files. One decoder serves the node and bags, so they agree.

Messages are duck-typed: rclpy's and rosbags' both work, `Image` and `CompressedImage` alike.
A result may be a read-only view of the message's own bytes.
"""

from __future__ import annotations

import struct
from io import BytesIO
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from sgg_perception.errors import InputError
from sgg_perception.frame import check_image_size


class _Layout(NamedTuple):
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
        f"{order}{bits}": _Layout(f"u{bits // 8}", channels, to_rgb)
        for order, (channels, to_rgb) in _CHANNEL_ORDERS.items()
        for bits in (8, 16)
    },
    "yuv422": _Layout("u1", 2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": _Layout("u1", 2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": _Layout("u1", 2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": _Layout("u1", 2, cv2.COLOR_YUV2RGB_YUY2),
    "nv12": _Layout("u1", 1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": _Layout("u1", 1, cv2.COLOR_YUV2RGB_NV21),
    # What cv_bridge calls an OpenCV image that was passed through without a name.
    "8UC1": _Layout("u1", 1, cv2.COLOR_GRAY2RGB),
    "8UC3": _Layout("u1", 3, cv2.COLOR_BGR2RGB),
    "8UC4": _Layout("u1", 4, cv2.COLOR_BGRA2RGB),
    "16UC1": _Layout("u2", 1, cv2.COLOR_GRAY2RGB),
}
_DEPTH = {"16UC1": _Layout("u2", 1), "mono16": _Layout("u2", 1), "32FC1": _Layout("f4", 1)}
_PLANAR = ("nv12", "nv21")
_FILE_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "PPM", "GIF")
# compressedDepth starts with a format number and the two constants of its inverse-depth scale.
_DEPTH_HEADER = struct.Struct("<iff")


def decode_image(message: Any, max_megapixels: float) -> NDArray[np.uint8]:
    """Height x width x 3 RGB from an `Image` or `CompressedImage`. Raises `InputError`."""
    if not hasattr(message, "format"):
        return _to_rgb(colour_pixels(message, max_megapixels), message.encoding)
    if "compressedDepth" in message.format:
        raise InputError(f"format {message.format!r} is depth, where a camera image is expected")
    # image_transport writes "ORIGINAL; CODEC compressed STORED", and others only the codec.
    original = message.format.partition(";")[0].strip()
    stored = message.format.partition("compressed")[2].strip()
    pixels = _read_picture(message.data, max_megapixels)
    if pixels.ndim == 2 and original.startswith("bayer") and original in _COLOUR and not stored:
        return _to_rgb(pixels, original)
    if pixels.ndim == 2:
        return _to_rgb(pixels, "mono8")
    # OpenCV takes whatever it compresses for BGR, so stored RGB comes out swapped.
    return _to_rgb(pixels, "bgr8" if stored.startswith("rgb") else "rgb8")


def decode_picture(data: bytes, max_megapixels: float) -> NDArray[np.uint8]:
    """RGB from the bytes of a picture file, upright by its EXIF tag. Raises `InputError`."""
    pixels = _read_picture(data, max_megapixels, upright=True)
    return _to_rgb(pixels, "mono8" if pixels.ndim == 2 else "rgb8")


def decode_depth(message: Any, max_megapixels: float) -> NDArray[np.float32]:
    """Height x width metres, 0 where there is no reading. Raises `InputError`.

    As in REP 118, integers are millimetres with 0 for no reading, and floats are metres with NaN
    or an infinity for none.
    """
    if hasattr(message, "format"):
        values = _compressed_depth(message, max_megapixels)
    else:
        values = _raw_pixels(message, _DEPTH, max_megapixels)
    if values.dtype.kind == "u":
        return np.divide(values, 1000, dtype=np.float32)
    return np.where(np.isfinite(values) & (values > 0), values, np.float32(0))


def colour_pixels(message: Any, max_megapixels: float) -> NDArray[Any]:
    """A raw image's own values, checked, without row padding and in this machine's byte order."""
    return _raw_pixels(message, _COLOUR, max_megapixels)


def _raw_pixels(message: Any, layouts: dict[str, _Layout], max_megapixels: float) -> NDArray[Any]:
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


def _to_rgb(pixels: NDArray[Any], encoding: str) -> NDArray[np.uint8]:
    if pixels.dtype != np.uint8:
        pixels = _to_8_bits(pixels)
    conversion = _COLOUR[encoding].to_rgb
    if conversion is None:
        return pixels
    try:
        return np.asarray(cv2.cvtColor(pixels, conversion), np.uint8)
    except cv2.error as error:
        height, width = pixels.shape[:2]
        raise InputError(f"a {width}x{height} image cannot be {encoding}: {error.err}") from error


def _to_8_bits(pixels: NDArray[Any]) -> NDArray[Any]:
    """Scale by the bits in use: sensors put 10, 12 or 14 of them into 16, and nothing says so."""
    bits = max(8, int(pixels[..., :3].max() if pixels.ndim == 3 else pixels.max()).bit_length())
    return cv2.convertScaleAbs(pixels, alpha=255 / (2 ** (bits + bits % 2) - 1))


def _read_picture(data: Any, max_megapixels: float, *, upright: bool = False) -> NDArray[Any]:
    """Grey as height x width of 8 or 16 bits, and all else as 8-bit RGB."""
    # Pillow reads the size before the pixels, and refuses a cut file that OpenCV would fill in.
    try:
        picture: Image.Image = Image.open(BytesIO(data), formats=_FILE_FORMATS)
        check_image_size(picture.width, picture.height, max_megapixels)
        if upright:
            picture = ImageOps.exif_transpose(picture) or picture
        if picture.mode.startswith("I"):
            return np.asarray(picture).clip(0, 65535).astype(np.uint16)
        return np.asarray(picture if picture.mode in ("L", "RGB") else picture.convert("RGB"))
    except InputError:
        raise
    except UnidentifiedImageError as error:
        formats = ", ".join(_FILE_FORMATS)
        raise InputError(f"these {len(data)} bytes are not a picture ({formats})") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"the picture is over the limit in megapixels: {error}") from error
    except Exception as error:  # Pillow's readers fail on damaged data in many ways
        raise InputError(f"the picture is damaged: {error}") from error


def _compressed_depth(message: Any, max_megapixels: float) -> NDArray[Any]:
    """Millimetres as uint16, or metres as float32."""
    kind, data = message.format, memoryview(message.data)
    if "rvl" in kind:
        raise InputError(
            f"RVL depth ({kind!r}) is not supported: set the publisher's format to png"
        )
    has_header = "compressedDepth" in kind and bytes(data[:4]) != b"\x89PNG"
    values = _read_picture(data[_DEPTH_HEADER.size :] if has_header else data, max_megapixels)
    if values.dtype != np.uint16:
        raise InputError(f"format {kind!r} holds an 8-bit picture, not depth: use compressedDepth")
    if not kind.startswith("32F"):
        return values
    if not has_header:
        raise InputError(f"format {kind!r} lacks the compressedDepth header that gives its scale")
    _, scale, offset = _DEPTH_HEADER.unpack_from(data)
    with np.errstate(all="ignore"):
        metres = np.float32(scale) / (values.astype(np.float32) - np.float32(offset))
    return np.where(values > 0, metres, np.float32(0))
