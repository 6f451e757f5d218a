"""Whether two RGB-D views agree on where the scene is, and the rigid motion between them."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from sgg_perception.geometry.projection import Array, DepthCamera
from sgg_perception.geometry.solids import noise
from sgg_perception.tracking.picture import (
    LEAST_CORNERS,
    LEAST_CORRELATION,
    THUMBNAIL,
    Picture,
    correlation,
)

_SAMPLES = np.mgrid[1 : THUMBNAIL[0] : 3, 1 : THUMBNAIL[1] : 3].reshape(2, -1)
"""The columns and rows of the thumbnail at which views are compared."""
_SHIFTS = 2 * np.array([[0, 1, -1, 0, 0, 1, 1, -1, -1], [0, 0, 0, 1, -1, 1, -1, 1, -1]])[..., None]
"""A pose is off if the thumbnails match better this many pixels aside."""
_BETTER = 0.1
"""One fit is better than another if it removes this share of what that leaves unexplained."""
_LEAST_SAMPLES = 40
_SAME_DEPTH, _DEPTH_BIAS = 3, 2
"""In units of the depth's noise: how far one sample may be off, and how far their median."""
_SAME_DEPTH_SHARE = 0.3
_REFITS = 3


class Agreement(NamedTuple):
    """How well one view fits into another. All is zero where they hardly overlap."""

    correlation: float = 0.0
    closeness: float = 0.0
    """From 0 to 1: how well the samples' depths agree."""
    is_displaced: bool = False
    """Whether the scene is seen to be elsewhere, and not merely to look different."""

    @property
    def is_good(self) -> bool:
        return self.correlation > LEAST_CORRELATION and not self.is_displaced

    def beats(self, other: Agreement) -> bool:
        own, others = (each.correlation * each.closeness for each in (self, other))
        return self.is_good and _is_better(own, others)


class DepthView:
    """A small copy of an RGB-D frame, placed in the frame of positions."""

    def __init__(self, picture: Picture, camera: DepthCamera) -> None:
        self.picture, self.pose = picture, camera.pose.copy()
        depth = np.asarray(camera.depth, np.float32)
        small = cv2.resize(depth, picture.grey.shape[::-1], interpolation=cv2.INTER_NEAREST)
        self._camera = replace(camera, depth=small, pose=np.eye(4))
        """Its pixels are the frame's, but for those of its depth, which `_read` allows for."""
        self._to_thumbnail = np.divide(THUMBNAIL, picture.size)[:, None]

    @cached_property
    def distance(self) -> float:
        """That of the typical point in the picture."""
        points, _ = self._samples
        return float(np.median(points[:, 2])) if len(points) else 1.0

    def agreement(self, now: DepthView, correction: Array | None = None) -> Agreement:
        """Compare the views through their poses, after moving this one by a 4 x 4 correction."""
        pose = self.pose if correction is None else correction @ self.pose
        relative, (points, detail) = np.linalg.solve(now.pose, pose), self._samples
        columns, rows, expected = now._camera.project(transformed(relative, points))
        pixels = np.array([columns, rows]).clip(-1e5, 1e5)
        depth = now._read(pixels)
        seen = depth > 0
        if np.count_nonzero(seen) < _LEAST_SAMPLES:
            return Agreement()
        residuals = np.sort((depth - expected)[seen] / noise(expected[seen]))
        x, y = (pixels[:, seen] * now._to_thumbnail).astype(np.intp)[:, None] + _SHIFTS
        there = now.picture.detail[y.clip(0, THUMBNAIL[1] - 1), x.clip(0, THUMBNAIL[0] - 1)]
        here, *aside = correlation(detail[seen], there).tolist()
        is_shifted = _is_better(max(aside), here) and max(aside) > LEAST_CORRELATION / 2
        same_depth = float((abs(residuals) < _SAME_DEPTH).mean())
        is_biased = abs(residuals[len(residuals) // 2]) > _DEPTH_BIAS
        closeness = float((1 / (1 + (residuals / _DEPTH_BIAS) ** 2)).mean())
        return Agreement(here, closeness, is_shifted or is_biased or same_depth < _SAME_DEPTH_SHARE)

    def register(self, now: DepthView) -> Array | None:
        """The 4 x 4 correction that takes this view's corners to where they now are, if any."""
        step = self.step_to(now)
        return None if step is None else now.pose @ np.linalg.inv(self.pose @ step)

    def step_to(self, now: DepthView) -> Array | None:
        """The other camera's pose in this one's frame, by their corners alone."""
        starts, ends = self.picture.matches(now.picture)
        old, new = self._lift(starts.T), now._lift(ends.T)
        placed = (old[:, 2] > 0) & (new[:, 2] > 0)
        if np.count_nonzero(placed) < LEAST_CORNERS:
            return None
        relative, inliers = _rigid_fit(old[placed], new[placed])
        if not now.picture.are_enough(ends[placed][inliers]):
            return None
        return np.linalg.inv(relative)

    @cached_property
    def _samples(self) -> tuple[Array, Array]:
        points = self._lift((_SAMPLES + 0.5) / self._to_thumbnail)
        placed = points[:, 2] > 0
        return points[placed], self.picture.detail[_SAMPLES[1], _SAMPLES[0]][placed]

    def _read(self, pixels: Array) -> Array:
        return self._camera.read(*np.rint(pixels * self.picture.scale).astype(np.intp))

    def _lift(self, pixels: Array) -> Array:
        """n x 3 in the optical frame; zeros where there is no depth."""
        return self._camera.offsets(pixels[0], pixels[1], self._read(pixels)).T


def transformed(transform: Array, points: Array) -> Array:
    return np.asarray(points @ transform[:3, :3].T + transform[:3, 3])


def _is_better(score: float, other: float) -> bool:
    return score - other > _BETTER * (1 - other) + 1e-3


def _rigid_fit(old: Array, new: Array) -> tuple[Array, Array]:
    """The 4 x 4 motion that most pairs of points agree on, and which do.

    A rigid motion keeps distances, so the right pairs are those that agree with each other.
    """
    tolerance = 2 * noise(new[:, 2])
    stretch = abs(cdist(old, old) - cdist(new, new))
    compatible = (stretch < np.maximum(tolerance[:, None], tolerance)).astype(np.float32)
    shared = compatible * (compatible @ compatible)
    support = shared[shared.sum(1).argmax()]
    inliers, motion = support >= np.median(support[support > 0]), np.eye(4)
    for _ in range(_REFITS):
        if np.count_nonzero(inliers) < 3:
            break
        weights = inliers / tolerance**2
        start, end = (np.average(points, 0, weights) for points in (old, new))
        left, _, right = np.linalg.svd((new - end).T * weights @ (old - start))
        motion[:3, :3] = left * (1, 1, np.linalg.det(left @ right)) @ right
        motion[:3, 3] = end - motion[:3, :3] @ start
        inliers = np.linalg.norm(transformed(motion, old) - new, axis=1) < tolerance
    return motion, inliers
