"""The fixtures that are parts of an upright face, such as a wall or the front of a cabinet."""

from collections.abc import Iterable

import numpy as np

from sgg_perception.geometry.projection import Array

MOUNTED = frozenset({"handle", "door", "cabinet door", "window", "curtain", "blinds", "mirror"})


def are_mounted(labels: Iterable[str]) -> Array:
    """Such a part neither rests on what is below it nor bears what is above."""
    return np.array([label in MOUNTED for label in labels], bool)
