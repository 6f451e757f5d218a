"""A `PointCloud2` as a camera's depth."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from sgg_perception.errors import InputError
from sgg_perception.frame import same_shape
from sgg_perception.sensors.camera_info import Calibration
from sgg_perception.sensors.lens import Array
from sgg_perception.sensors.reprojection import moved, resized, stride_for
from sgg_perception.sensors.transforms import Matrix

_FIELD_TYPES = {3: "i2", 4: "u2", 5: "i4", 7: "f4", 8: "f8"}
_SAMPLES = 500
_LEAST_SAMPLES = 10


def is_cloud(message: Any) -> bool:
    return hasattr(message, "point_step")


def decode_cloud(message: Any, max_megapixels: float) -> Array:
    """3 x height x width, in the sender's unit, and 0 where there is no point."""
    width, height, step = int(message.width), int(message.height), int(message.point_step)
    if width * height > max_megapixels * 1e6:
        raise InputError(f"a cloud of {width * height} points is over max_megapixels")
    fields = {field.name: field for field in message.fields if field.datatype in _FIELD_TYPES}
    if not {"x", "y", "z"} <= fields.keys():
        raise InputError("the cloud lacks the fields x, y and z")
    data = np.frombuffer(message.data, np.uint8)
    # Some drivers leave `row_step` at 0, or at the size before filtering.
    row_step = message.row_step if data.size == height * message.row_step else width * step
    every = stride_for(width * height // 2) if height > 1 else 1  # 640x480 stays whole.
    points = np.zeros((3, -(-height // every), -(-width // every)), np.float32)
    try:
        for axis, name in enumerate("xyz" if points.size else ""):
            dtype = "<>"[bool(message.is_bigendian)] + _FIELD_TYPES[fields[name].datatype]
            offset = fields[name].offset
            values: Array = np.ndarray((height, width), dtype, data, offset, (row_step, step))
            points[axis] = values[::every, ::every]
    except (TypeError, ValueError) as error:
        raise InputError(f"a {width}x{height} cloud does not fit its {data.size} bytes") from error
    np.copyto(points, 0, where=~np.isfinite(points).all(0))
    return points


def depth_in_place(points: Array, poses: Iterable[Matrix], colour: Calibration) -> Array | None:
    """The depth image, if one of the poses puts each point of the grid on its own pixel.

    That shows a registered cloud's axes whatever its frame is called: Gazebo's run along x in an
    optical frame, and those of its older plugins along z in a body frame.
    """
    _, height, width = points.shape
    if not same_shape((width, height), (colour.width, colour.height)):
        return None
    filled = np.flatnonzero(points.any(0))
    if len(filled) < _LEAST_SAMPLES:
        return np.zeros((colour.height, colour.width), np.float32)
    rows, columns = np.divmod(filled[:: len(filled) // _SAMPLES + 1], width)
    scale = colour.width / width
    for pose in poses:
        u, v = colour.pixels(moved(points[:, rows, columns], pose))
        misses = np.hypot(u + 0.5 - (columns + 0.5) * scale, v + 0.5 - (rows + 0.5) * scale)
        if np.quantile(misses, 0.9) < scale + 0.003 * colour.width:
            depth = moved(points.reshape(3, -1), pose)[2].reshape(height, width)
            return resized(depth.clip(min=0) * points.any(0), colour.width, colour.height)
    return None
