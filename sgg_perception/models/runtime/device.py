"""Which device runs the network, and in which arithmetic."""

import logging
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import torch

from sgg_perception.config.model import ModelSettings
from sgg_perception.errors import ConfigError, DeviceLostError

_log = logging.getLogger(__name__)
_FLOATS = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}


class Target(NamedTuple):
    device: torch.device
    precision: str
    dtype: torch.dtype
    """The type of all that is not int8."""

    def __str__(self) -> str:
        return f"{self.device} ({self.precision})"


def choose_device(name: str) -> torch.device:
    if name == "cpu":
        return torch.device("cpu")
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if name == "auto" and not count:
        _log.warning("No CUDA device was found, so the model runs on the CPU.")
        return torch.device("cpu")
    index = int(name.partition(":")[2] or 0)
    if index >= count:
        raise ConfigError(
            f"device is {name}, but torch {torch.__version__} sees {count} CUDA devices. "
            "`sgg doctor` says more."
        )
    return torch.device("cuda", index)


def choose_target(settings: ModelSettings) -> Target:
    device = choose_device(settings.device)
    native = ["fp16"] if device.type == "cuda" else native_cpu_precisions()
    precision: str = native[0] if settings.precision == "auto" else settings.precision
    if precision != "int8":
        return Target(device, precision, _FLOATS[precision])
    if "int8" not in native:
        raise ConfigError(
            "precision int8 needs device cpu, on x86 with VNNI and torch 2.6 or newer"
        )
    return Target(device, precision, _FLOATS[native[1]])


def native_cpu_precisions() -> list[str]:
    """Fastest first. Without VNNI, oneDNN's int8 sums overflow; emulated bf16 is slow."""
    x86_linux = (platform.system(), platform.machine()) == ("Linux", "x86_64")
    flags = set(Path("/proc/cpuinfo").read_text().split()) if x86_linux else set()
    supported = {
        "int8": bool(flags & {"avx512_vnni", "avx_vnni"}) and torch.__version__ >= "2.6",
        "bf16": "avx512_bf16" in flags,
        "fp32": True,
    }
    return [name for name, native in supported.items() if native]


@contextmanager
def watching_device() -> Iterator[None]:
    """Tells a lost GPU from a passing error: after the first, every CUDA call fails."""
    try:
        yield
    except RuntimeError as error:
        if torch.cuda.is_initialized():
            try:
                torch.cuda.synchronize()
            except RuntimeError:
                raise DeviceLostError(f"the GPU is lost: {error}") from error
        raise
