"""When graphs are captured and given up, on a stand-in for torch's CUDA calls."""

from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import pytest
import torch

from sgg_perception.models.runtime import cuda_graph
from sgg_perception.models.runtime.cuda_graph import MOST_CAPTURES, Graphed


class OnGpu(torch.Tensor):
    is_cuda = True


def numbers(count, start=0.0):
    return torch.arange(start, start + count).as_subclass(OnGpu)


class Cuda:
    """A replay runs the function on the captured input, and writes into the captured output."""

    def __init__(self):
        self.captures, self.error, self.offset, self.recording = 0, None, 0, None

    def double(self, values):
        if self.recording is not None and self.error:
            raise self.error
        doubled = 2 * values
        if self.recording is not None:
            self.recording.replay = lambda: doubled.copy_(2 * values + self.offset)
        return (doubled,)

    @contextmanager
    def graph(self, graph, *_, **__):
        self.captures, self.recording = self.captures + 1, graph
        try:
            yield
        finally:
            self.recording = None


@pytest.fixture
def cuda(monkeypatch):
    cuda, stream = Cuda(), SimpleNamespace(wait_stream=lambda _: None)
    monkeypatch.setattr(cuda_graph, "_capture_stream", lambda _: stream)
    monkeypatch.setattr(torch.cuda, "CUDAGraph", lambda: SimpleNamespace(pool=lambda: None))
    monkeypatch.setattr(torch.cuda, "graph", cuda.graph)
    for name in ("device", "stream", "current_stream"):
        monkeypatch.setattr(torch.cuda, name, nullcontext)
    return cuda


def test_a_shape_is_captured_when_it_comes_again_and_results_are_not_overwritten(cuda):
    graphed = Graphed(cuda.double, "doubling")
    results = [graphed(numbers(2))]
    assert not cuda.captures
    results += [graphed(numbers(2, start)) for start in (1.0, 2.0, 3.0)]
    assert [result.tolist() for (result,) in results] == [[0, 2], [2, 4], [4, 6], [6, 8]]
    assert (cuda.captures, graphed.in_use) == (1, True)


def test_shapes_that_come_in_turn_are_not_captured_over_and_over(cuda):
    graphed = Graphed(cuda.double, "doubling")
    for count in [*range(1, MOST_CAPTURES + 9)] * 4:
        assert graphed(numbers(count))[0].tolist() == list(range(0, 2 * count, 2))
    assert cuda.captures == MOST_CAPTURES


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"error": RuntimeError("CUDA error:\n not permitted")}, "CUDA error: not permitted"),
        ({"offset": 1}, "a replay gives other results than a plain call"),
    ],
)
def test_a_capture_that_fails_or_disagrees_costs_no_frame(cuda, caplog, fault, cause):
    vars(cuda).update(fault)
    graphed = Graphed(cuda.double, "doubling")
    for count in (2, 2, 2, 3, 3):
        assert graphed(numbers(count))[0][:2].tolist() == [0, 2]
    assert caplog.messages == [graphed.problem] == [f"Not using CUDA graphs for doubling: {cause}"]
    assert (cuda.captures, graphed.in_use) == (1, False)
