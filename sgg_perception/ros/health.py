"""What has become of a camera's frames, lately and in all."""

from __future__ import annotations

import time
from collections import Counter, deque
from threading import Lock
from typing import Literal, NamedTuple, get_args

Outcome = Literal["received", "processed", "skipped", "failed"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
WINDOW = 5.0
"""The seconds that count as lately."""


class _Entry(NamedTuple):
    time: float
    outcome: Outcome
    cause: str


class Tally:
    """Counted on the executor's thread and on the worker's."""

    def __init__(self) -> None:
        self.totals: Counter[Outcome] = Counter()
        self.last_time: dict[Outcome, float] = {}
        self.last_failure = ""
        self._recent: deque[_Entry] = deque()
        self._lock = Lock()
        self._started = time.monotonic()

    def count(self, outcome: Outcome, cause: str = "") -> None:
        with self._lock:
            now = self._expire()
            self._recent.append(_Entry(now, outcome, cause))
            self.last_failure = cause or self.last_failure
            self.last_time[outcome] = now
            self.totals[outcome] += 1

    def rates(self) -> dict[Outcome, float]:
        """Frames a second, lately."""
        with self._lock:
            span = min(WINDOW, max(1.0, self._expire() - self._started))
            counts = Counter(entry.outcome for entry in self._recent)
        return {outcome: counts[outcome] / span for outcome in OUTCOMES}

    def failed_lately(self, cause: str) -> bool:
        with self._lock:
            self._expire()
            return any(entry.cause == cause for entry in self._recent)

    def _expire(self) -> float:
        now = time.monotonic()
        while self._recent and self._recent[0].time < now - WINDOW:
            self._recent.popleft()
        return now
