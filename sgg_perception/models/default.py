"""The default model: DETR for known objects, heads for the rest, and relations."""

import logging
from collections.abc import Sequence
from itertools import groupby

from sgg_perception.config.model import ModelSettings
from sgg_perception.frame import Frame
from sgg_perception.models.bundle import Bundle
from sgg_perception.models.protocol import Regions
from sgg_perception.models.resize import input_shape
from sgg_perception.models.runtime.start import start_engine

_log = logging.getLogger(__name__)


class DetrModel:
    def __init__(self, settings: ModelSettings) -> None:
        bundle = Bundle(settings)
        self.classes, self.predicates = bundle.classes, bundle.predicates
        self.trained_classes = frozenset(bundle.classes) - set(bundle.heads.classes)
        """Those of `classes_file`. Their probabilities are calibrated already."""
        dinov2 = bundle.digests.get("dinov2")
        self.descriptor_space = f"dinov2-{dinov2[:12]}" if dinov2 else ""
        """Names the vectors that are pooled from its `features`. Empty if it gives none."""
        self.fingerprint = bundle.fingerprint
        self.engine, self.dropped = start_engine(bundle, settings)
        self.device, self.batch_size = self.engine.target, self.engine.batch_size
        self._long_side = settings.image_size
        if bundle.tuning_problem:
            _log.warning("%s", bundle.tuning_problem)

    def __call__(self, frame: Frame) -> Regions:
        return self.batch([frame])[0]

    def batch(self, frames: Sequence[Frame]) -> list[Regions]:
        """On a GPU the results stay there, and may still be being computed."""
        shapes = [input_shape(frame.height, frame.width, self._long_side) for frame in frames]
        found: dict[int, Regions] = {}
        order = sorted(range(len(frames)), key=shapes.__getitem__)
        for _, group in groupby(order, shapes.__getitem__):
            alike = list(group)
            for start in range(0, len(alike), self.batch_size):
                chosen = alike[start : start + self.batch_size]
                seen = self.engine.look([frames[index].rgb for index in chosen], self._long_side)
                found |= zip(chosen, seen, strict=True)
        return [found[index] for index in range(len(frames))]
