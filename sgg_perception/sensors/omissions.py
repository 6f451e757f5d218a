"""Says why a `Frame` that a user made gives no positions or no world, which is easy to miss."""

import logging

from sgg_perception.frame import Frame

_SHORTEST_STEP_NS = 500_000
"""No depth camera is this fast, so closer stamps are in seconds, milliseconds or microseconds."""
_log = logging.getLogger(__name__)


class OmissionCheck:
    """Warns of each cause once."""

    def __init__(self, target_frame: str) -> None:
        self._target = target_frame
        self._told: set[str] = set()
        self._last: tuple[str | None, int] = None, 0

    def __call__(self, frame: Frame) -> None:
        # The node and the readers of bags give their own reasons.
        if frame.depth is None or frame.vetted:
            return
        if (cause := self._cause(frame)) and cause not in self._told:
            self._told.add(cause)
            _log.warning("%s", cause)
        self._last = frame.stream, frame.stamp_ns

    def _cause(self, frame: Frame) -> str:
        if frame.intrinsics is None:
            return "no positions: the Frame has depth but no intrinsics"
        stream, stamp_ns = self._last
        if stream and frame.stream == stream and 0 < frame.stamp_ns - stamp_ns < _SHORTEST_STEP_NS:
            return "the Frames are under 0.5 ms apart: give stamp_ns in nanoseconds"
        if not self._target:
            return ""
        if frame.pose is None:
            return f"no positions: target_frame is {self._target}, but the Frame has no pose"
        if frame.stream is None:
            return "nothing enters the world: the Frame has no stream, so it is a lone photograph"
        return ""
