"""Camera time, and how long a change may be doubted."""

from typing import NamedTuple

DEADLINE = 0.5
"""A real change shows within this many seconds, or in the next frame if that is later."""
_LONGEST_DOUBT = 0.4
_JITTER = 0.02


class Tick(NamedTuple):
    """One frame's moment, in seconds from its stream's start."""

    now: float
    step: float
    """Since the previous frame."""
    stamp_ns: int

    @property
    def patience(self) -> float:
        """How long after the old state was last seen a change must be shown.

        It is shorter at a low frame rate, where waiting for one more frame would be too late.
        """
        return min(_LONGEST_DOUBT, DEADLINE + _JITTER - self.step) - 1e-6
