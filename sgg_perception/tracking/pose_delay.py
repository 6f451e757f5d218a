"""Finds by how long a camera's poses run behind its pictures, or ahead of them.

Drivers stamp a picture when it arrives, and localisers stamp a pose when it is ready. The poses
then describe the same motion as the pictures, shifted in time.
"""

from __future__ import annotations

from math import exp

import cv2
import numpy as np

from sgg_perception.geometry.projection import Array

_LONGEST = 0.3
_DELAYS = np.linspace(-_LONGEST, _LONGEST, 61)
_ON_TIME = len(_DELAYS) // 2
_WINDOW = 0.2
"""Motion is compared over this many seconds, as that of one frame may be too small to see."""
# The rest are in radians, or in shares of the scene's distance.
_LEAST_MOTION = 0.02
_EVIDENCE = 0.05
"""A delay is believed once it explains this much, and a quarter, of what the two disagree on."""
_MEMORY = 3.0
"""The evidence fades over this much motion."""


class PoseDelay:
    """Follows one camera."""

    def __init__(self) -> None:
        self.seconds = 0.0
        """By how long the poses are late. It is negative for early ones."""
        self._pose: Array | None = None
        self._times: Array = np.zeros(0)
        self._travel: Array = np.zeros((0, 2, 6))
        """Summed turns and shifts in the camera's own axes: by the poses, and by the pictures."""
        self._misfits = np.zeros(len(_DELAYS))

    def corrected(self, pose: Array, step: Array, now: float) -> Array:
        """The pose at the picture's time. `step` is the camera's motion since the last `add`."""
        times, travel = self._with(pose, step, now)
        path = travel[:, int(self.seconds > 0)]
        lead = _transform(path[-1] - _at(now - abs(self.seconds), times, path))
        return np.asarray(pose @ (lead if self.seconds > 0 else np.linalg.inv(lead)))

    def add(self, pose: Array, step: Array, distance: float, now: float) -> None:
        """Take a pose as it was given, and the motion that its picture shows, `distance` ahead."""
        times, travel = self._with(pose, step, now)
        first = max(0, int(np.searchsorted(times, now - 2 * _LONGEST - _WINDOW)) - 1)
        self._pose, self._times, self._travel = pose, times[first:], travel[first:]
        if now - times[0] < _LONGEST + _WINDOW:
            return
        # Each delay must explain the same stretch of poses, so a jump of the map favours none.
        ends = now - _LONGEST - np.array([[_WINDOW], [0]])
        travel = travel / (1, 1, 1, distance, distance, distance)
        stated = np.diff(_at(ends, times, travel[:, 0]), axis=0)[0]
        shown = np.diff(_at(ends - _DELAYS, times, travel[:, 1]), axis=0)[0]
        motion, weight = np.linalg.norm(stated), min(1, (now - times[-2]) / _WINDOW)
        self._misfits *= exp(-motion * weight / _MEMORY)
        self._misfits += weight * np.linalg.norm(shown - stated, axis=1)
        if motion > _LEAST_MOTION:  # Poses at rest may be those of a frame that rides along.
            self._decide()

    def _decide(self) -> None:
        best = int(self._misfits.argmin())
        explained = self._misfits[_ON_TIME] - self._misfits[best]
        if self.seconds or explained >= max(_EVIDENCE, self._misfits[_ON_TIME] / 4):
            self.seconds = float(_DELAYS[best]) * (best != _ON_TIME)

    def _with(self, pose: Array, step: Array, now: float) -> tuple[Array, Array]:
        if self._pose is None:
            return np.array([now]), np.zeros((1, 2, 6))
        steps = _vector(np.linalg.solve(self._pose, pose)), _vector(step)
        return np.append(self._times, now), np.vstack([self._travel, self._travel[-1:] + steps])


def _at(moments: Array | float, times: Array, path: Array) -> Array:
    return np.stack([np.interp(moments, times, column) for column in path.T], -1)


def _vector(transform: Array) -> Array:
    return np.append(cv2.Rodrigues(transform[:3, :3])[0], transform[:3, 3])


def _transform(vector: Array) -> Array:
    transform = np.eye(4)
    transform[:3, :3], transform[:3, 3] = cv2.Rodrigues(vector[:3])[0], vector[3:]
    return transform
