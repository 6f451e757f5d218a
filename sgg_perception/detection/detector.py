"""One set of settings, applied to a model's regions."""

from collections.abc import Collection

import numpy as np

from sgg_perception.config.stages import DetectionSettings
from sgg_perception.detection.confidence import with_confidence
from sgg_perception.detection.filters import Filters
from sgg_perception.detection.suppression import distinct_objects
from sgg_perception.detection.weighing import Weigher
from sgg_perception.detections import Detections
from sgg_perception.fixtures import fixtures_among
from sgg_perception.frame import Frame
from sgg_perception.geometry.image_plane import pair_edges
from sgg_perception.graph import UNKNOWN, SceneGraph
from sgg_perception.masks import fitted, with_masks
from sgg_perception.models.protocol import Regions, SceneModel
from sgg_perception.sensors.upright import source_boxes


class Detector:
    def __init__(
        self,
        model: SceneModel,
        settings: DetectionSettings,
        other_labels: Collection[str] = (),
        earlier: "Detector | None" = None,
    ) -> None:
        """It takes over the weigher of an `earlier` one, with its CUDA graphs, if that serves."""
        self._settings = settings
        self._fixtures = fixtures_among(model.classes)
        self._trained: Collection[str] = getattr(model, "trained_classes", ())
        kept = earlier.weigher if earlier and earlier.weigher.serves(settings) else None
        self.weigher: Weigher = kept or Weigher(model, settings)
        self._filters = Filters(settings, {*model.classes, UNKNOWN, *other_labels})

    def weigh(self, regions: Regions, frame: Frame) -> Detections:
        """Every region, in the model's order."""
        return self.finish(self.weigher(regions), frame)

    def finish(self, weighed: Detections, frame: Frame) -> Detections:
        """Give the inference's result boxes within the image, confidences and labels."""
        corner = np.array([frame.width, frame.height] * 2, np.float32)
        box = weighed.box.clip(0, corner)
        weighed = weighed.updated(
            box=box,
            soft_mask=fitted(weighed.soft_mask, weighed.box, box),
            fixture=np.array([name in self._fixtures for name in weighed.nearest_class], bool),
            last_seen_ns=np.full(len(weighed), frame.stamp_ns),
        )
        scored = with_confidence(weighed, frame, self._settings)
        trained = np.array([name in self._trained for name in scored.nearest_class], bool)
        unknown = scored.unknown & ~trained
        return scored.updated(
            unknown=unknown,
            score=np.where(trained, scored.class_prob, scored.score),
            label=np.where(unknown, UNKNOWN, scored.nearest_class),
        )

    def distinct(self, regions: Detections, frame: Frame) -> list[int]:
        allowed = self._filters.allows_boxes(*source_boxes(regions.box, frame))
        return distinct_objects(regions, allowed, self._settings)

    def objects(self, regions: Detections, frame: Frame) -> Detections:
        """Distinct objects down to half their threshold, numbered from the best."""
        settings = self._settings
        if frame.depth is not None and settings.method != "none" and settings.depth_evidence > 1:
            for_it = regions.score * settings.depth_evidence
            with_depth = for_it / (for_it + 1 - regions.score)
            regions = regions.updated(plausible=with_depth >= settings.unknown_threshold)
        chosen = regions[self.distinct(regions, frame)]
        return chosen.updated(id=np.arange(len(chosen)))

    def candidates(self, regions: Detections, frame: Frame) -> SceneGraph:
        """Every region, in the model's order, and every pair's best predicate."""
        graph = regions.graph(frame, pair_edges(regions.nodes, regions.edges(0), self._settings))
        return with_masks(graph, overlapping=True) if self._settings.masks else graph
