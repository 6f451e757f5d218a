"""How many CPU threads the work gets.

torch's threads spin while they wait for each other, so one that shares its core with another
program makes a frame several times slower than a single thread would be.
"""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import torch
from torch.nn.modules.module import register_module_forward_pre_hook

from sgg_perception.cores import usable_cores

_STAT = Path("/proc/stat")
_WINDOW = 0.03  # seconds; the kernel counts in hundredths
_TOLERATED_LOAD = 0.3  # of a core


def thread_limit() -> int:
    """The most that are of use here. `OMP_NUM_THREADS` lowers it."""
    return min(torch.get_num_threads(), usable_cores())


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    _set_threads(count)
    try:
        yield
    finally:
        _set_threads(before)


class Usage(NamedTuple):
    """Seconds since some start."""

    clock: float
    idle: float
    """Summed over the cores that this process may use."""
    own: float


class FreeCores:
    """Follows how many cores other programs leave to this one."""

    def __init__(self) -> None:
        self._last = _usage()
        self._free = math.inf

    def threads(self, limit: int) -> int:
        if self._last and time.monotonic() - self._last.clock >= _WINDOW and (now := _usage()):
            clock, idle, own = (new - old for new, old in zip(now, self._last, strict=True))
            self._last, self._free = now, (idle + own) / clock
        return max(1, int(min(limit, self._free + _TOLERATED_LOAD)))

    @contextmanager
    def followed(self) -> Iterator[None]:
        """In this block torch has a thread for each free core.

        That is looked at again before each layer, as a load may begin in the middle of a frame.
        """
        limit, owner = thread_limit(), threading.get_ident()

        def adjust(*_: object) -> None:
            if threading.get_ident() == owner:
                _set_threads(self.threads(limit))

        with torch_threads(self.threads(limit)), register_module_forward_pre_hook(adjust):
            yield


def _set_threads(count: int) -> None:
    if count != torch.get_num_threads():  # setting it empties torch's cache of kernels
        torch.set_num_threads(count)


def _usage() -> Usage | None:
    """None where the system does not tell."""
    if not _STAT.exists():
        return None
    ours = {f"cpu{core}" for core in os.sched_getaffinity(0)}
    rows = [line.split(maxsplit=6) for line in _STAT.read_text().splitlines()]
    ticks = sum(int(row[4]) + int(row[5]) for row in rows if row[0] in ours)  # idle and iowait
    return Usage(time.monotonic(), ticks / os.sysconf("SC_CLK_TCK"), time.process_time())
