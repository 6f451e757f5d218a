"""The ways in which this computer could run the network, from the fastest to the safest."""

from importlib.util import find_spec
from typing import NamedTuple

import torch

from sgg_perception.config.model import ModelSettings
from sgg_perception.errors import ConfigError
from sgg_perception.models.runtime.device import CPU, choose_device, has_bf16, is_x86
from sgg_perception.models.runtime.libraries import import_onnxruntime

TORCH, OPENVINO, ONNX_RUNTIME, TENSORRT = "torch", "OpenVINO", "ONNX Runtime", "TensorRT"
GPU_PROVIDERS = {TENSORRT: "TensorrtExecutionProvider", ONNX_RUNTIME: "CUDAExecutionProvider"}

_FLOATS = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
_LIBRARIES = {"openvino": "openvino", "onnx": "onnxruntime"}


class Target(NamedTuple):
    device: torch.device
    precision: str
    runtime: str = TORCH

    @property
    def dtype(self) -> torch.dtype:
        """The type of the layers that are neither int8 nor kept in float32."""
        if self.precision == "int8":
            return torch.bfloat16 if self.runtime == OPENVINO and has_bf16() else torch.float32
        return _FLOATS[self.precision]

    def __str__(self) -> str:
        return f"{self.device} ({self.precision}, {self.runtime})"


PLAIN = Target(CPU, "fp32")
"""What every other target is compared with."""


def candidate_targets(settings: ModelSettings) -> list[Target]:
    """The one that the settings ask for, and then those to fall back on."""
    runtimes = _installed_runtimes(settings.runtime)
    on_gpu = _onnx_gpu_targets(settings.device) if settings.runtime == "onnx" else []
    if settings.runtime == "openvino" or (settings.runtime == "onnx" and not on_gpu):
        if settings.device.startswith("cuda"):
            remedy = ": pip install onnxruntime-gpu" if settings.runtime == "onnx" else ""
            raise ConfigError(f"runtime {settings.runtime} cannot use {settings.device}{remedy}")
    elif not on_gpu or torch.cuda.is_available():
        device = choose_device(settings.device)
        on_gpu += [Target(device, p) for p in ("fp16", "fp32") if device.type == "cuda"]
    targets = on_gpu if settings.device.startswith("cuda") else on_gpu + _cpu_targets(runtimes)
    if settings.precision == "auto":
        return targets
    if settings.precision == "int8":
        targets = [target for target in targets if target.device == CPU]
        if not targets or targets[0].precision != "int8":
            raise ConfigError("precision int8 needs device cpu, and runtime openvino or onnx")
        return targets
    device = targets[0].device
    asked = [t for t in targets if (t.device, t.precision) == (device, settings.precision)]
    if settings.runtime in _LIBRARIES and (not asked or asked[0].runtime == TORCH):
        raise ConfigError(
            f"runtime {settings.runtime} has no {settings.precision} on this computer's {device}"
        )
    safer = [target for target in targets if target.precision == "fp32" and target not in asked]
    return (asked or [Target(device, settings.precision)]) + safer


def torch_target(settings: ModelSettings) -> Target:
    """For training, which needs torch's own modules."""
    precision = "auto" if settings.precision == "int8" else settings.precision
    in_torch = settings.model_copy(update={"runtime": "torch", "precision": precision})
    return candidate_targets(in_torch)[0]


def _installed_runtimes(asked: str) -> list[str]:
    installed = [name for name, module in _LIBRARIES.items() if _has(module) and _has("onnx")]
    if asked == "auto":
        return installed if is_x86() else installed[::-1]  # OpenVINO's int8 is made for x86
    if asked not in (*installed, "torch"):
        raise ConfigError(f"runtime {asked} needs more: pip install onnx {_LIBRARIES[asked]}")
    return [name for name in installed if name == asked]


def _has(module: str) -> bool:
    return find_spec(module) is not None


def _cpu_targets(runtimes: list[str]) -> list[Target]:
    names = [OPENVINO if runtime == "openvino" else ONNX_RUNTIME for runtime in runtimes]
    with_bf16 = [name for name in (*names, TORCH) if name != ONNX_RUNTIME and has_bf16()]
    return [
        *(Target(CPU, "int8", name) for name in names),
        *(Target(CPU, "bf16", name) for name in with_bf16),
        *(Target(CPU, "fp32", name) for name in (*names, TORCH)),
    ]


def _onnx_gpu_targets(device: str) -> list[Target]:
    """ONNX Runtime can use a GPU that torch was not built for."""
    if device == "cpu":
        return []
    providers = import_onnxruntime().get_available_providers()
    gpu = torch.device("cuda", int(device.partition(":")[2] or 0))
    runtimes = [name for name, provider in GPU_PROVIDERS.items() if provider in providers]
    return [Target(gpu, precision, name) for precision in ("fp16", "fp32") for name in runtimes]
