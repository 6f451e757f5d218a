"""Intervals from resampling the images."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Statistic = Callable[[NDArray[np.float64]], float]
"""A figure as a function of how many times each image counts. NaN where it is undefined."""


def interval(statistic: Statistic, images: int, resamples: int = 1000) -> list[float] | None:
    """The central 95% of a figure over resampled images. The same input gives the same result."""
    rng = np.random.default_rng(0)
    draws = (rng.integers(images, size=images) for _ in range(resamples if images > 1 else 0))
    values = np.array([statistic(np.bincount(d, minlength=images).astype(float)) for d in draws])
    values = values[~np.isnan(values)]
    return [float(end) for end in np.percentile(values, [2.5, 97.5])] if len(values) else None


def ratio(part: Any, whole: Any) -> float:
    return float(part / whole) if whole else float("nan")
