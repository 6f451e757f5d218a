"""Traces the torch network into one ONNX graph, for one image of any size.

The graph keeps torch's types, so what is float32 in torch is float32 in every runtime.
"""

import inspect
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from sgg_perception.models.protocol import Regions
from sgg_perception.models.resize import SMALLEST_INPUT

INPUTS = "pixels", "source_sizes"
"""(1, height, width, 3) uint8, and (1, 2) float32. The outputs are named as in `Regions`."""
_OPSET = 17  # the first with layer normalisation, and the last that TensorRT 8.6 reads


def _argsort(
    values: Tensor, dim: int = -1, descending: bool = False, stable: bool = True
) -> Tensor:
    return values.sort(dim, descending).indices  # ONNX's sort is always stable


def _unflatten(values: Tensor, dim: int, sizes: tuple[int, ...]) -> Tensor:
    dim %= values.ndim
    return values.reshape(*values.shape[:dim], *sizes, *values.shape[dim + 1 :])


def _addcmul(added: Tensor, first: Tensor, second: Tensor) -> Tensor:
    return added + first * second


def _chunk(values: Tensor, chunks: int, dim: int = 0) -> Any:
    return values.split(int(values.shape[dim]) // chunks, dim)  # for axes of channels only


def _gru_cell(given: Tensor, state: Tensor, *parameters: Tensor) -> Tensor:
    from_given = _chunk(functional.linear(given, *parameters[0::2]), 3, 1)
    from_state = _chunk(functional.linear(state, *parameters[1::2]), 3, 1)
    reset, update = ((from_given[gate] + from_state[gate]).sigmoid() for gate in (0, 1))
    new: Tensor = (from_given[2] + reset * from_state[2]).tanh()
    result: Tensor = new + update * (state - new)
    return result


def _max_pool2d(grid: Tensor, *layout: Any, **options: Any) -> Tensor:
    if grid.ndim == 3:  # ONNX needs an axis for the batch and one for the channels
        return _max_pool2d(grid[:, None], *layout, **options)[:, 0]
    result: Tensor = functional.max_pool2d(grid, *layout, **options)
    return result


def _matmul(first: Tensor, second: Tensor) -> Tensor:
    """Outside attention, OpenVINO may take a bf16 kernel that is 30 times slower than float32's."""
    if first.dtype == torch.bfloat16 and first.ndim < 4:
        return (first.float() @ second.float()).bfloat16()
    return first @ second


def _attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """The form that the runtimes know, and fuse into one kernel."""
    logits: Tensor = queries @ keys.transpose(2, 3) * int(queries.shape[3]) ** -0.5
    return logits.softmax(-1) @ values


_EQUIVALENTS: dict[Any, Callable[..., Tensor]] = {
    Tensor.argsort: _argsort,
    Tensor.chunk: _chunk,
    torch.gru_cell: _gru_cell,
    functional.max_pool2d: _max_pool2d,
    Tensor.matmul: _matmul,
    functional.scaled_dot_product_attention: _attention,
    Tensor.unflatten: _unflatten,
    Tensor.diff: lambda values: values[..., 1:] - values[..., :-1],
    Tensor.mT.__get__: lambda values: values.transpose(-1, -2),  # type: ignore[attr-defined]
    torch.addcmul: _addcmul,
}


class _Exportable(TorchFunctionMode):
    """Replaces the calls that the exporter lacks, or turns into something slow."""

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        return _EQUIVALENTS.get(function, function)(*args, **kwargs or {})


class _Traced(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, pixels: Tensor, source_sizes: Tensor) -> tuple[Tensor, ...]:
        with _Exportable():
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
