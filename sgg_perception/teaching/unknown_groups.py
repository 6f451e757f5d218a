"""Sightings of unknown objects, grouped by how they look."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from sgg_perception.detections import Array
from sgg_perception.teaching.store import Example

SHOWN = 12
_MOST_SIGHTINGS = 4000


class Group(NamedTuple):
    sightings: int
    examples: list[Example]
    """The most typical, and then those that add most to it."""


class Sightings:
    """Past a limit it keeps an even sample of them, so a recording can be of any length."""

    def __init__(self) -> None:
        self.count, self._every = 0, 1
        self._kept: list[Example] = []

    def add(self, example: Example) -> None:
        if self.count % self._every == 0:
            self._kept.append(example)
        self.count += 1
        if len(self._kept) > _MOST_SIGHTINGS:
            self._kept, self._every = self._kept[::2], 2 * self._every

    def groups(self, space: str, likeness: float) -> list[Group]:
        """The largest first. Two are joined while their mean cosine reaches `likeness`."""
        if len(self._kept) < 2:
            return [Group(1, [one]) for one in self._kept]
        vectors = np.array([one.vectors_in(space)[0] for one in self._kept])
        cosines = vectors @ vectors.T
        distances = squareform((1 - cosines).clip(min=0), checks=False)
        numbers = fcluster(linkage(distances, "average"), 1 - likeness, "distance")
        groups = []
        for number in np.unique(numbers):
            rows = np.flatnonzero(numbers == number)
            shown = rows[_varied(cosines[np.ix_(rows, rows)])]
            groups.append(Group(len(rows) * self._every, [self._kept[row] for row in shown]))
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
