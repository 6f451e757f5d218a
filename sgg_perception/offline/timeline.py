"""One rising time for all the frames of a run."""

from sgg_perception.frame import Frame

_PAUSE_NS = 1_000_000_000
_JITTER_NS = 500_000_000


class Timeline:
    """Frames lie at their stamps, to line up with the source bag.

    Photographs, and recordings that start over, go on a second later, which keeps the order.
    """

    def __init__(self) -> None:
        self.last_ns, self._shift_ns = -1, 0

    def place(self, frame: Frame) -> int:
        behind_ns = self.last_ns - frame.stamp_ns - self._shift_ns
        if behind_ns >= (_JITTER_NS if frame.stream else 0):
            self._shift_ns += behind_ns + _PAUSE_NS
        self.last_ns = max(frame.stamp_ns + self._shift_ns, self.last_ns + 1)
        return self.last_ns
