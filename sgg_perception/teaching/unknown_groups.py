"""Sightings of unknown objects, grouped by how they look."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from sgg_perception.detections import Array
from sgg_perception.teaching.store import Example

SHOWN = 12


class Group(NamedTuple):
    sightings: int
    examples: list[Example]
    """The most typical, and then those that add most to it."""


def grouped(sample: Sequence[Example], sightings: int, space: str, likeness: float) -> list[Group]:
    """The largest first. Two are joined while their mean cosine reaches `likeness`."""
    if len(sample) < 2:
        return [Group(1, [one]) for one in sample]
    vectors = np.array([one.vectors_in(space)[0] for one in sample])
    cosines = vectors @ vectors.T
    distances = squareform((1 - cosines).clip(min=0), checks=False)
    numbers = fcluster(linkage(distances, "average"), 1 - likeness, "distance")
    groups = []
    for number in np.unique(numbers):
        rows = np.flatnonzero(numbers == number)
        shown = [sample[row] for row in rows[_varied(cosines[np.ix_(rows, rows)])]]
        groups.append(Group(round(len(rows) * sightings / len(sample)), shown))
    return sorted(groups, key=lambda group: -group.sightings)


def _varied(cosines: Array) -> Sequence[int]:
    """Those that stand best for all. The least alike would be the strays."""
    chosen: list[int] = []
    covered = np.full(len(cosines), -1.0)
    for _ in range(min(SHOWN, len(cosines))):
        gains = np.maximum(cosines, covered).sum(1)
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, cosines[chosen[-1]])
    return chosen
