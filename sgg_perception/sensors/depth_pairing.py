"""Which depth message was taken together with an image."""

from __future__ import annotations

from collections import deque
from typing import Any, NamedTuple

from sgg_perception.errors import InputError
from sgg_perception.sensors.stamps import JUMP_NS, SECOND_NS, stamp_to_ns

KEPT_MESSAGES = 32
_JITTER_NS = 60_000_000
# Arrival times scatter more than stamps do.
_ARRIVAL_TOLERANCE_NS = 50_000_000
# No depth is this late, so it is stamped by another clock, such as the camera's own uptime.
_OTHER_CLOCK_NS = 3600 * SECOND_NS


class Received(NamedTuple):
    """A message, and when it came: on any steady clock, or by the recorder's."""

    message: Any
    stamp_ns: int
    """The header's, or the time of arrival where that is 0."""
    arrival_ns: int
    is_timed: bool
    """False where the header's stamp is missing or stuck."""
    stuck_ns: int = 0
    """For how long the stamp has not changed."""

    @classmethod
    def of(
        cls,
        message: Any,
        arrival_ns: int,
        previous: Received | None = None,
        now_ns: int | None = None,
    ) -> Received:
        """`now_ns` is the arrival by the clock of the stamps, if that is another one."""
        stamp_ns = stamp_to_ns(message.header.stamp)
        if not stamp_ns and arrival_ns:
            return cls(message, arrival_ns if now_ns is None else now_ns, arrival_ns, False)
        if previous is None or previous.stamp_ns != stamp_ns:
            return cls(message, stamp_ns, arrival_ns, True)
        if memoryview(previous.message.data) == memoryview(message.data):
            return previous  # An old picture must not be placed by today's depth and pose.
        stuck_ns = previous.stuck_ns + arrival_ns - previous.arrival_ns
        return cls(message, stamp_ns, arrival_ns, False, stuck_ns)

    @property
    def taken_ns(self) -> int:
        """The moment whose transforms hold for it."""
        return self.stamp_ns + self.stuck_ns

    @property
    def slack_ns(self) -> int:
        """How unsure that moment is."""
        return 0 if self.is_timed else _ARRIVAL_TOLERANCE_NS

    @property
    def frame_id(self) -> str:
        return str(self.message.header.frame_id)


class DepthQueue:
    """Pairs by stamp, and by arrival where stamps say nothing. It is not thread-safe."""

    def __init__(self, tolerance: float) -> None:
        self._tolerance_ns = round(tolerance * 1e9)
        self._kept: deque[Received] = deque(maxlen=KEPT_MESSAGES)
        self._before_last: Received | None = None
        self._is_synchronised = False

    @property
    def latest(self) -> Received | None:
        return self._kept[-1] if self._kept else None

    def add(self, depth: Received) -> None:
        # Only its times are kept, so that a large cloud can be freed.
        self._before_last = self.latest and self.latest._replace(message=None)
        self._kept.append(depth)

    def why_by_arrival(self, image: Received) -> str:
        """Empty if stamps can be compared."""
        latest, before = self.latest, self._before_last
        if not image.is_timed:
            return "the images' stamps are 0 or do not change"
        if latest and not latest.is_timed:
            return "the depth's stamps are 0"
        is_running = latest and (before is None or latest.stamp_ns != before.stamp_ns)
        if is_running and all(
            abs(d.stamp_ns - image.stamp_ns) > _OTHER_CLOCK_NS for d in self._kept
        ):
            return "the depth is stamped by another clock than the images"
        return ""

    def is_settled(self, image: Received) -> bool:
        """Whether no depth that is still to come can be nearer."""
        latest, before = self.latest, self._before_last
        if latest is None:
            return False
        if self.why_by_arrival(image):
            lag = image.arrival_ns - latest.arrival_ns
            period = latest.arrival_ns - before.arrival_ns if before else 0
            return lag <= 0 or lag < min(period / 2, _ARRIVAL_TOLERANCE_NS)
        # Depth from far ahead has a bad stamp, or is from before the clock jumped back.
        lags = [lag for d in self._kept if (lag := image.stamp_ns - d.stamp_ns) > -JUMP_NS]
        if not lags or 0 in lags:
            return bool(lags)
        if self._is_synchronised:  # Its twin may follow a depth whose stamp jittered past it.
            return min(lags) < -_JITTER_NS
        next_is_further = before is None or 2 * min(lags) < latest.stamp_ns - before.stamp_ns
        return min(lags) < 0 or (next_is_further and min(lags) <= self._tolerance_ns)

    def take(self, image: Received) -> Received:
        """The nearest depth. Raises `InputError` if none is near enough."""
        if not self._kept:
            raise InputError("no depth image has arrived")
        reason = self.why_by_arrival(image)

        def gaps(depth: Received) -> tuple[int, int]:
            by_arrival = abs(depth.arrival_ns - image.arrival_ns)
            return by_arrival if reason else abs(depth.stamp_ns - image.stamp_ns), by_arrival

        nearest: Received = min(reversed(self._kept), key=gaps)
        gap_ns = gaps(nearest)[0]
        if gap_ns > max(self._tolerance_ns, _ARRIVAL_TOLERANCE_NS * bool(reason)):
            raise InputError(
                f"the nearest depth image is {gap_ns / 1e9:.3f} s from the colour image"
                f"{' in arrival' if reason else ''}, "
                f"over sync_tolerance ({self._tolerance_ns / 1e9:g} s)"
            )
        self._is_synchronised = not gap_ns
        while (oldest := self._kept[0]) is not nearest:
            if 0 < oldest.stamp_ns - image.stamp_ns < _JITTER_NS:
                break  # It may be the next image's.
            self._kept.popleft()
        return nearest
