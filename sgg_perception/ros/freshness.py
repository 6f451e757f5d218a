"""Whether a camera's latest graph still tells what is in front of it."""

import time
from collections.abc import Callable
from math import inf

from sgg_perception.graph import SceneGraph
from sgg_perception.ros.health import Tally

_CLOCK_LAG_NS = 500_000_000
"""Stamps may lead the node's clock by this much, as /clock is published in steps."""


class Freshness:
    """`now_ns` reads the node's clock, and `patience` the seconds that a camera may be silent."""

    def __init__(
        self, tally: Tally, now_ns: Callable[[], int], patience: Callable[[], float]
    ) -> None:
        self._tally, self._now_ns, self._patience = tally, now_ns, patience
        self._furthest_ns = 0
        self._graph: SceneGraph | None = None
        self._made_at = 0.0

    def why_outdated(self, graph: SceneGraph) -> str:
        """Empty while the graph holds. Call it often, so that it sees how far the clock gets."""
        now_ns, times = self._now_ns(), self._tally.last_time
        if graph is not self._graph:
            self._graph, self._made_at = graph, time.monotonic()
        self._furthest_ns = max(self._furthest_ns, now_ns)
        # A camera whose own clock is ahead has stamps that the node's clock has never reached.
        if now_ns + _CLOCK_LAG_NS < graph.stamp_ns <= self._furthest_ns + _CLOCK_LAG_NS:
            return (
                f"time was set back to {now_ns / 1e9:.1f} s, and the latest graph is from before "
                f"that, at {graph.stamp_ns / 1e9:.1f} s"
            )
        # Not the graph's own age: a slow model or a low max_rate is no fault.
        silence = time.monotonic() - max(times.get("received", 0.0), self._made_at)
        if silence > self._patience():
            return f"the camera has sent no image for {silence:.0f} s (silence_timeout)"
        if times.get("failed", -inf) - self._made_at > self._patience():
            return f"the camera's images give no graph: {self._tally.last_failure}"
        return ""
