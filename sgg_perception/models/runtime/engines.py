"""The runtimes behind one call: network inputs and source sizes in, batched `Regions` out."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from sgg_perception.errors import ModelError
from sgg_perception.models.protocol import Regions
from sgg_perception.models.runtime.cuda_graph import Graphed
from sgg_perception.models.runtime.device import CPU
from sgg_perception.models.runtime.export import INPUTS
from sgg_perception.models.runtime.libraries import import_onnxruntime, import_openvino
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


class TorchEngine(Engine):
    """Its results stay on the device, and may still be being computed."""

    def __init__(self, network: nn.Module, target: Target) -> None:
        self.target, self.input_device = target, target.device
        self.batch_size = 1 if target.device == CPU else _GPU_BATCH
        self._run = self.graphs = Graphed(prepare(network, target), "the network")

    def __call__(self, images: Tensor, source_sizes: Tensor) -> Regions:
        images = images.contiguous(memory_format=torch.channels_last)
        return Regions(*self._run(images, source_sizes))


class _ExportedEngine(Engine):
    def __call__(self, images: Tensor, source_sizes: Tensor) -> Regions:
        pixels = images.permute(0, 2, 3, 1).contiguous()
        outputs = self._run(dict(zip(INPUTS, (pixels.numpy(), source_sizes.numpy()), strict=True)))
        return Regions(**{name: torch.from_numpy(values) for name, values in outputs.items()})

    @abstractmethod
    def _run(self, inputs: Arrays) -> Arrays: ...


class OpenVinoEngine(_ExportedEngine):
    def __init__(self, graph: Path, target: Target, threads: int) -> None:
        self.target = target
        options = {
            "CACHE_DIR": str(graph.with_suffix(".openvino")),
            "INFERENCE_NUM_THREADS": threads,
            "NUM_STREAMS": 1,
            # Left to itself, it would also round boxes and scores to half precision.
            "INFERENCE_PRECISION_HINT": "f32",
            # Pinned to a core that another program is using, one thread would hold up all.
            "ENABLE_CPU_PINNING": False,
        }
        compiled = import_openvino().Core().compile_model(str(graph), "CPU", options)
        self._names = [min(port.names & set(Regions._fields)) for port in compiled.outputs]
        self._request = compiled.create_infer_request()

    def _run(self, inputs: Arrays) -> Arrays:
        return dict(zip(self._names, self._request.infer(inputs).to_tuple(), strict=True))


class OnnxRuntimeEngine(_ExportedEngine):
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
