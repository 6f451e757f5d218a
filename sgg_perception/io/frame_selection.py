"""Which frames of a recording to take."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from sgg_perception.errors import InputError

Expect = Callable[[int], object]
"""Told about how many frames an input will give, once that is known."""


@dataclass(frozen=True)
class Selection:
    topic: str = ""
    depth_topic: str = ""
    info_topic: str = ""
    start: float = 0.0
    """Seconds from the beginning of the recording."""
    end: float = math.inf
    stride: int = 1

    def __post_init__(self) -> None:
        if not 0 <= self.start < self.end:
            raise InputError(f"no time lies between --start {self.start:g} and --end {self.end:g}")

    def estimate(self, frames: int, seconds: float) -> int:
        """About how many are taken from a recording of this size."""
        share = max(min(self.end, seconds) - self.start, 0) / seconds if seconds > 0 else 1
        return math.ceil(frames * share / self.stride)

    def nothing_in(self, path: object, seconds: float) -> InputError:
        return InputError(
            f"{path}: no frame lies between {self.start:g} and {min(self.end, seconds):g} s; "
            f"the recording lasts {seconds:.1f} s"
        )


EVERYTHING = Selection()
