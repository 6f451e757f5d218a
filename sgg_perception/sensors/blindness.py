"""Tells a picture that shows nothing from a picture of nothing."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

_LONG_SIDE = 320
_CELL = 8
_DARK, _BRIGHT = 16, 240
_FLAT = 6
# Edges are compared over one pixel and over this many, in the shrunken picture.
_REACH = 6
_LEAST_EDGE = 12
_NOISE = 1.5
_BLURRED = 4.2
_FAINTEST_EDGE = 0.25  # of the picture's contrast
_DIRECTIONS = (0, 1), (1, 0), (1, 1), (1, -1)


class BlindnessCheck:
    """Judges one stream's pictures, from a shrunken copy so that any camera costs the same."""

    def __init__(self) -> None:
        self._stamp_ns = 0
        self._picture: NDArray[Any] = np.zeros(0)

    def __call__(self, rgb: NDArray[np.uint8], stamp_ns: int) -> str:
        """Why the picture says nothing about the scene, or "" if it does."""
        height, width = rgb.shape[:2]
        shrink = max(1.0, np.sqrt(width * height / 0.75) / _LONG_SIDE)
        size = max(1, round(width / shrink)), max(1, round(height / shrink))
        small = cv2.resize(rgb, size)
        # A still scene in a simulator repeats its picture too, but under new stamps.
        is_repeated = stamp_ns != 0 and stamp_ns == self._stamp_ns
        is_frozen = is_repeated and np.array_equal(small, self._picture)
        self._stamp_ns, self._picture = stamp_ns, small
        if is_frozen:
            return "the camera repeats one frame and stamp"
        return _fault_of(small)


def _fault_of(small: NDArray[Any]) -> str:
    height, width = small.shape[:2]
    across, down = width // _CELL, height // _CELL
    if min(across, down) < 2:
        return ""
    whole_cells = small[: down * _CELL, : across * _CELL]
    cells = cv2.resize(whole_cells, (across, down), interpolation=cv2.INTER_AREA).reshape(-1, 3)
    channels = np.ascontiguousarray(cells.T)
    # A few cells may differ, as where a driver prints the time into a black picture.
    spared = len(cells) // 200
    if np.count_nonzero(channels.max(0) > _DARK) <= spared:
        return "the picture is black"
    if np.count_nonzero(channels.min(0) < _BRIGHT) <= spared:
        return "the picture is white"
    if np.ptp(channels, axis=1).max() < _FLAT:
        return "the picture is one flat colour"
    grid = cells.reshape(down, across, 3)
    if grid[:: down - 1, :: across - 1].max() <= _DARK and min(across, down) >= 4:
        # The black around a fisheye's picture, or a rectified one, stays sharp in any blur.
        small, grid = _middle(small), _middle(grid)
    return "the picture is badly blurred" if _is_blurred(small, np.sort(grid[..., 1], None)) else ""


def _middle(picture: NDArray[Any]) -> NDArray[Any]:
    height, width = picture.shape[:2]
    return picture[height // 4 : height - height // 4, width // 4 : width - width // 4]


def _is_blurred(small: NDArray[Any], levels: NDArray[Any]) -> bool:
    """A sharp edge changes as much over one pixel as over several, whatever its contrast.

    Motion blurs one direction only. Under the worst blur only noise is sharp, but no edge is left.
    """
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    steps = [[_strong_step(grey, dy * n, dx * n) for n in (1, _REACH)] for dy, dx in _DIRECTIONS]
    contrast = int(levels[-1 - len(levels) // 20] - levels[len(levels) // 20])
    if max(far for _, far in steps) < _FAINTEST_EDGE * contrast:
        return True
    return any(far > _BLURRED * (near - _NOISE) for near, far in steps if far >= _LEAST_EDGE)


def _strong_step(grey: NDArray[Any], dy: int, dx: int) -> float:
    """The change between pixels this far apart that several of the rows reach."""
    height, width = grey.shape
    left, right = max(-dx, 0), max(dx, 0)
    change = cv2.absdiff(grey[: height - dy, left : width - right], grey[dy:, right : width - left])
    peaks = np.sort(change.max(0 if dy else 1))
    return float(peaks[-1 - len(peaks) // 20])
