"""A camera's latest graph, and those who wait for a newer one."""

from __future__ import annotations

import time
from concurrent.futures import Future
from threading import RLock
from typing import NamedTuple

from sgg_perception.errors import SggError
from sgg_perception.graph import SceneGraph


class _Waiter(NamedTuple):
    after_ns: int
    deadline: float
    future: Future[SceneGraph]


class LatestGraph:
    """Waiting takes no thread: `update` and `expire` settle the futures."""

    def __init__(self) -> None:
        self.graph: SceneGraph | None = None
        self._waiters: list[_Waiter] = []
        self._lock = RLock()

    def newer_than(self, after_ns: int, timeout: float) -> Future[SceneGraph]:
        """The first graph, the latest included, that is stamped after `after_ns`; 0 takes any."""
        future: Future[SceneGraph] = Future()
        with self._lock:
            self._waiters.append(_Waiter(after_ns, time.monotonic() + timeout, future))
        self.expire()
        return future

    def update(self, graph: SceneGraph | None) -> None:
        self.graph = graph
        self.expire()

    def expire(self, everyone: bool = False) -> None:
        """Answer all who can be answered, and refuse those whose time is up."""
        with self._lock:
            graph, now = self.graph, time.monotonic()
            waiters, self._waiters = self._waiters, []
            for waiter in waiters:
                if graph is not None and (not waiter.after_ns or graph.stamp_ns > waiter.after_ns):
                    waiter.future.set_result(graph)
                elif everyone or now >= waiter.deadline:
                    waiter.future.set_exception(SggError(_why_not(graph, waiter.after_ns)))
                else:
                    self._waiters.append(waiter)


def _why_not(graph: SceneGraph | None, after_ns: int) -> str:
    if graph is None:
        return "there is no graph to answer from: /diagnostics says why"
    return (
        f"no graph newer than {after_ns / 1e9:.3f} s came in time; "
        f"the latest is stamped {graph.stamp_ns / 1e9:.3f} s"
    )
