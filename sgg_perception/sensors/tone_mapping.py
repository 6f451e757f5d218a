"""From a 16-bit camera's values to the 8 bits that a model takes."""

from itertools import count
from math import gcd
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

_SAMPLES = 30_000
# Hot pixels, and a whole hot column, stay outside these shares of the values.
_TAILS = 0.005, 0.995
_DIM_FRAMES = 30
_EASING = 0.1


class ToneMapper:
    """One stream's scale. Sensors put 10, 12 or 14 bits into 16, and nothing says how many.

    The bits in use are remembered, or the picture would flicker as its brightest part passes a
    power of two. A thermal camera uses a narrow band far above zero, which is stretched instead.
    """

    def __init__(self) -> None:
        self._bits = 8
        self._dim_frames = 0
        self._band: NDArray[np.float64] | None = None

    def __call__(self, pixels: NDArray[Any]) -> NDArray[np.uint8]:
        if pixels.dtype == np.uint8:
            return pixels
        low, high = _range_of(pixels)
        is_narrow = 0 < high - low < low * (0.25 if self._band is None else 1.0)
        if not is_narrow:
            self._band = None
            return np.asarray(cv2.convertScaleAbs(pixels, alpha=255 / self._white(high)), np.uint8)
        band = np.array([low, high], float)
        self._band = band if self._band is None else self._band + _EASING * (band - self._band)
        # No more than one grey level for each count, so that noise is not made into a picture.
        gain = 255 / max(self._band[1] - self._band[0], 255)
        stretched = (pixels - np.float32(self._band.mean())) * np.float32(gain) + np.float32(128)
        return np.asarray(stretched.clip(0, 255), np.uint8)

    def _white(self, high: int) -> int:
        bits = max(8, high.bit_length() + high.bit_length() % 2)
        # One garbled frame must not leave the picture dark for good.
        self._dim_frames = self._dim_frames + 1 if high < 2**self._bits / 8 else 0
        if bits > self._bits or self._dim_frames > _DIM_FRAMES:
            self._bits, self._dim_frames = bits, 0
        return int(2**self._bits - 1)


def _range_of(pixels: NDArray[Any]) -> tuple[int, int]:
    # A step that shares no factor with a row's length visits every column and channel alike.
    steps = count(pixels.size // _SAMPLES + 1)
    values = pixels.ravel()[:: next(step for step in steps if gcd(step, pixels[0].size) == 1)]
    ranks = [int(share * len(values)) for share in _TAILS]
    low, high = np.partition(values, ranks)[ranks].tolist()
    return low, high
