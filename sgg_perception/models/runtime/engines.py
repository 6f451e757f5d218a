"""The runtimes behind one call: network inputs and source sizes in, batched `Regions` out."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from sgg_perception.errors import ModelError
from sgg_perception.models.protocol import Regions
from sgg_perception.models.resize import network_input
from sgg_perception.models.runtime.cuda_graph import Graphed
from sgg_perception.models.runtime.device import CPU
from sgg_perception.models.runtime.export import INPUTS
from sgg_perception.models.runtime.libraries import import_onnxruntime
from sgg_perception.models.runtime.prepare import prepare
from sgg_perception.models.runtime.targets import GPU_PROVIDERS, ONNX_RUNTIME, TENSORRT, Target

_GPU_BATCH = 8

Arrays = dict[str, NDArray[Any]]


class Engine(ABC):
    target: Target
    input_device = CPU
    batch_size = 1
    graphs: Graphed | None = None

    @abstractmethod
    def __call__(self, images: Tensor, source_sizes: Tensor) -> Regions: ...

    @torch.inference_mode()
    def look(self, pictures: Sequence[NDArray[np.uint8]], long_side: int) -> list[Regions]:
        """The regions of each. They are one batch, so the network sees them all in one shape."""
        device = self.input_device
        sizes = torch.tensor([rgb.shape[1::-1] for rgb in pictures], dtype=torch.float32).to(device)
        fields = self(torch.cat([network_input(rgb, long_side, device) for rgb in pictures]), sizes)
        return [
            Regions(*(None if values is None else values[row] for values in fields))
            for row in range(len(pictures))
        ]

    def compile_ahead(self) -> None:  # noqa: B027 (most have nothing to compile)
        """Do now what the first image of some shape would otherwise have to wait for."""


class TorchEngine(Engine):
    """Its results stay on the device, and may still be being computed."""

    def __init__(self, network: nn.Module, target: Target) -> None:
        self.target, self.input_device = target, target.device
        self.batch_size = 1 if target.device == CPU else _GPU_BATCH
        self._run = self.graphs = Graphed(prepare(network, target), "the network")

    def __call__(self, images: Tensor, source_sizes: Tensor) -> Regions:
        images = images.contiguous(memory_format=torch.channels_last)
        return Regions(*self._run(images, source_sizes))


class ExportedEngine(Engine):
    def __call__(self, images: Tensor, source_sizes: Tensor) -> Regions:
        pixels = images.permute(0, 2, 3, 1).contiguous()
        outputs = self._run(dict(zip(INPUTS, (pixels.numpy(), source_sizes.numpy()), strict=True)))
        return Regions(**{name: torch.from_numpy(values) for name, values in outputs.items()})

    @abstractmethod
    def _run(self, inputs: Arrays) -> Arrays: ...


class OnnxRuntimeEngine(ExportedEngine):
    def __init__(self, graph: Path, target: Target, threads: int) -> None:
        self.target = target
        onnxruntime = import_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3  # errors only
        # A thread that spins while it waits takes the core from the one that it waits for.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        providers = _providers(target, graph.with_suffix(".tensorrt"))
        self._session = onnxruntime.InferenceSession(
            str(graph), options, providers, enable_fallback=0
        )
        self._session.disable_fallback()
        # A provider whose libraries do not load is left out without an error.
        if (wanted := providers[0][0]) not in self._session.get_providers():
            raise ModelError(f"{wanted} does not load; its CUDA libraries may be missing")
        self._names = [output.name for output in self._session.get_outputs()]

    def _run(self, inputs: Arrays) -> Arrays:
        outputs = map(np.asarray, self._session.run(self._names, inputs))
        return dict(zip(self._names, outputs, strict=True))


def _providers(target: Target, cache: Path) -> list[tuple[str, dict[str, Any]]]:
    """Each takes the operators that those before it lack."""
    providers: list[tuple[str, dict[str, Any]]] = [("CPUExecutionProvider", {})]
    if target.device.type == "cuda":
        device = {"device_id": target.device.index}
        # By default it would time every convolution algorithm for each new image size.
        cuda = device | {"cudnn_conv_algo_search": "HEURISTIC"}
        providers.insert(0, (GPU_PROVIDERS[ONNX_RUNTIME], cuda))
        if target.runtime == TENSORRT:
            cache.mkdir(exist_ok=True)
            # Without `trt_fp16_enable` it keeps the graph's types. With it, it may round boxes too.
            tensorrt = device | {
                "trt_engine_cache_enable": True,
                "trt_engine_cache_path": str(cache),
                "trt_timing_cache_enable": True,
                "trt_timing_cache_path": str(cache),
            }
            providers.insert(0, (GPU_PROVIDERS[TENSORRT], tensorrt))
    return providers
