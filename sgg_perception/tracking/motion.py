"""Camera motion compensation: how the whole picture moved, and whether it shows the same scene."""

from __future__ import annotations

from functools import lru_cache
from typing import Literal, NamedTuple

import cv2
import numpy as np

from sgg_perception.geometry.projection import Array
from sgg_perception.tracking.picture import (
    LEAST_CORNERS,
    LEAST_CORRELATION,
    SAME_GREY,
    THUMBNAIL,
    Picture,
    correlation,
)

_STILL_SHARE = 0.8
"""A camera has not moved if this share of its picture is unchanged."""
_REFERENCE_SHARE = 0.9
"""While this share is, the reference is kept, so that a slow drift adds up until it shows."""
_LARGEST_SHIFT = 1 / 3
"""The share of the picture up to which phase correlation is believed."""
_ZOOMS = 0.6, 1.6
_INLIER_PIXELS, _STILL_PIXELS = 5, 2
"""Both in the picture in which corners are found."""
_STILL = np.eye(2, 3)


class Motion(NamedTuple):
    kind: Literal["still", "moved", "cut", "blank"]
    """`blank` is a picture with too little in it to tell."""
    warp: Array = _STILL
    """2 x 3, from the previous frame's pixels to this one's."""

    @property
    def has_moved(self) -> bool:
        return self.kind in ("moved", "cut")

    def apply(self, boxes: Array) -> Array:
        """Where n boxes went. They turn with the picture, but stay upright."""
        middles = (boxes[:, :2] + boxes[:, 2:]) / 2 @ self.warp[:, :2].T + self.warp[:, 2]
        halves = (boxes[:, 2:] - boxes[:, :2]) / 2 * np.hypot(*self.warp[0, :2])
        if abs(self.warp[0, 1]) > abs(self.warp[0, 0]):
            halves = halves[:, ::-1]
        return np.hstack([middles - halves, middles + halves])


class MotionEstimator:
    """Follows one camera."""

    def __init__(self) -> None:
        self._reference: Picture | None = None

    def __call__(self, now: Picture, is_blind: bool) -> Motion:
        before = self._reference
        if before is not None and before.size != now.size:
            self._reference = now
            # A rolling camera's picture is set upright by quarter turns.
            return _by_corners(before, now) if before.size == now.size[::-1] else Motion("cut")
        if before is None or before.is_blank:
            self._reference = now
            return Motion("blank")
        if now.is_blank:  # A covered lens: the scene may come back.
            return Motion("blank")
        unchanged = _share_unchanged(before, now, 0, 0)
        motion = _by_phase_correlation(before, now, unchanged)
        # Boxes found in a blur have moved already, so its motion must not wait for the next frame.
        if is_blind and not (motion and motion.has_moved):
            return Motion("blank")
        motion = motion or _by_corners(before, now)
        if motion.kind != "still" or unchanged < _REFERENCE_SHARE:
            self._reference = now
        return motion


@lru_cache(maxsize=1)
def _window() -> Array:
    return np.sqrt(cv2.createHanningWindow(THUMBNAIL, cv2.CV_32F))


def _overlap(first: Array, second: Array, dx: int, dy: int) -> tuple[Array, Array]:
    width, height = THUMBNAIL
    return (
        first[max(-dy, 0) : height - max(dy, 0), max(-dx, 0) : width - max(dx, 0)],
        second[max(dy, 0) : height - max(-dy, 0), max(dx, 0) : width - max(-dx, 0)],
    )


def _share_unchanged(before: Picture, now: Picture, dx: int, dy: int) -> float:
    difference = cv2.absdiff(*_overlap(before.thumbnail, now.thumbnail, dx, dy))
    return np.count_nonzero(difference < SAME_GREY) / difference.size


def _correlates(before: Picture, now: Picture, dx: int, dy: int) -> bool:
    first, second = _overlap(before.detail, now.detail, dx, dy)
    return bool(correlation(first.ravel(), second.ravel()) > LEAST_CORRELATION)


def _by_phase_correlation(before: Picture, now: Picture, unchanged: float) -> Motion | None:
    """The cheap test, which is enough between close frames."""
    (x, y), _ = cv2.phaseCorrelate(before.detail * _window(), now.detail * _window())
    dx, dy = round(x), round(y)
    if (
        (dx or dy)
        and max(abs(dx) / THUMBNAIL[0], abs(dy) / THUMBNAIL[1]) < _LARGEST_SHIFT
        and _correlates(before, now, dx, dy)
        and _share_unchanged(before, now, dx, dy) > unchanged
    ):
        shift = np.multiply((x, y), now.size) / THUMBNAIL
        return Motion("moved", np.column_stack([np.eye(2), shift]))
    if unchanged > _STILL_SHARE or _correlates(before, now, 0, 0):
        return Motion("still")
    return None


def _by_corners(before: Picture, now: Picture) -> Motion:
    """Corners find the large moves and turns of a slow frame rate, and see past an occluder."""
    starts, ends = before.matches(now)
    if len(starts) < LEAST_CORNERS:
        return Motion("cut")
    warp, inliers = cv2.estimateAffinePartial2D(
        starts, ends, ransacReprojThreshold=_INLIER_PIXELS / now.scale
    )
    if warp is None or not _ZOOMS[0] < np.hypot(*warp[0, :2]) < _ZOOMS[1]:
        return Motion("cut")
    agreeing = inliers.ravel() > 0
    if not now.are_enough(ends[agreeing]):
        return Motion("cut")
    travel = np.median(np.linalg.norm((ends - starts)[agreeing], axis=1)) * now.scale
    return Motion("moved", warp) if travel > _STILL_PIXELS else Motion("still")
