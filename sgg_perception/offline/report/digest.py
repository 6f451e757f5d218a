"""What a report keeps of a run. None of it grows with the run's length."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

Item = TypeVar("Item")


class EvenSample(Generic[Item]):
    """Up to `size` evenly spaced items of a sequence whose length is not known beforehand."""

    def __init__(self, size: int) -> None:
        self._size, self._step = size, 1
        self._kept: list[Item] = []

    def wants(self, number: int) -> bool:
        """Once false for a number, it stays false, so other threads may ask ahead."""
        return number % self._step == 0

    def add(self, item: Item) -> None:
        self._kept.append(item)
        if len(self._kept) == 2 * self._size:
            self._kept, self._step = self._kept[::2], 2 * self._step

    def items(self) -> list[Item]:
        places = np.linspace(0, len(self._kept) - 1, min(self._size, len(self._kept)))
        return [self._kept[round(place)] for place in places]


class Peaks:
    """Values of every frame, as the highest of each span of frames, so that no spike is lost."""

    def __init__(self, most_spans: int = 1000) -> None:
        self.span = 1
        self.peaks: list[list[float]] = []
        self._most_spans, self._frames = most_spans, 0

    def add(self, *values: float) -> None:
        if self._frames == self.span * self._most_spans:
            self.peaks = np.maximum(self.peaks[::2], self.peaks[1::2]).tolist()
            self.span *= 2
        if self._frames % self.span:
            self.peaks[-1] = list(map(max, self.peaks[-1], values))
        else:
            self.peaks.append(list(values))
        self._frames += 1


@dataclass
class Leader:
    score: float
    offers: int = 1
    details: Any = None


class Leaders:
    """The `size` keys with the highest scores, each with the details of its best offer."""

    def __init__(self, size: int) -> None:
        self.overflowed = False
        self._size = size
        self._best: dict[Hashable, Leader] = {}

    def offer(self, key: Hashable, score: float) -> Leader | None:
        """Returns the entry whose `details` this offer should fill, if any."""
        if leader := self._best.get(key):
            leader.offers += 1
            if score <= leader.score:
                return None
            leader.score = score
            return leader
        if len(self._best) == self._size:
            self.overflowed = True
            weakest = min(self._best, key=lambda other: self._best[other].score)
            if score <= self._best[weakest].score:
                return None
            del self._best[weakest]
        return self._best.setdefault(key, Leader(score))

    def ranked(self) -> list[Leader]:
        return sorted(self._best.values(), key=lambda leader: -leader.score)
