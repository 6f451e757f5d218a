"""A camera's latest graph, and those who wait for a newer one."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import Future
from threading import RLock
from typing import NamedTuple

from sgg_perception.errors import SggError
from sgg_perception.frame import Frame
from sgg_perception.graph import SceneGraph


class _Waiter(NamedTuple):
    after_ns: int
    needs_depth: bool
    deadline: float
    future: Future[SceneGraph]


class LatestGraph:
    """Waiting takes no thread: `update` and `expire` settle the futures.

    Nobody is answered from a graph that no longer tells what is there.
    """

    def __init__(self) -> None:
        self.graph: SceneGraph | None = None
        self.why_outdated: Callable[[SceneGraph], str] = lambda _: ""
        """Asked at each `expire`. Once it gives a reason, that holds until the next graph."""
        self._doubt = ""
        self._has_depth = True
        self._waiters: list[_Waiter] = []
        self._lock = RLock()

    def newer_than(
        self, after_ns: int, timeout: float, needs_depth: bool = False
    ) -> Future[SceneGraph]:
        """The first graph, the latest included, that is stamped after `after_ns`; 0 takes any."""
        future: Future[SceneGraph] = Future()
        with self._lock:
            self._waiters.append(_Waiter(after_ns, needs_depth, time.monotonic() + timeout, future))
        self.expire()
        return future

    def update(self, graph: SceneGraph | None, frame: Frame | None = None) -> None:
        """`frame` is what the graph was made from."""
        with self._lock:
            self.graph = graph
            self._doubt = f"the camera is blind: {frame.blind}" if frame and frame.blind else ""
            self._has_depth = frame is None or frame.depth is not None
            self.expire()

    def expire(self, everyone: bool = False) -> None:
        """Answer all who can be answered, and refuse those whose time is up."""
        with self._lock:
            graph, now = self.graph, time.monotonic()
            if graph is not None:
                self._doubt = self.why_outdated(graph) or self._doubt
            waiters, self._waiters = self._waiters, []
            for waiter in waiters:
                reason = self._why_not(waiter)
                if graph is not None and not reason:
                    waiter.future.set_result(graph)
                elif everyone or now >= waiter.deadline:
                    waiter.future.set_exception(SggError(reason))
                else:
                    self._waiters.append(waiter)

    def _why_not(self, waiter: _Waiter) -> str:
        if self.graph is None:
            return "there is no graph to answer from: /diagnostics says why"
        if self._doubt:
            return self._doubt
        if waiter.after_ns and self.graph.stamp_ns <= waiter.after_ns:
            return (
                f"no graph newer than {waiter.after_ns / 1e9:.3f} s came in time; "
                f"the latest is stamped {self.graph.stamp_ns / 1e9:.3f} s"
            )
        if waiter.needs_depth and not self._has_depth:
            return "a metric query needs depth, and the latest image has none: see /diagnostics"
        return ""
