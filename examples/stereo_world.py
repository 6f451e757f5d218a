"""Builds a world without ROS, from scikit-image's stereo pair of a motorcycle in a garage."""

import numpy as np
from skimage import data

from sgg_perception import Frame, Pipeline

# The pair's calibration, as scikit-image documents it.
FOCAL, CENTRE, BASELINE, DISPARITY_OFFSET = 994.978, (311.193, 254.877), 0.193001, 31.086
FRAMES, FRAME_NS = 12, 300_000_000


def pose_over_floor(depth):
    """The pair comes without a pose, so the floor at the picture's foot says which way is up."""
    rows, columns = np.nonzero(depth)
    rays = np.column_stack([columns - CENTRE[0], rows - CENTRE[1], np.full(len(rows), FOCAL)])
    floor = (rays / FOCAL * depth[rows, columns, None])[rows > 0.93 * len(depth)]
    middle = floor.mean(0)
    up = np.linalg.svd(floor - middle, full_matrices=False)[2][2]
    up *= -np.sign(up @ middle)
    right = np.cross((0, 0, 1), up) / np.linalg.norm(up[:2])
    pose = np.eye(4)
    pose[:3, :3], pose[2, 3] = (right, np.cross(up, right), up), -up @ middle
    return pose


def stereo_frames():
    rgb, _, disparity = data.stereo_motorcycle()
    depth = np.nan_to_num(FOCAL * BASELINE / (disparity + DISPARITY_OFFSET))
    camera = {"depth": depth, "intrinsics": (FOCAL, FOCAL, *CENTRE), "pose": pose_over_floor(depth)}
    for number in range(1, FRAMES + 1):
        yield Frame(rgb, stamp_ns=number * FRAME_NS, stream="left", **camera)


def build_world(path, config):
    pipeline = Pipeline(config.updated({"target_frame": "map", "world_file": str(path)}))
    for frame in stereo_frames():
        pipeline(frame)
    pipeline.close()
