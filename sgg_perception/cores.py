"""How many cores this process may use, which in a container is seldom all that there are."""

import math
import os
from functools import cache
from pathlib import Path

_QUOTA = Path("/sys/fs/cgroup/cpu.max")


@cache
def usable_cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quota, period = _QUOTA.read_text().split() if _QUOTA.exists() else ("max", "")
    share = math.inf if quota == "max" else int(quota) / int(period)
    return max(1, round(min(allowed or 1, share)))
