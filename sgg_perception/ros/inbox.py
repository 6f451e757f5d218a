"""Which of a camera's images is processed next."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from math import inf
from threading import Lock
from typing import Any, NamedTuple

# Bounds the memory held while sync_wait is long and what is awaited never comes.
_MOST_WAITING = 30


class Arrival(NamedTuple):
    message: Any
    time: float
    """On the monotonic clock."""


class Inbox:
    """Hands out the newest image that is complete, or that has waited long enough.

    Keeping the newest alone would starve a camera whose depth or transform lags by over a frame:
    each image would be replaced before it was complete. So newer ones queue behind the one due.
    """

    def __init__(
        self, is_complete: Callable[[Any], bool], patience: float, on_skip: Callable[[], None]
    ) -> None:
        self._is_complete = is_complete
        self._patience = patience
        self._on_skip = on_skip
        self._waiting: deque[Arrival] = deque()
        self._lock = Lock()

    def put(self, message: Any, now: float) -> None:
        with self._lock:
            self._waiting.append(Arrival(message, now))
            self._drop_superseded(now)

    def take(self, now: float) -> Arrival | None:
        with self._lock:
            return self._waiting.popleft() if self._drop_superseded(now) else None

    def deadline(self) -> float:
        """When an image is due at the latest, if nothing more arrives."""
        with self._lock:
            return self._waiting[0].time + self._patience if self._waiting else inf

    def clear(self) -> None:
        with self._lock:
            self._drop(len(self._waiting))

    def _drop_superseded(self, now: float) -> bool:
        """Drop all that is older than the newest image that is due, and say if there is one."""
        for index in reversed(range(len(self._waiting))):
            message, arrived = self._waiting[index]
            overflows = len(self._waiting) - index >= _MOST_WAITING
            if overflows or now >= arrived + self._patience or self._is_complete(message):
                self._drop(index)
                return True
        return False

    def _drop(self, count: int) -> None:
        for _ in range(count):
            self._waiting.popleft()
            self._on_skip()
