"""Traces the torch network into one ONNX graph, for one image of any size.

The graph keeps torch's types, so what is float32 in torch is float32 in every runtime.
"""

import inspect
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from sgg_perception.models.protocol import Regions
from sgg_perception.models.resize import SMALLEST_INPUT
from sgg_perception.models.runtime.exportable import Exportable

INPUTS = "pixels", "source_sizes"
"""(1, height, width, 3) uint8, and (1, 2) float32. The outputs are named as in `Regions`."""
_OPSET = 17  # the first with layer normalisation, and the last that TensorRT 8.6 reads


class _Traced(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor, source_sizes: Tensor) -> tuple[Tensor, ...]:
        if not any(buffer.dtype == torch.int8 for buffer in self.buffers()):
            pixels = pixels.float()  # which is all that TensorRT can do with bytes
        with Exportable():
            regions = self.network(pixels.permute(0, 3, 1, 2), source_sizes)
        return tuple(_given(regions).values())


@torch.no_grad()
def export_onnx(network: nn.Module, path: Path) -> None:
    """`network` is on the CPU. It maps images and their source sizes to batched `Regions`."""
    example = torch.zeros(1, *SMALLEST_INPUT, 3, dtype=torch.uint8), torch.ones(1, 2)
    outputs = list(_given(network(example[0].permute(0, 3, 1, 2), example[1])))
    # The tracing exporter takes seconds where the newer one takes a minute, and torch 2.4 has it.
    chooses = "dynamo" in inspect.signature(torch.onnx.export).parameters
    options: dict[str, Any] = {"dynamo": False} if chooses else {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the self-check runs the graph at another size
        torch.onnx.export(
            _Traced(network).eval(),
            example,
            str(path),
            input_names=list(INPUTS),
            output_names=outputs,
            dynamic_axes={INPUTS[0]: {1: "height", 2: "width"}},
            opset_version=_OPSET,
            **options,
        )


def _given(regions: Regions) -> dict[str, Tensor]:
    return {name: v for name, v in regions._asdict().items() if v is not None and v.numel()}
