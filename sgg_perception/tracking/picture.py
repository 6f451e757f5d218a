"""A frame made small enough to compare with another in a tenth of a millisecond."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import cv2
import numpy as np

from sgg_perception.geometry.projection import Array

THUMBNAIL = (80, 60)
SAME_GREY = 8
"""Grey levels that differ by less are taken to be the same."""
LEAST_CORRELATION = 0.5
"""The `detail` of two pictures correlates this well where they show the same."""
LEAST_CORNERS = 12
"""A motion is believed if corners in this many places agree on it."""
_CORNER_WIDTH = 320
_CORNER_CELL = 8


class Picture:
    """Keeps no reference to the frame, whose memory a driver may use again."""

    def __init__(self, rgb: Array) -> None:
        self.size = rgb.shape[1], rgb.shape[0]
        self.scale = _CORNER_WIDTH / max(self.size)
        small = [max(1, round(side * self.scale)) for side in self.size]
        if self.scale < 0.25:  # Otherwise it is faster to shrink one channel than three.
            rgb = cv2.resize(rgb, small)
        self.grey = cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), small)
        half = cv2.resize(self.grey, (2 * THUMBNAIL[0], 2 * THUMBNAIL[1]))
        self.thumbnail = cv2.resize(half, THUMBNAIL).astype(np.float32)
        self.detail = cv2.blur(self.thumbnail, (3, 3)) - cv2.blur(self.thumbnail, (11, 11))
        """The thumbnail without its noise and its lighting."""
        self.is_blank = cv2.norm(self.detail, cv2.NORM_INF) < SAME_GREY

    def matches(self, other: Picture) -> tuple[Array, Array]:
        """The pixels of corners that look alike, here and in the other picture. Each is n x 2."""
        (starts, own), (ends, others) = self._corners, other._corners
        if own is None or others is None:
            return starts[:0], ends[:0]
        pairs = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(own, others)
        return starts[[pair.queryIdx for pair in pairs]], ends[[pair.trainIdx for pair in pairs]]

    def are_enough(self, corners: Array) -> bool:
        """One corner is found at several scales, so this counts places."""
        return len(np.unique((corners * self.scale) // _CORNER_CELL, axis=0)) >= LEAST_CORNERS

    @cached_property
    def _corners(self) -> tuple[Array, Array | None]:
        orb: Any = cv2.ORB.create(300, nlevels=3, edgeThreshold=16, patchSize=21, fastThreshold=7)
        corners, descriptors = orb.detectAndCompute(self.grey, None)
        pixels = np.array([corner.pt for corner in corners], np.float32).reshape(-1, 2)
        return pixels / self.scale, descriptors


def correlation(first: Array, second: Array) -> Array:
    """That of two sets of `detail`, along the last axis."""
    power = (first * first).sum(-1) * (second * second).sum(-1)
    return np.asarray((first * second).sum(-1) / (np.sqrt(power) + 1e-6))
