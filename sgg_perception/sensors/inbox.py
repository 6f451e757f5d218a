"""Where an image waits for its depth and its transform: in the node, in a bag and in a replay."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from math import inf
from threading import Lock
from typing import Any, NamedTuple

# Bounds the memory held while sync_wait is long and what is awaited never comes.
_MOST_WAITING = 30


class Arrival(NamedTuple):
    message: Any
    time: float
    """In seconds: on the monotonic clock, or in the bag."""


class Inbox:
    """An image is due once it is complete, or has waited long enough.

    With `on_skip`, only the newest that is due is kept, as a live camera needs. Keeping the newest
    alone would starve a camera whose depth or transform lags by over a frame: each image would be
    replaced before it was complete. So newer ones queue behind the one that is due.
    """

    def __init__(
        self,
        is_complete: Callable[[Any], bool],
        patience: float,
        on_skip: Callable[[], None] | None = None,
    ) -> None:
        self._is_complete = is_complete
        self._patience = patience
        self._on_skip = on_skip
        self._waiting: deque[Arrival] = deque()
        self._lock = Lock()

    def put(self, message: Any, now: float) -> None:
        with self._lock:
            self._waiting.append(Arrival(message, now))
            self._skip_superseded(now)

    def take(self, now: float) -> Arrival | None:
        with self._lock:
            is_due = self._skip_superseded(now) if self._on_skip else self._is_due(0, now)
            return self._waiting.popleft() if is_due else None

    def take_all(self, now: float) -> Iterator[Arrival]:
        while arrival := self.take(now):
            yield arrival

    def deadline(self) -> float:
        """When an image is due at the latest, if nothing more arrives."""
        with self._lock:
            return self._waiting[0].time + self._patience if self._waiting else inf

    def clear(self) -> None:
        with self._lock:
            self._skip(len(self._waiting))

    def _is_due(self, index: int, now: float) -> bool:
        if index >= len(self._waiting):
            return False
        message, arrived = self._waiting[index]
        overflows = len(self._waiting) - index >= _MOST_WAITING
        return overflows or now >= arrived + self._patience or self._is_complete(message)

    def _skip_superseded(self, now: float) -> bool:
        """Drop all that is older than the newest image that is due, and say if there is one."""
        for index in reversed(range(len(self._waiting))) if self._on_skip else ():
            if self._is_due(index, now):
                self._skip(index)
                return True
        return False

    def _skip(self, count: int) -> None:
        for _ in range(count):
            self._waiting.popleft()
            if self._on_skip:
                self._on_skip()
