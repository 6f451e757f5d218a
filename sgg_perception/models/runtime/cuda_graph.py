"""Replays a function's kernels as one CUDA graph, which spares their launch costs."""

from collections import OrderedDict
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor

_KEPT_SHAPES = 12


class _Capture(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    outputs: tuple[Tensor, ...]


class Graphed:
    """`function` has static shapes and never waits for the device. On a CPU it is just called."""

    def __init__(self, function: Callable[..., tuple[Tensor, ...]]) -> None:
        self._function = function
        self._captures: OrderedDict[tuple[torch.Size, ...], _Capture] = OrderedDict()

    def __call__(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        if not inputs[0].is_cuda:
            return self._function(*inputs)
        shapes = tuple(tensor.shape for tensor in inputs)
        with torch.cuda.device(inputs[0].device):
            capture = self._captures.get(shapes) or self._capture(inputs)
            self._captures[shapes] = capture
            self._captures.move_to_end(shapes)
            if len(self._captures) > _KEPT_SHAPES:
                self._captures.popitem(last=False)
            for static, given in zip(capture.inputs, inputs, strict=True):
                static.copy_(given)
            capture.graph.replay()
            # Captures share their memory, so the next replay of any may overwrite these.
            return tuple(output.clone() for output in capture.outputs)

    def _capture(self, inputs: tuple[Tensor, ...]) -> _Capture:
        static = [tensor.clone() for tensor in inputs]
        stream = _capture_stream(inputs[0].device)
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(2):  # libraries choose and compile their kernels outside the capture
                self._function(*static)
        stream.synchronize()
        graph = torch.cuda.CUDAGraph()
        pool = next((other.graph.pool() for other in self._captures.values()), None)
        with torch.cuda.graph(graph, pool, stream, capture_error_mode="thread_local"):
            outputs = self._function(*static)
        return _Capture(graph, static, outputs)


@cache
def _capture_stream(device: torch.device) -> torch.cuda.Stream:
    """One for all captures: cuBLAS keeps a workspace for each stream that it has seen."""
    return torch.cuda.Stream(device)
