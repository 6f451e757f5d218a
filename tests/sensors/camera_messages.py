"""Stand-ins for the messages of a depth camera, with the fields of the real ones."""

from types import SimpleNamespace as Fields

import numpy as np


def header(seconds, frame_id):
    sec, nanosec = divmod(round(seconds * 1e9), 10**9)
    return Fields(stamp=Fields(sec=sec, nanosec=nanosec), frame_id=frame_id)


def transform(parent, child, seconds, translation=(0, 0, 0), quaternion=(0, 0, 0, 1)):
    pose = Fields(
        translation=Fields(**dict(zip("xyz", translation, strict=True))),
        rotation=Fields(**dict(zip("xyzw", quaternion, strict=True))),
    )
    return Fields(
        transforms=[Fields(header=header(seconds, parent), child_frame_id=child, transform=pose)]
    )


def image(pixels, encoding, seconds, frame_id="camera"):
    return Fields(
        header=header(seconds, frame_id),
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=0,
        step=pixels.strides[0],
        data=pixels.tobytes(),
    )


def colour(seconds):
    return image(np.zeros((48, 64, 3), np.uint8), "rgb8", seconds)


def depth(seconds, millimetres=1000, shape=(48, 64), frame_id="camera"):
    return image(np.full(shape, millimetres, np.uint16), "16UC1", seconds, frame_id)


def camera_info(frame_id="camera", **changes):
    fields = {
        "header": header(0, frame_id),
        "width": 64,
        "height": 48,
        "k": [50, 0, 31.5, 0, 52, 23.5, 0, 0, 1],
        "p": [0] * 12,
        "distortion_model": "plumb_bob",
        "d": [0] * 5,
        "binning_x": 0,
        "binning_y": 0,
        "roi": Fields(x_offset=0, y_offset=0, width=0, height=0),
    }
    return Fields(**fields | changes)
