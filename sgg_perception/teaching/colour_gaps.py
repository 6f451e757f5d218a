"""How far apart two colours are, with a change of light told from a change of tint."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np

from sgg_perception.detections import Array

_DARK = 20.0
"""Added to each channel, as the tint of what is nearly black is noise."""


def colour_gaps(first: Iterable[float], second: Iterable[float | Array]) -> tuple[Array, Array]:
    """The gap in tint and the ratio of brightness, given the red, green and blue of each."""
    own, theirs = ([channel + _DARK for channel in each] for each in (first, second))
    own_sum, their_sum = sum(own), sum(theirs)
    gaps: list[Any] = [abs(a / own_sum - b / their_sum) for a, b in zip(own, theirs, strict=True)]
    return reduce(np.maximum, gaps), np.maximum(own_sum / their_sum, their_sum / own_sum)
