"""Image to scene graph. The node, the command line and the evaluator all call this."""

import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice, product
from time import perf_counter
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from sgg_perception.config import Config
from sgg_perception.config.stages import DetectionSettings, SensorSettings
from sgg_perception.detection.detector import Detector
from sgg_perception.detection.teacher import Sight, Teacher
from sgg_perception.detection.tiles import stitched, tiles_of
from sgg_perception.detections import Detections
from sgg_perception.errors import ConfigError, DeviceLostError, InputError
from sgg_perception.frame import Frame
from sgg_perception.geometry.placement import SURFACE
from sgg_perception.graph import UNKNOWN, SceneGraph
from sgg_perception.models.loading import load_model
from sgg_perception.models.protocol import SceneModel
from sgg_perception.models.resize import CAMERA_SIZES
from sgg_perception.models.runtime.cuda_graph import CALLS_TO_CAPTURE, Graphed
from sgg_perception.models.runtime.device import CPU, choose_device, watching_device
from sgg_perception.models.runtime.engines import Engine
from sgg_perception.models.runtime.self_check import check_picture
from sgg_perception.models.runtime.targets import TORCH
from sgg_perception.models.runtime.threads import FreeCores, torch_threads
from sgg_perception.openset.propagation import kernel_problems
from sgg_perception.scene import SceneBuilder
from sgg_perception.sensors.omissions import OmissionCheck
from sgg_perception.sensors.preparation import FramePreparer
from sgg_perception.sensors.upright import in_source_pixels
from sgg_perception.teaching.label_rules import clean_label
from sgg_perception.teaching.recent_views import RecentViews
from sgg_perception.teaching.store import Role
from sgg_perception.world.model import World

Image = NDArray[np.uint8] | Frame
_log = logging.getLogger(__name__)
Result = TypeVar("Result")


class Pipeline:
    """`Pipeline()(rgb)` gives the graph of a height x width x 3 `uint8` array.

    Pass a `Frame` to add a stamp, depth or a pose, or a `stream` within which objects are tracked.
    Use a pipeline from one thread at a time.
    """

    def __init__(
        self, config: Config | None = None, *, model: SceneModel | None = None, first_epoch: int = 1
    ) -> None:
        self.config = config or Config()
        if self.config.device != "auto" and self.config.runtime != "onnx":
            choose_device(self.config.device)  # a missing GPU fails whatever the model is
        self._free_cores = FreeCores()
        self._check_omissions = OmissionCheck(self.config.target_frame)
        self.scene = SceneBuilder(self.config, first_epoch)
        self.model = load_model(self.config) if model is None else model
        self.device = str(getattr(self.model, "device", "chosen by the model"))
        self.batch_size: int = getattr(self.model, "batch_size", 1)
        self.timings: dict[str, float] = {}
        """Milliseconds a frame for each stage of the last call. A GPU's work ends in `open_set`."""
        self._engine: Engine | None = getattr(self.model, "engine", None)
        self._reads_pixels: bool = getattr(self.model, "reads_pixels", True)
        self._prepare = FramePreparer(self.config.only(SensorSettings), may_turn=self._reads_pixels)
        self.reconfigure(self.config)
        self.scene.taught.classes = self.model.classes
        self.teacher = Teacher(
            self.scene.taught,
            self._see,
            getattr(self.model, "descriptor_space", ""),
            self._engine.input_device if self._engine else CPU,
            self._reads_pixels,
        )
        self.teacher.refresh()  # Examples of another model are learnt anew before the first frame.
        self._recent = RecentViews()

    def __call__(self, image: Image) -> SceneGraph:
        return self.batch([image])[0]

    @property
    def world(self) -> World:
        """Of all streams. Raises `InputError` if there can be none, or `world_file` is unusable."""
        return self.scene.world.open()

    def close(self) -> None:
        """Finish `world_file`, and let another process write it. The program's end does so too."""
        self.scene.world.close()

    def batch(self, images: Sequence[Image]) -> list[SceneGraph]:
        """As calling the pipeline on each in turn, but faster for up to `batch_size` images."""
        self.timings = {}
        frames = list(map(self._frame, images))
        weighed = self._weigh(frames, len(frames))
        return [self._graph(*pair, len(frames)) for pair in zip(weighed, frames, strict=True)]

    def try_batch(
        self, frames: Sequence[Frame], candidates: bool = False
    ) -> list[SceneGraph | Exception]:
        """As `batch`, but a frame that fails gives its error, and costs the others nothing.

        No frame is tracked twice, so no event is lost. Only `DeviceLostError` is raised.
        """
        return list(self.try_in_turn(frames, candidates))

    def try_in_turn(
        self, frames: Sequence[Frame], candidates: bool = False
    ) -> Iterator[SceneGraph | Exception]:
        """As `try_batch`, but the world moves on to a frame only when its graph is taken."""
        self.timings, count = {}, len(frames)
        prepared = [_attempt(partial(self._frame, frame)) for frame in frames]
        usable = [frame for frame in prepared if isinstance(frame, Frame)]
        weighed: Iterator[Detections] = iter(())
        if len(usable) > 1 and hasattr(self.model, "batch"):
            together = _attempt(partial(self._weigh, usable, count))
            weighed = weighed if isinstance(together, Exception) else iter(together)

        def finish(frame: Frame) -> SceneGraph:
            if (regions := next(weighed, None)) is None:
                (regions,) = self._weigh([frame], count)
            if candidates:
                return self._candidates(regions, frame)
            return self._graph(regions, frame, count)

        return (f if isinstance(f, Exception) else _attempt(partial(finish, f)) for f in prepared)

    def warm_up(self, batch: int = 1, sizes: Sequence[tuple[int, int]] = CAMERA_SIZES) -> None:
        """Compile and capture now for these heights and widths, in batches of up to `batch`.

        Only the default model is shown built-in pictures.
        """
        if self._engine is None:
            return
        self._engine.compile_ahead()
        calls = CALLS_TO_CAPTURE if self._engine.input_device.type == "cuda" else 1
        for size, count in product(sizes, range(1, min(batch, self.batch_size) + 1)):
            for _ in range(calls):
                self._weigh([Frame(check_picture(*size))] * count, count)

    def paths(self) -> dict[str, str]:
        """What is in use so far, and why anything faster is not."""
        network = self._engine.graphs if self._engine else None
        inference, kernels = self._detector.weigher.graphs, list(kernel_problems.values())
        dropped = [
            *getattr(self.model, "dropped", ()),
            *(graphs.problem for graphs in (network, inference) if graphs),
            *kernels,
        ]
        return {
            "network": self.device + _in_graphs(network),
            "inference": ("Triton" if "" in kernels else "torch") + _in_graphs(inference),
            "weights": getattr(self.model, "fingerprint", self.config.model),
            "fallbacks": "; ".join(dict.fromkeys(filter(None, dropped))) or "none",
        }

    def detect(self, image: Image) -> SceneGraph:
        """Objects down to half their threshold, before geometry and tracking."""
        frame = self._frame(image)
        seen = self._detector.objects(self._weigh_one(frame), frame)
        graph = seen.graph(frame, seen.edges(self.config.relation_threshold))
        return in_source_pixels(graph, frame)

    def candidates(self, image: Image) -> SceneGraph:
        """Every region and every pair's best predicate, uncut, for recall benchmarks."""
        frame = self._frame(image)
        return self._candidates(self._weigh_one(frame), frame)

    def with_candidates(self, image: Image) -> tuple[SceneGraph, SceneGraph]:
        """The published graph and the `candidates`, from one pass of the model."""
        frame = self._frame(image)
        regions = self._weigh_one(frame)
        return self._graph(regions, frame, 1), self._candidates(regions, frame)

    def teach(self, stream: str, node_id: int, label: str, role: Role = "kind") -> None:
        """Take a node of the latest graph as an example of `label`. Raises `InputError`."""
        track, label = self.scene.track(stream, node_id), clean_label(label)
        stored, *_ = self.teacher.teach(
            label, role, self._recent.of(stream, node_id), [*track.views, track.appearance]
        )
        if role == "not":
            track.unlearn({stored})
        else:
            track.rename(stored)

    def reconfigure(self, config: Config) -> None:
        """Take new values of the live settings. After a `ConfigError` nothing has changed."""
        if fixed := config.fixed_changes(self.config):
            raise ConfigError(f"{fixed[0]} cannot change while the pipeline runs")
        labels = self._other_labels(config) if config.classes or config.ignore_classes else ()
        earlier: Detector | None = getattr(self, "_detector", None)
        self._detector = Detector(self.model, config.only(DetectionSettings), labels, earlier)
        self.config = self.scene.config = config

    def _other_labels(self, config: Config) -> Collection[str]:
        """What class filters may name besides the model's classes, forgotten labels included."""
        taught, named = self.scene.taught, {*config.classes, *config.ignore_classes}
        try:
            labels = {SURFACE, *taught.labels()}
        except InputError:
            return named  # The damaged file is reported already, and may hold any name.
        if not hasattr(self, "_detector") and not taught.file.path.exists():
            return labels  # A first start with nothing taught: a strange name is a mistake.
        kept = named & {*self.config.classes, *self.config.ignore_classes}
        for name in sorted(kept - labels - {UNKNOWN, *self.model.classes}):
            _log.warning("The class filters name %r, which is neither a class nor taught", name)
        return labels | kept

    def _frame(self, image: Image) -> Frame:
        frame = image if isinstance(image, Frame) else Frame(image)
        self._check_omissions(frame)
        return self._prepare(frame)

    def _weigh_one(self, frame: Frame) -> Detections:
        self.timings = {}
        return self._weigh([frame], 1)[0]

    def _weigh(self, frames: Sequence[Frame], timed_over: int) -> list[Detections]:
        """The half of the work that keeps no state, and so can be tried again."""
        self.teacher.refresh()
        tiled = [tiles_of(frame) if self._reads_pixels else [frame] for frame in frames]
        tiles = [tile for some in tiled for tile in some]
        size = max(self.batch_size, len(frames), 1)
        batches = (tiles[start : start + size] for start in range(0, len(tiles), size))
        parts = (part for batch in batches for part in self._weigh_batch(batch, timed_over))
        pairs = zip(tiled, frames, strict=True)
        return [stitched(list(islice(parts, len(some))), frame) for some, frame in pairs]

    def _weigh_batch(self, frames: Sequence[Frame], timed_over: int) -> list[Detections]:
        with self._seeing(frames, timed_over) as sights, self._timed("open_set", timed_over):
            return [self.teacher.recognise(one, self.config.taught_threshold) for one in sights]

    def _see(self, frame: Frame) -> Sight:
        with self._seeing([frame], 1) as (sight,):
            return sight

    @contextmanager
    def _seeing(self, frames: Sequence[Frame], timed_over: int) -> Iterator[list[Sight]]:
        """Within the block, the device is still watched and its threads are limited."""
        device = self._engine.target.device if self._engine else getattr(self.model, "device", None)
        with watching_device(device), self._torch_threads():
            with self._timed("model", timed_over):
                if len(frames) > 1 and hasattr(self.model, "batch"):
                    found = self.model.batch(frames)
                else:
                    found = list(map(self.model, frames))
            with self._timed("open_set", timed_over):
                weighed = self._detector.weigher.batch(found)
                seen = list(map(self._detector.finish, weighed, frames))
            yield list(map(Sight, frames, found, seen))

    def _torch_threads(self) -> AbstractContextManager[None]:
        target = self._engine.target if self._engine else None
        if target and target.runtime != TORCH:
            return torch_threads(1)  # or torch's would spin on the cores that the runtime's need
        if self.config.threads:
            return torch_threads(self.config.threads)
        return self._free_cores.followed()

    def _graph(self, regions: Detections, frame: Frame, timed_over: int) -> SceneGraph:
        with self._timed("objects", timed_over):
            seen = self._detector.objects(regions, frame)
        with self._timed("scene", timed_over):
            upright = self.scene(seen, frame)
            self._recent.add(frame, upright)
            return self._with_classes(in_source_pixels(upright, frame))

    def _candidates(self, regions: Detections, frame: Frame) -> SceneGraph:
        graph = in_source_pixels(self._detector.candidates(regions, frame), frame, overlapping=True)
        return self._with_classes(graph)

    def _with_classes(self, graph: SceneGraph) -> SceneGraph:
        taught = sorted(self.scene.taught.names().difference(self.model.classes))
        return replace(graph, classes=(*self.model.classes, *taught))

    @contextmanager
    def _timed(self, stage: str, frames: int) -> Iterator[None]:
        start = perf_counter()
        yield
        share = (perf_counter() - start) * 1e3 / max(frames, 1)
        self.timings = self.timings | {stage: self.timings.get(stage, 0.0) + share}


def _attempt(work: Callable[[], Result]) -> Result | Exception:
    try:
        return work()
    except DeviceLostError:
        raise
    except Exception as error:  # a model or a decoder can fail in any way
        return error


def _in_graphs(graphs: Graphed | None) -> str:
    return ", in CUDA graphs" if graphs and graphs.in_use else ""
