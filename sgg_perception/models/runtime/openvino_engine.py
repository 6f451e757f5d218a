"""Runs the exported graph in OpenVINO, which is faster when it knows the image's shape."""

import hashlib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sgg_perception.models.protocol import Regions
from sgg_perception.models.runtime.engines import Arrays, ExportedEngine
from sgg_perception.models.runtime.export import INPUTS
from sgg_perception.models.runtime.libraries import import_openvino
from sgg_perception.models.runtime.network_cache import NetworkCache
from sgg_perception.models.runtime.targets import Target

Shape = tuple[int, ...]

IDLE_FRAMES = 100
"""A program takes a second to load and 250 MB to keep, so one unused for this long is unloaded."""
_ANY_SHAPE: Shape = ()
_OPTIONS = {
    "NUM_STREAMS": 1,
    # Left to itself, it would also round boxes and scores to half precision.
    "INFERENCE_PRECISION_HINT": "f32",
    # Pinned to a core that another program is using, one thread would hold up all.
    "ENABLE_CPU_PINNING": False,
}


@dataclass
class _Program:
    request: Any
    outputs: list[str]
    mapped_file: Any
    """OpenVINO reads the weights from it, but does not keep it alive."""
    last_frame: int = 0


class OpenVinoEngine(ExportedEngine):
    """Each of the `usual_shapes` has a compiled program of its own, and one serves all others.

    So the program, and with it the rounding, depends on nothing but the image. `graph` gives the
    ONNX file, which is needed only while `files` lacks a program.
    """

    def __init__(
        self,
        graph: Callable[[], Path],
        files: NetworkCache,
        target: Target,
        threads: int,
        usual_shapes: Collection[Shape],
    ) -> None:
        self.target = target
        self._graph, self._files, self._threads, self._usual = graph, files, threads, usual_shapes
        self._openvino = import_openvino()
        self._core = self._openvino.Core()
        self._programs: dict[Shape, _Program] = {}
        self._frames = 0

    def compile_ahead(self) -> None:
        for shape in (*self._usual, _ANY_SHAPE):
            self._compiled(shape)

    def _run(self, inputs: Arrays) -> Arrays:
        shape = inputs[INPUTS[0]].shape[1:3]
        shape = shape if shape in self._usual else _ANY_SHAPE
        program = self._programs.get(shape) or self._load(shape)
        program.last_frame = self._frames = self._frames + 1
        self._programs = {shape: program} | {
            shape: other
            for shape, other in self._programs.items()
            if self._frames - other.last_frame < IDLE_FRAMES
        }
        outputs = program.request.infer(inputs, share_inputs=True).to_tuple()
        return dict(zip(program.outputs, outputs, strict=True))

    def _load(self, shape: Shape) -> _Program:
        mapped = np.memmap(self._compiled(shape), np.uint8, "c")
        stored = self._openvino.Tensor(mapped, shared_memory=True)
        options = _OPTIONS | {"INFERENCE_NUM_THREADS": self._threads}
        compiled = self._core.import_model(stored, "CPU", options)
        outputs = [min(port.names & set(Regions._fields)) for port in compiled.outputs]
        return _Program(compiled.create_infer_request(), outputs, stored)

    def _compiled(self, shape: Shape) -> Path:
        """OpenVINO's own cache would have the graph read and reshaped at every start."""
        names = "FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES"
        computer = [self._core.get_property("CPU", name) for name in names]
        key = self.target, shape, self._openvino.get_version(), computer
        name = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        return self._files.file(f"{name}.openvino", partial(self._compile, shape))

    def _compile(self, shape: Shape, path: Path) -> None:
        model = self._core.read_model(self._graph())
        if shape != _ANY_SHAPE:
            model.reshape({INPUTS[0]: [1, *shape, 3]})
        compiled = self._core.compile_model(model, "CPU", _OPTIONS)
        path.write_bytes(compiled.export_model().getbuffer())
