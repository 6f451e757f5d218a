"""Camera time, which runs steadily whatever the stamps do, and how long a change may be doubted."""

from typing import NamedTuple

DEADLINE = 0.5
"""A real change shows within this many seconds, or in the next frame if that is later."""
SLOWEST_STEP = 1.0
"""A frame counts for at most this many seconds of evidence."""
_LONGEST_DOUBT = 0.4
_STEP_TOLERANCE = 0.02
_NOMINAL_STEP = 0.1
"""The most seconds assumed between frames whose stamps do not say."""
_JITTER = 0.1
"""A stamp that goes back by less than this many seconds, or by one frame, is only late."""
_GAP_SECONDS, _GAP_FRAMES = 1.0, 5
"""A leap ahead that is longer than both is not believed until the next stamp bears it out."""
_OTHER_CLOCK = 86_400.0
"""Nor is a leap to this long before the stream began, such as a stamp of 0."""


class Tick(NamedTuple):
    """One frame's moment, in seconds from its stream's start."""

    now: float
    step: float
    """Since the previous frame."""
    stamp_ns: int
    gap: float = 0.0
    """Seconds that are now known to have passed before the previous frame, beyond its step."""

    @property
    def patience(self) -> float:
        """How long after the old state was last seen a change must be shown.

        It is shorter at a low frame rate, where waiting for one more frame would be too late.
        """
        return min(_LONGEST_DOUBT, DEADLINE + _STEP_TOLERANCE - self.step) - 1e-6


class Clock:
    """Turns one camera's stamps into ticks, so that an odd stamp affects no other frame."""

    def __init__(self) -> None:
        self.is_stamped = False
        """Whether the stamps have ever differed."""
        self._now = 0.0
        self._period: float | None = None
        self._first: int | None = None
        self._previous = self._latest = 0
        """The two highest stamps that were believed."""
        self._leap: int | None = None
        """The previous frame's stamp, if it was not believed."""

    def has_restarted(self, stamp_ns: int) -> bool:
        """Whether time has gone back, as when a bag loops or a simulation is reset."""
        if self._first is None or stamp_ns > self._previous:
            return False
        if _seconds(self._first, stamp_ns) < -_OTHER_CLOCK:
            return self._bears_out_leap(stamp_ns)
        frame = 1.5 * (self._period or 0) if stamp_ns > self._first else 0
        return _seconds(stamp_ns, self._latest) > max(_JITTER, frame)

    def continues(self, stamp_ns: int) -> bool:
        """Whether a stamp is one of the next few that this clock expects."""
        return 0 < _seconds(self._latest, stamp_ns) <= self._longest_step

    def tick(self, stamp_ns: int) -> Tick:
        """Move on to a frame for which the clock has not restarted."""
        step, gap = min(self._period or _NOMINAL_STEP, _NOMINAL_STEP), 0.0
        if self._first is None:
            self._first = self._previous = self._latest = stamp_ns
            return Tick(0.0, step, stamp_ns)
        is_confirmed = self._bears_out_leap(stamp_ns)
        if is_confirmed and self._leap is not None:
            gap, self._latest = _seconds(self._latest, self._leap), self._leap
        elapsed, self._leap = _seconds(self._latest, stamp_ns), None
        self.is_stamped |= elapsed != 0
        if (elapsed > self._longest_step and not is_confirmed) or elapsed < -_OTHER_CLOCK:
            self._leap = stamp_ns
        elif elapsed > 0:
            self._previous, self._latest, step = self._latest, stamp_ns, elapsed
            self._period = (elapsed + (self._period or elapsed)) / 2
        elif stamp_ns > self._previous:  # The stamp before this one ran ahead.
            self._latest = stamp_ns
        self._now += step
        return Tick(self._now, step, stamp_ns, gap)

    @property
    def _longest_step(self) -> float:
        return max(_GAP_SECONDS, _GAP_FRAMES * (self._period or _GAP_SECONDS))

    def _bears_out_leap(self, stamp_ns: int) -> bool:
        """Whether a stamp goes on from the leap, rather than from the time before it."""
        if self._leap is None:
            return False
        onward, leap = _seconds(self._leap, stamp_ns), abs(_seconds(self._latest, self._leap))
        return -_JITTER <= onward <= 2 * leap and abs(stamp_ns - self._latest) / 1e9 > leap / 2


def _seconds(start_ns: int, end_ns: int) -> float:
    return (end_ns - start_ns) / 1e9
