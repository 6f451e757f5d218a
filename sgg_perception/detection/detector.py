"""One set of settings, applied to a model's regions."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from sgg_perception.config import Config
from sgg_perception.detection.confidence import with_confidence
from sgg_perception.detection.filters import Filters
from sgg_perception.detection.nodes import build_graph, distinct_objects
from sgg_perception.detection.weighing import Weighed, Weigher
from sgg_perception.frame import Frame
from sgg_perception.geometry.image_plane import pair_edges
from sgg_perception.graph import UNKNOWN, SceneGraph
from sgg_perception.models.protocol import Regions, SceneModel


class Detector:
    def __init__(
        self, model: SceneModel, config: Config, other_labels: Collection[str] = ()
    ) -> None:
        self._model, self._config = model, config
        self._weigh = Weigher(model, config)
        self._filters = Filters(config, {*model.classes, UNKNOWN, *other_labels})

    def weigh(self, regions: Regions, frame: Frame) -> Weighed:
        weighed = self._weigh(regions)
        corner = np.array([frame.width, frame.height] * 2, np.float32)
        weighed = weighed._replace(boxes=weighed.boxes.clip(0, corner))
        return with_confidence(weighed, frame, self._config)

    def distinct(self, regions: Weighed, frame: Frame) -> list[int]:
        allowed = self._filters.allows_boxes(regions.boxes, frame.width, frame.height)
        return distinct_objects(regions, allowed, self._config)

    def objects(self, regions: Weighed, frame: Frame) -> SceneGraph:
        """Distinct objects down to half their threshold, and the likely relations among them."""
        chosen = self.distinct(regions, frame)
        return build_graph(regions, chosen, self._config.relation_threshold, self._model, frame)

    def candidates(self, regions: Weighed, frame: Frame) -> SceneGraph:
        """Every region, in the model's order, and every pair's best predicate."""
        graph = build_graph(regions, list(range(len(regions.boxes))), 0, self._model, frame)
        return replace(graph, edges=pair_edges(graph.nodes, graph.edges, self._config))
