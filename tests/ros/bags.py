"""Small bags of the stand-in model's pictures, written with rosbags alone."""

import numpy as np
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore

from tests.ros.importable.stand_ins import CUP, FAIL, STRANGER, TABLE
from tests.ros.support import SECOND, TABLE_BOX, picture

STORE = get_typestore(Stores.ROS2_JAZZY)
FOCAL, CUP_AT = 100.0, (-0.7, -0.1, 2.0)


def make(name, *fields):
    return STORE.types[name.replace("/", "/msg/")](*fields)


def header(seconds, frame="camera"):
    stamp = make("builtin_interfaces/Time", *divmod(round(seconds * SECOND), SECOND))
    return make("std_msgs/Header", stamp, frame)


def raw(seconds, pixels, encoding):
    data = pixels.view(np.uint8).ravel()
    return make("sensor_msgs/Image", header(seconds), 120, 160, encoding, 0, data.size // 120, data)


def camera_info(seconds):
    k = np.array([[FOCAL, 0, 80], [0, FOCAL, 60], [0, 0, 1]])
    matrices = np.zeros(5), k.ravel(), np.eye(3).ravel(), np.pad(k, ((0, 0), (0, 1))).ravel()
    whole = make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    return make("sensor_msgs/CameraInfo", header(seconds), 120, 160, "", *matrices, 0, 0, whole)


def transform(seconds, parent, child, x=0.0, y=0.0):
    shift = make("geometry_msgs/Vector3", x, y, 0.0)
    pose = make("geometry_msgs/Transform", shift, make("geometry_msgs/Quaternion", 0, 0, 0, 1.0))
    stamped = make("geometry_msgs/TransformStamped", header(seconds, parent), child, pose)
    return make("tf2_msgs/TFMessage", [stamped])


def write_bag(path, stamps, rgbd=False, bad=()):
    """A camera that slides along x at 1 m/s, past objects 2 m away. Depth and /tf come late."""
    mount = transform(0, "base", "camera", y=0.5)
    mount.transforms.extend(transform(0, "camera", "camera_optical").transforms)  # It looks up.
    entries = [(0, "/tf_static", mount)] if rgbd else []
    for number, stamp in enumerate(stamps):
        moved = number / 10
        left, recorded = round(35 - moved * FOCAL / 2), 1 + number / 10
        patches = {
            TABLE: TABLE_BOX,
            CUP: (left, 40, left + 20, 70),
            STRANGER: (left + 80, 45, left + 110, 70),
        }
        rgb = picture(patches, order=FAIL if number in bad else None)
        entries.append((recorded, "/rig/color/image_raw", raw(stamp, rgb, "rgb8")))
        if rgbd:
            depth = np.where(rgb.max(axis=2) > 200, 2000, 4000).astype("<u2")
            entries += [
                (recorded + 0.01, "/rig/color/camera_info", camera_info(stamp)),
                (recorded + 0.02, "/rig/depth/image_raw", raw(stamp, depth, "16UC1")),
                (recorded + 0.03, "/tf", transform(stamp - 0.02, "map", "base", moved - 0.02)),
                (recorded + 0.04, "/tf", transform(stamp + 0.03, "map", "base", moved + 0.03)),
            ]
    with Writer(path, version=8) as writer:
        connections = {}
        for recorded, topic, message in entries:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=STORE)
            when = round(max(recorded, 1) * SECOND)
            writer.write(connections[topic], when, STORE.serialize_cdr(message, kind))
    return path


def tenths(count):
    return [10 + number / 10 for number in range(count)]
