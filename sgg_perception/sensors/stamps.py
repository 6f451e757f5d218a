"""The times that sensors write on their messages."""

from typing import Any

SECOND_NS = 1_000_000_000


def stamp_to_ns(stamp: Any) -> int:
    return int(stamp.sec) * SECOND_NS + int(stamp.nanosec)
