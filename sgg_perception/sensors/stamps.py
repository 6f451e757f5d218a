"""The times that sensors write on their messages."""

from typing import Any

SECOND_NS = 1_000_000_000
JUMP_NS = SECOND_NS
"""A stamp this far back is from another run of the clock, not a late message."""


def stamp_to_ns(stamp: Any) -> int:
    return int(stamp.sec) * SECOND_NS + int(stamp.nanosec)
