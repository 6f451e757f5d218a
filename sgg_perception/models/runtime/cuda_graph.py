"""Replays a function's kernels as one CUDA graph, which spares their launch costs."""

import logging
from collections import Counter
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

from sgg_perception.errors import ModelError, in_one_line

Function = Callable[..., tuple[Tensor, ...]]

MOST_CAPTURES = 32
CALLS_TO_CAPTURE = 2
"""A capture costs several calls, which a shape that comes once would never win back."""
_TOLERANCE = 1e-2

_log = logging.getLogger(__name__)


class Graphed:
    """`function` has static shapes and never waits for the device. On a CPU it is just called.

    No capture is ever given up for another, so no order of shapes can keep it capturing. Shapes
    past `MOST_CAPTURES` are just called, as are all once a capture has failed.
    """

    def __init__(self, function: Function, name: str) -> None:
        self.problem = ""
        """Why there are no graphs, as a line for the user."""
        self._function, self._name = function, name
        self._captures: dict[tuple[torch.Size, ...], _Capture] = {}
        self._calls: Counter[tuple[torch.Size, ...]] = Counter()

    @property
    def in_use(self) -> bool:
        return bool(self._captures)

    def __call__(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        if not inputs[0].is_cuda:
            return self._function(*inputs)
        shapes = tuple(tensor.shape for tensor in inputs)
        with torch.cuda.device(inputs[0].device):
            if capture := self._captures.get(shapes):
                return capture.replay(inputs)
            outputs = self._function(*inputs)
            if not self.problem and len(self._captures) < MOST_CAPTURES:
                self._calls[shapes] += 1
                if self._calls[shapes] >= CALLS_TO_CAPTURE:
                    self._capture(shapes, inputs, outputs)
            return outputs

    def _capture(
        self,
        shapes: tuple[torch.Size, ...],
        inputs: tuple[Tensor, ...],
        expected: tuple[Tensor, ...],
    ) -> None:
        try:
            capture = _Capture(self._function, inputs, next(iter(self._captures.values()), None))
            for got, wanted in zip(capture.replay(inputs), expected, strict=True):
                if not torch.allclose(got, wanted, _TOLERANCE, _TOLERANCE, equal_nan=True):
                    raise ModelError("a replay gives other results than a plain call")
        except RuntimeError as error:
            self._captures.clear()
            self.problem = f"Not using CUDA graphs for {self._name}: {in_one_line(error)}"
            _log.warning("%s", self.problem)
        else:
            self._captures[shapes] = capture


class _Capture:
    """It shares its working memory with `earlier`."""

    def __init__(
        self, function: Function, inputs: tuple[Tensor, ...], earlier: "_Capture | None"
    ) -> None:
        self._inputs = [tensor.clone() for tensor in inputs]
        self._graph = torch.cuda.CUDAGraph()
        pool = earlier._graph.pool() if earlier else None
        stream = _capture_stream(inputs[0].device)
        stream.wait_stream(torch.cuda.current_stream())
        # A failing capture does not leave its stream, so this outer block must.
        with torch.cuda.stream(stream):
            function(*self._inputs)  # libraries set up their workspaces outside the capture
            with torch.cuda.graph(self._graph, pool, stream, capture_error_mode="thread_local"):
                self._outputs = function(*self._inputs)

    def replay(self, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        for static, given in zip(self._inputs, inputs, strict=True):
            static.copy_(given)
        self._graph.replay()
        # Captures share their memory, so the next replay of any may overwrite these.
        return tuple(output.clone() for output in self._outputs)


@cache
def _capture_stream(device: torch.device) -> torch.cuda.Stream:
    """One for all captures: cuBLAS keeps a workspace for each stream that it has seen."""
    return torch.cuda.Stream(device)
