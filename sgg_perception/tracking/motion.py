"""How the whole picture moved between two frames, and whether they show the same scene at all."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np

from sgg_perception.geometry.projection import Array

_THUMBNAIL = (80, 60)
_FEATURE_WIDTH = 320
_SAME_GREY = 8
_LEAST_CORRELATION = 0.5
_LEAST_FEATURES = 12
_STILL = np.eye(2, 3)


class Motion(NamedTuple):
    kind: Literal["still", "moved", "cut", "blank"]
    """`blank` is a picture with too little in it to tell."""
    warp: Array = _STILL
    """2 x 3, from the previous frame's pixels to this one's."""

    def apply(self, boxes: Array) -> Array:
        """Where n boxes went. They turn with the picture, but stay upright."""
        middles = (boxes[:, :2] + boxes[:, 2:]) / 2 @ self.warp[:, :2].T + self.warp[:, 2]
        halves = (boxes[:, 2:] - boxes[:, :2]) / 2 * np.hypot(*self.warp[0, :2])
        return np.hstack([middles - halves, middles + halves])


class _Picture:
    """A frame made small enough to compare in a tenth of a millisecond."""

    def __init__(self, rgb: Array) -> None:
        self.size = rgb.shape[1], rgb.shape[0]
        self.scale = _FEATURE_WIDTH / max(self.size)
        small = [max(1, round(side * self.scale)) for side in self.size]
        if self.scale < 0.25:  # Otherwise it is faster to shrink one channel than three.
            rgb = cv2.resize(rgb, small)
        self._grey = cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), small)
        half = cv2.resize(self._grey, (2 * _THUMBNAIL[0], 2 * _THUMBNAIL[1]))
        self.thumbnail = cv2.resize(half, _THUMBNAIL).astype(np.float32)
        self.detail = cv2.blur(self.thumbnail, (3, 3)) - cv2.blur(self.thumbnail, (11, 11))
        self.is_blank = cv2.norm(self.detail, cv2.NORM_INF) < _SAME_GREY

    @cached_property
    def features(self) -> tuple[Array, Array | None]:
        orb: Any = cv2.ORB.create(300, nlevels=3, edgeThreshold=16, patchSize=21, fastThreshold=7)
        corners, descriptors = orb.detectAndCompute(self._grey, None)
        return np.array([corner.pt for corner in corners], np.float32) / self.scale, descriptors


class MotionEstimator:
    """Follows one camera."""

    def __init__(self) -> None:
        self._reference: _Picture | None = None

    def __call__(self, rgb: Array) -> Motion:
        before, now = self._reference, _Picture(rgb)
        if before is not None and before.size != now.size:
            self._reference = now
            return Motion("cut")
        if before is None or before.is_blank:
            self._reference = now
            return Motion("blank")
        if now.is_blank:  # A covered lens: the scene may come back.
            return Motion("blank")
        unchanged = _share_unchanged(before, now, 0, 0)
        motion = _by_shifting(before, now, unchanged) or _by_features(before, now)
        # Keeping the reference lets a drift too slow for one frame add up until it shows.
        if motion.kind != "still" or unchanged < 0.9:
            self._reference = now
        return motion


@lru_cache(maxsize=1)
def _window() -> Array:
    return np.sqrt(cv2.createHanningWindow(_THUMBNAIL, cv2.CV_32F))


def _overlap(first: Array, second: Array, dx: int, dy: int) -> tuple[Array, Array]:
    width, height = _THUMBNAIL
    return (
        first[max(-dy, 0) : height - max(dy, 0), max(-dx, 0) : width - max(dx, 0)],
        second[max(dy, 0) : height - max(-dy, 0), max(dx, 0) : width - max(-dx, 0)],
    )


def _share_unchanged(before: _Picture, now: _Picture, dx: int, dy: int) -> float:
    difference = cv2.absdiff(*_overlap(before.thumbnail, now.thumbnail, dx, dy))
    return np.count_nonzero(difference < _SAME_GREY) / difference.size


def _correlation(before: _Picture, now: _Picture, dx: int, dy: int) -> float:
    first, second = (part.ravel() for part in _overlap(before.detail, now.detail, dx, dy))
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) + 1e-6))


def _by_shifting(before: _Picture, now: _Picture, unchanged: float) -> Motion | None:
    """The cheap test, which is enough between close frames."""
    (x, y), _ = cv2.phaseCorrelate(before.detail * _window(), now.detail * _window())
    dx, dy = round(x), round(y)
    is_small = abs(dx) < _THUMBNAIL[0] / 3 and abs(dy) < _THUMBNAIL[1] / 3
    if (
        (dx or dy)
        and is_small
        and _correlation(before, now, dx, dy) > _LEAST_CORRELATION
        and _share_unchanged(before, now, dx, dy) > unchanged
    ):
        shift = np.multiply((x, y), now.size) / _THUMBNAIL
        return Motion("moved", np.column_stack([np.eye(2), shift]))
    if unchanged > 0.8 or _correlation(before, now, 0, 0) > _LEAST_CORRELATION:
        return Motion("still")
    return None


def _by_features(before: _Picture, now: _Picture) -> Motion:
    """Corners find the large moves and turns of a slow frame rate, and see past an occluder."""
    (old_corners, old), (new_corners, new) = before.features, now.features
    if old is None or new is None:
        return Motion("cut")
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(old, new)
    if len(matches) < _LEAST_FEATURES:
        return Motion("cut")
    starts = old_corners[[match.queryIdx for match in matches]]
    ends = new_corners[[match.trainIdx for match in matches]]
    warp, agree = cv2.estimateAffinePartial2D(starts, ends, ransacReprojThreshold=5 / now.scale)
    if warp is None or not 0.6 < np.hypot(*warp[0, :2]) < 1.6:
        return Motion("cut")
    # One corner is found at several scales, so count places.
    agreeing = agree.ravel() > 0
    if len(np.unique((ends[agreeing] * now.scale) // 8, axis=0)) < _LEAST_FEATURES:
        return Motion("cut")
    travel = np.median(np.linalg.norm((ends - starts)[agreeing], axis=1)) * now.scale
    return Motion("moved", warp) if travel > 2 else Motion("still")
