"""What everyone knows about some classes, and depth cannot show."""

from collections.abc import Iterable, Set

import numpy as np

from sgg_perception.geometry.projection import Array

PERSON = "person"
PARTS = frozenset({"handle", "door", "cabinet door"})
"""They belong to the thing in whose face they lie."""
MOUNTED = PARTS | {"window", "curtain", "blinds", "mirror"}
"""They lie in an upright face, so neither rest on what is below them nor bear what is above."""
FLOOR_STANDING = frozenset(
    {"chair", "couch", "bed", "bench", "dining table", "counter", "toilet", "refrigerator"}
    | {"bathtub", "door"}
)
"""They reach down to the floor, however little of them shows above a table."""
TABLES = frozenset({"dining table", "counter"})
"""They are as wide as their top, and end there."""
SECTIONAL = TABLES | {"cabinet", "shelf", "couch"}
"""A model outlines a section of one as readily as all of it."""
CONTAINERS = frozenset({"bowl", "cup", "vase", "sink", "bathtub", "microwave", "refrigerator"})
LONGEST_SIDE = {
    **dict.fromkeys(("mouse", "apple", "orange", "donut"), 0.22),
    **dict.fromkeys(("cell phone", "cup"), 0.27),
    **dict.fromkeys(("remote", "wine glass", "toothbrush", "scissors", "fork", "spoon"), 0.4),
    **dict.fromkeys(("bottle", "book", "bowl", "keyboard", "laptop"), 0.75),
    "chair": 1.5,
}
"""In metres, with room for error. Anything longer is not of that class."""
WIDEST = {"chair": 1.0}
"""Metres across the floor. A model outlines several that stand in a row as one."""


def are_among(labels: Iterable[str], classes: Set[str]) -> Array:
    return np.array([label in classes for label in labels], bool)
