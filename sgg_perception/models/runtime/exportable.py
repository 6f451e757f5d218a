"""Stand-ins for the torch calls that the ONNX exporter lacks, or turns into something slow.

Each covers only the arguments that the networks give it.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_MANY_CHANNELS = 8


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


def _grid_sample(grid: Tensor, points: Tensor, **options: Any) -> Tensor:
    """For one image. It gathers whole cells, where the runtimes go channel by channel."""
    channels, (rows, columns) = int(grid.shape[1]), grid.shape[2:]
    if channels < _MANY_CHANNELS:
        return functional.grid_sample(grid, points, **options)
    x, y = points.reshape(-1, 2).unbind(1)
    (across, x_weights), (down, y_weights) = _neighbours(x, columns), _neighbours(y, rows)
    corners = (down[:, None] * columns + across).long().reshape(4, -1)
    weights = (y_weights[:, None] * x_weights).reshape(4, -1, 1)
    cells = grid.permute(0, 2, 3, 1).reshape(-1, channels)
    first, *others = (cells.index_select(0, corners[i]) * weights[i] for i in range(4))
    return sum(others, first).reshape(*points.shape[:3], channels).permute(0, 3, 1, 2)


def _neighbours(places: Tensor, cells: Any) -> tuple[Tensor, Tensor]:
    """The two cells around each place in -1 to 1, and their weights, which are 0 off the grid."""
    places = ((places + 1) * cells - 1) / 2
    around = torch.stack([places.floor(), places.floor() + 1])
    inside = torch.minimum(around.clamp(min=0), torch.zeros_like(around) + (cells - 1))
    return inside, (1 - (around - places).abs()) * (around == inside)


def _matmul(first: Tensor, second: Tensor) -> Tensor:
    """Outside attention, OpenVINO may take a bf16 kernel that is 30 times slower than float32's."""
    if first.dtype == torch.bfloat16 and first.ndim < 4:
        return (first.float() @ second.float()).bfloat16()
    return first @ second


def _attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """The form that the runtimes know, and fuse into one kernel."""
    scale: float = int(queries.shape[3]) ** -0.5
    # Unscaled logits could leave float16's range. And standing between the keys' two
    # transpositions, the scale keeps them from merging into one that is slow.
    return (queries @ (keys * scale).transpose(2, 3)).softmax(-1) @ values


_EQUIVALENTS: dict[Any, Callable[..., Tensor]] = {
    Tensor.argsort: _argsort,
    Tensor.chunk: _chunk,
    torch.gru_cell: _gru_cell,
    functional.max_pool2d: _max_pool2d,
    functional.grid_sample: _grid_sample,
    Tensor.matmul: _matmul,
    functional.scaled_dot_product_attention: _attention,
    Tensor.tile: lambda values, times: torch.cat([values] * times, -1),
    Tensor.unflatten: _unflatten,
    Tensor.diff: lambda values: values[..., 1:] - values[..., :-1],
    Tensor.mT.__get__: lambda values: values.transpose(-1, -2),  # type: ignore[attr-defined]
    torch.addcmul: _addcmul,
}


class Exportable(TorchFunctionMode):
    """Within this block the stand-ins are called."""

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        return _EQUIVALENTS.get(function, function)(*args, **kwargs or {})
