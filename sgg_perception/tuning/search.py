"""The open-set paper's search for the method's settings, by OSGDet@100."""

from collections.abc import Iterable, Sequence

import numpy as np

from sgg_perception.config import Config
from sgg_perception.detection.detector import Detector
from sgg_perception.evaluation.triplets import Recalls
from sgg_perception.graph import SceneGraph
from sgg_perception.models.protocol import SceneModel
from sgg_perception.tuning.cache import CachedSet

_K = 100
_START_ITERATIONS = 100
_LEAST_GAIN = 0.01  # less is noise, which would send a setting that hardly matters to an extreme


class Search:
    """Scores settings on the sets that have relations."""

    def __init__(self, model: SceneModel, sets: Sequence[CachedSet], config: Config) -> None:
        self._model, self._sets = model, sets
        self._config = config.updated({"calibrated": False})
        detector = Detector(model, self._config)
        # No setting that is searched changes the edges.
        self._edges = [
            [
                detector.candidates(detector.weigh(regions, frame), frame).edges
                for regions, frame in zip(one.regions, one.frames, strict=True)
            ]
            for one in sets
        ]
        self._scores: dict[Config, float] = {}

    def osgdet(self, config: Config) -> float:
        """The mean over the sets."""
        if config not in self._scores:
            recalls = (
                Recalls(self._graphs(index, config), one.annotations.images, one.names)
                .per_image(_K)(np.ones(len(one.frames)))
                for index, one in enumerate(self._sets)
            )  # fmt: skip
            self._scores[config] = sum(recalls) / len(self._sets)
        return self._scores[config]

    def run(self, iterations: range) -> Config:
        """The best settings, with a number of updates in `iterations`."""
        start = min(max(_START_ITERATIONS, iterations[0]), iterations[-1])
        best = self._config.updated(
            {"foreground_scale": 0.5, "unknown_scale": 0.5, "iterations": start}
        )
        if best.method == "none":
            return best
        if best.method == "energy":
            best = self._best(best, "energy_threshold", np.arange(-20.0, 21.0, 2))
            return self._best(
                best, "energy_threshold", best.energy_threshold + np.arange(-2, 2, 0.25)
            )
        best = self._scale(best, "unknown_scale")
        if best.method in ("threshold", "initial"):  # `a` scales all their scores alike
            return best
        best = self._scale(best, "foreground_scale")
        while True:
            steps = (best.iterations // 2, best.iterations, best.iterations * 2)
            allowed = sorted({min(max(n, iterations[0]), iterations[-1]) for n in steps})
            if (moved := self._best(best, "iterations", allowed)) == best:
                return best
            best = moved

    def _scale(self, config: Config, name: str) -> Config:
        config = self._best(config, name, np.arange(1, 10) / 10)
        fine = (getattr(config, name) + np.arange(-9, 10) / 100).round(2)
        return self._best(config, name, fine)

    def _best(self, config: Config, name: str, values: Iterable[float]) -> Config:
        best = max((config.updated({name: value}) for value in values), key=self.osgdet)
        return best if self.osgdet(best) > self.osgdet(config) * (1 + _LEAST_GAIN) else config

    def _graphs(self, index: int, config: Config) -> Iterable[SceneGraph]:
        detector, one = Detector(self._model, config), self._sets[index]
        for regions, frame, edges in zip(one.regions, one.frames, self._edges[index], strict=True):
            yield detector.weigh(regions, frame).graph(frame, edges)
