"""Which device runs the network, and what it can do."""

import logging
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import torch

from sgg_perception.errors import ConfigError, DeviceLostError

CPU = torch.device("cpu")

_log = logging.getLogger(__name__)


def choose_device(name: str) -> torch.device:
    if name == "cpu":
        return CPU
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if name == "auto" and not count:
        _log.warning("No CUDA device was found, so the model runs on the CPU.")
        return CPU
    index = int(name.partition(":")[2] or 0)
    if index >= count:
        raise ConfigError(
            f"device is {name}, but torch {torch.__version__} sees {count} CUDA devices. "
            "`sgg doctor` says more."
        )
    return torch.device("cuda", index)


def is_x86() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64")


@cache
def cpu_flags() -> frozenset[str]:
    """The words of `/proc/cpuinfo`, among which are the CPU's instruction sets."""
    info = Path("/proc/cpuinfo")
    return frozenset(info.read_text().split() if info.exists() else ())


def has_bf16() -> bool:
    """Emulated bf16 is slower than fp32."""
    return "avx512_bf16" in cpu_flags()


def lacks_vnni() -> bool:
    """Whether this is an x86 CPU from before the instructions for int8 networks."""
    return is_x86() and not cpu_flags() & {"avx512_vnni", "avx_vnni"}


@contextmanager
def watching_device(device: object) -> Iterator[None]:
    """Tells a lost GPU from a passing error: after the first, every call to it fails.

    Unless `device` is one of torch's, the current GPU is probed, if torch has used one.
    """
    try:
        yield
    except Exception as error:
        named = device if isinstance(device, torch.device) else None
        if torch.cuda.is_initialized() if named is None else _is_gpu_of_torch(named):
            try:
                torch.cuda.synchronize(named)
            except RuntimeError:
                raise DeviceLostError(f"the GPU is lost: {error}") from error
        raise


def _is_gpu_of_torch(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.is_available()
