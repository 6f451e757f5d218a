"""What robots do to poses, applied to a recording's frames. Each takes and gives 4 x 4 poses."""

from dataclasses import replace

import numpy as np

from tests.tracking.scripts import rigid


def jump(poses, metres, radians=0.0):
    moved = rigid((0.8 * metres, 0.6 * metres, 0), (0, 0, radians))
    return [pose if 2 * index < len(poses) else moved @ pose for index, pose in enumerate(poses)]


def drift(poses, metres=0.3):
    shifts = np.linspace(0, metres, len(poses))[:, None] * (0.8, 0.6, 0)
    return [rigid(shift) @ pose for shift, pose in zip(shifts, poses, strict=True)]


def riding(poses, noise=0.0005):
    random = np.random.default_rng(0)
    return [poses[0] @ rigid(turn=random.normal(0, noise, 3)) for _ in poses]


POSE_FAULTS = {
    "none": list,
    "map jumps 11 cm": lambda poses: jump(poses, 0.11),
    "map jumps 34 cm": lambda poses: jump(poses, 0.34),
    "map jumps 1.1 m and turns": lambda poses: jump(poses, 1.1, 0.3),
    "map drifts 30 cm": drift,
    "pose a frame late": lambda poses: [poses[0], *poses[:-1]],
    "pose a frame early": lambda poses: [*poses[1:], poses[-1]],
    "fixed in a moving base": riding,
}


def with_fault(recording, name):
    true_poses = [frame.pose for frame in recording.frames]
    poses = POSE_FAULTS[name](true_poses)
    frames = [replace(f, pose=pose) for f, pose in zip(recording.frames, poses, strict=True)]
    return replace(recording, frames=frames, true_poses=true_poses)
