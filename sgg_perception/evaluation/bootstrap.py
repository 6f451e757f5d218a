"""Intervals from resampling the images."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Statistic = Callable[[NDArray[np.float64]], float]
"""A figure as a function of how many times each image counts. NaN where it is undefined."""


def intervals(
    statistics: Sequence[Statistic], images: int, resamples: int = 1000
) -> list[list[float] | None]:
    """The central 95% of each figure over resampled images. The same input gives the same."""
    rng = np.random.default_rng(0)
    table = np.empty((resamples if images > 1 else 0, len(statistics)))
    for row in table:
        times = np.bincount(rng.integers(images, size=images), minlength=images).astype(float)
        row[:] = [statistic(times) for statistic in statistics]
    defined = (values[~np.isnan(values)] for values in table.T)
    return [np.percentile(each, [2.5, 97.5]).tolist() if len(each) else None for each in defined]


def interval(statistic: Statistic, images: int, resamples: int = 1000) -> list[float] | None:
    return intervals([statistic], images, resamples)[0]


def ratio(part: Any, whole: Any) -> float:
    return float(part / whole) if whole else float("nan")
