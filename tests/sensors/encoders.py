"""Messages as drivers and image_transport write them, with none of the package's own code.

A colour encoder is called once for a stream, and gives a function of the picture and its header.
"""

import gzip
import struct
from fractions import Fraction

import cv2
import numpy as np
import pytest
from rosbags.typesys import get_types_from_msg

from tests.io.recordings import STORE, make

_VIDEO_MESSAGES = {
    "ffmpeg_image_transport_msgs/msg/FFMPEGPacket": """
        std_msgs/Header header
        int32 width
        int32 height
        string encoding
        uint64 pts
        uint8 flags
        bool is_bigendian
        uint8[] data""",
    "foxglove_msgs/msg/CompressedVideo": """
        builtin_interfaces/Time timestamp
        string frame_id
        uint8[] data
        string format""",
}
for _name, _fields in _VIDEO_MESSAGES.items():
    STORE.register(get_types_from_msg(_fields, _name))


def octets(data):
    return np.frombuffer(bytes(data), np.uint8)


def raw(pixels, encoding, header):
    height, width = pixels.shape[:2]
    layout = {"height": height, "width": width, "is_bigendian": 0, "step": pixels[0].nbytes}
    data = octets(pixels.tobytes())
    return make("sensor_msgs/Image", header=header, encoding=encoding, data=data, **layout)


def compressed(kind, data, header):
    return make("sensor_msgs/CompressedImage", header=header, format=kind, data=octets(data))


def zstd(image, compress=gzip.compress):
    sizes = image.height, image.width, 0, image.step, len(image.encoding)
    data = struct.pack("<IIBII", *sizes) + image.encoding.encode() + compress(bytes(image.data))
    return compressed("zstd", data, image.header)


def rgb8():
    return lambda rgb, header: raw(rgb, "rgb8", header)


def zstd_colour():
    return lambda rgb, header: zstd(raw(rgb, "rgb8", header))


def tiff():
    """The transport hands OpenCV the pixels as they are, and OpenCV takes them for BGR."""
    return lambda rgb, header: compressed(
        "rgb8; tiff compressed ", cv2.imencode(".tiff", np.ascontiguousarray(rgb))[1], header
    )


def ten_bits():
    def encode(rgb, header):
        pixels = rgb.astype(np.uint16) * 4
        pixels[3, 3] = 65535
        return raw(pixels, "rgb16", header)

    return encode


def packets(encoder, pictures, b_frames=0, key_interval=10):
    """PyAV's packets for a list of pictures."""
    context = _video_encoder(encoder, pictures[0].shape, b_frames, key_interval)
    made = [_encode(context, rgb, number) for number, rgb in enumerate(pictures)]
    return [packet for some in (*made, context.encode(None)) for packet in some]


def video(encoder, kind):
    contexts, numbers = [], iter(range(10**6))

    def encode(rgb, header):
        contexts[:] = contexts or [_video_encoder(encoder, rgb.shape, 0, 10)]
        (packet,) = _encode(contexts[0], rgb, next(numbers))
        return video_message(kind, encoder, packet, header)

    return encode


def video_message(kind, encoder, packet, header):
    data, codec = octets(packet), f"h{encoder[-3:]}"
    if kind == "CompressedImage":
        return compressed(codec, data, header)
    if kind == "CompressedVideo":
        place = {"timestamp": header.stamp, "frame_id": header.frame_id}
        return make("foxglove_msgs/CompressedVideo", data=data, format=codec, **place)
    rest = {"width": 0, "height": 0, "pts": packet.pts, "flags": 0, "is_bigendian": False}
    name = "ffmpeg_image_transport_msgs/FFMPEGPacket"
    return make(name, header=header, encoding=encoder, data=data, **rest)


def _video_encoder(encoder, shape, b_frames, key_interval):
    context = pytest.importorskip("av").CodecContext.create(encoder, "w")
    context.height, context.width = shape[:2]
    context.pix_fmt, context.time_base = "yuv420p", Fraction(1, 10)
    rules = f"bframes={b_frames}:b-adapt=0:keyint={key_interval}:scenecut=0"
    context.options = {
        "preset": "ultrafast",
        "crf": "12",
        f"{encoder[3:]}-params": rules + ":log-level=none:pools=1" * (encoder == "libx265"),
        **({} if b_frames else {"tune": "zerolatency"}),
    }
    return context


def _encode(context, rgb, number):
    picture = pytest.importorskip("av").VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
    picture.pts = number
    return context.encode(picture)


def millimetres(depth, header, _=None):
    return raw(np.rint(depth * 1000).astype(np.uint16), "16UC1", header)


def float_metres(depth, header, _=None):
    return raw(np.where(depth > 0, depth, np.nan).astype(np.float32), "32FC1", header)


def float_millimetres(depth, header, _=None):
    return float_metres(depth * 1000, header)


def zstd_depth(depth, header, _=None):
    return zstd(millimetres(depth, header))


def rvl(depth, header, _=None):
    data = bytes(12) + rvl_bytes(np.rint(depth * 1000).astype(np.uint16))
    return compressed("16UC1; compressedDepth rvl", data, header)


def rvl_bytes(values):
    """As Wilson's paper gives it, after the width and the height."""
    pixels, nibbles, at, previous = values.ravel().tolist(), [], 0, 0

    def put(number):
        while number > 7:
            nibbles.append(number & 7 | 8)
            number >>= 3
        nibbles.append(number)

    while at < len(pixels):
        for is_reading in (False, True):
            start = at
            while at < len(pixels) and bool(pixels[at]) == is_reading:
                at += 1
            put(at - start)
        for value in pixels[start:at]:
            put(2 * (value - previous) if value >= previous else 2 * (previous - value) - 1)
            previous = value
    nibbles += [0] * (-len(nibbles) % 8)
    words = np.reshape(nibbles, (-1, 8)) @ 16 ** np.arange(7, -1, -1)
    return struct.pack("<II", *values.shape[::-1]) + words.astype("<u4").tobytes()


def points_of(depth, recording):
    """Height x width x 3, in the optical frame."""
    v, u = np.indices(depth.shape)
    return np.dstack([u, v, np.ones_like(u)]) @ np.linalg.inv(recording.k).T * depth[..., None]


def cloud(depth, header, recording, axes=None, organised=True):
    """With PCL's padding and colour after each point. `axes` turns the points, as Gazebo does."""
    points = points_of(np.where(depth > 0, depth, np.nan), recording)
    if axes is not None:
        points = points @ axes[:3, :3].T
    if not organised:
        points = points[depth > 0][None]
    padded = np.pad(points, ((0, 0), (0, 0), (0, 5))).astype(np.float32)
    fields = [
        make("sensor_msgs/PointField", name=name, offset=offset, datatype=7, count=1)
        for name, offset in (("x", 0), ("y", 4), ("z", 8), ("rgb", 16))
    ]
    return make(
        "sensor_msgs/PointCloud2",
        header=header,
        height=padded.shape[0],
        width=padded.shape[1],
        fields=fields,
        is_bigendian=False,
        point_step=32,
        row_step=padded[0].nbytes,
        data=octets(padded.tobytes()),
        is_dense=not organised,
    )
