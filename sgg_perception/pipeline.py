"""Image to scene graph. The node, the command line and the evaluator all call this."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter

import numpy as np
import torch
from numpy.typing import NDArray

from sgg_perception.config import Config
from sgg_perception.config.stages import DetectionSettings
from sgg_perception.detection.detector import Detector
from sgg_perception.detections import Detections
from sgg_perception.errors import ConfigError
from sgg_perception.frame import Frame, check_image_size
from sgg_perception.geometry.placement import SURFACE
from sgg_perception.graph import SceneGraph
from sgg_perception.models.loading import load_model
from sgg_perception.models.protocol import SceneModel
from sgg_perception.models.runtime.device import choose_device, watching_device
from sgg_perception.scene import SceneBuilder

Image = NDArray[np.uint8] | Frame


class Pipeline:
    """`Pipeline()(rgb)` gives the graph of a height x width x 3 `uint8` array.

    Pass a `Frame` to add a stamp, depth or a pose, or a `stream` within which objects are tracked.
    Use a pipeline from one thread at a time.
    """

    def __init__(
        self, config: Config | None = None, *, model: SceneModel | None = None, first_epoch: int = 1
    ) -> None:
        self.config = config or Config()
        if self.config.device != "auto":
            choose_device(self.config.device)  # a missing GPU fails whatever the model is
        if self.config.threads:
            torch.set_num_threads(self.config.threads)
        self.scene = SceneBuilder(self.config, first_epoch)
        self.model = load_model(self.config) if model is None else model
        self.device = str(getattr(self.model, "device", "chosen by the model"))
        self.batch_size: int = getattr(self.model, "batch_size", 1)
        self.timings: dict[str, float] = {}
        """Milliseconds a frame for each stage of the last call. A GPU's work ends in `open_set`."""
        self.reconfigure(self.config)

    def __call__(self, image: Image) -> SceneGraph:
        return self.batch([image])[0]

    def batch(self, images: Sequence[Image]) -> list[SceneGraph]:
        """As calling the pipeline on each in turn, but faster for up to `batch_size` images."""
        frames = list(map(self._frame, images))
        graphs = []
        for frame, regions in zip(frames, self._weigh(frames), strict=True):
            with self._timed("objects", len(frames)):
                seen = self._detector.objects(regions, frame)
            with self._timed("scene", len(frames)):
                graphs.append(self.scene(seen, frame))
        return graphs

    def detect(self, image: Image) -> SceneGraph:
        """Objects down to half their threshold, before geometry, teaching and tracking."""
        frame = self._frame(image)
        seen = self._detector.objects(self._weigh([frame])[0], frame)
        return seen.graph(frame, seen.edges(self.config.relation_threshold))

    def candidates(self, image: Image) -> SceneGraph:
        """Every region and every pair's best predicate, uncut, for recall benchmarks."""
        frame = self._frame(image)
        return self._detector.candidates(self._weigh([frame])[0], frame)

    def with_candidates(self, image: Image) -> tuple[SceneGraph, SceneGraph]:
        """The published graph and the `candidates`, from one pass of the model."""
        frame = self._frame(image)
        (regions,) = self._weigh([frame])
        published = self.scene(self._detector.objects(regions, frame), frame)
        return published, self._detector.candidates(regions, frame)

    def reconfigure(self, config: Config) -> None:
        """Take new values of the live settings. After a `ConfigError` nothing has changed."""
        if fixed := config.fixed_changes(self.config):
            raise ConfigError(f"{fixed[0]} cannot change while the pipeline runs")
        filtering = config.classes or config.ignore_classes
        labels = (SURFACE, *self.scene.taught.labels()) if filtering else ()
        self._detector = Detector(self.model, config.only(DetectionSettings), labels)
        self.config = self.scene.config = config

    def _frame(self, image: Image) -> Frame:
        frame = image if isinstance(image, Frame) else Frame(image)
        check_image_size(frame.width, frame.height, self.config.max_megapixels)
        return frame

    def _weigh(self, frames: Sequence[Frame]) -> list[Detections]:
        self.timings = {}
        with watching_device():
            with self._timed("model", len(frames)):
                if len(frames) > 1 and hasattr(self.model, "batch"):
                    found = self.model.batch(frames)
                else:
                    found = list(map(self.model, frames))
            with self._timed("open_set", len(frames)):
                return list(map(self._detector.weigh, found, frames))

    @contextmanager
    def _timed(self, stage: str, frames: int) -> Iterator[None]:
        start = perf_counter()
        yield
        share = (perf_counter() - start) * 1e3 / max(frames, 1)
        self.timings = self.timings | {stage: self.timings.get(stage, 0.0) + share}
