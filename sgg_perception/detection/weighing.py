"""Runs the open-set inference where the regions are, and brings back what the host needs."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sgg_perception.config.openset import OpenSetSettings
from sgg_perception.config.stages import DetectionSettings
from sgg_perception.detections import Detections
from sgg_perception.errors import ModelError
from sgg_perception.models.protocol import Regions, SceneModel
from sgg_perception.models.runtime.cuda_graph import Graphed
from sgg_perception.openset.methods import decide, settings_in_effect


class Weigher:
    def __init__(self, model: SceneModel, settings: DetectionSettings) -> None:
        self._sizes = len(model.classes), len(model.predicates)
        self._classes = np.array(model.classes, object)
        self._predicates = np.array(list(model.predicates) or [""], object)
        self._terms = _terms(settings)
        self.graphs = Graphed(partial(_weigh, *self._terms), "the open-set inference")

    def serves(self, settings: DetectionSettings) -> bool:
        """Whether these settings leave its work, and so its CUDA graphs, as they are."""
        return _terms(settings) == self._terms

    def __call__(self, regions: Regions) -> Detections:
        return self.batch([regions])[0]

    @torch.inference_mode()
    def batch(self, found: Sequence[Regions]) -> list[Detections]:
        """Frames whose regions have the same shapes are weighed and downloaded together."""
        if not any(len(regions.boxes) for regions in found):
            return [Detections() for _ in found]
        if len({tuple(map(np.shape, regions)) for regions in found}) > 1:
            return list(map(self, found))
        by_field = zip(*(_as_tensors(regions, *self._sizes) for regions in found), strict=True)
        tensors = list(map(torch.stack, by_field))
        tables = self.graphs(*tensors)[0].cpu().numpy()
        appearance_width, mask_side = (tensor.shape[-1] for tensor in tensors[-2:])
        return [self._read(table, appearance_width, mask_side) for table in tables]

    def _read(
        self, table: NDArray[np.float32], appearance_width: int, mask_side: int
    ) -> Detections:
        if not np.isfinite(table).all():
            raise ModelError("the model's output holds NaN or infinite values")
        count = len(table)
        box, evidence, scalars, predicate, predicate_prob, appearance, masks = np.split(
            table, np.cumsum([4, 3, 5, count, count, appearance_width]), axis=1
        )
        unknown, score, best_class, class_prob, objectness = scalars.T
        return Detections(
            box=box,
            id=np.arange(count),
            score=score,
            unknown=unknown > 0,
            evidence=evidence,
            nearest_class=self._classes[best_class.astype(np.intp)],
            appearance=appearance,
            soft_mask=masks.reshape(count, mask_side, mask_side),
            class_prob=class_prob,
            objectness=objectness,
            predicate=self._predicates[predicate.astype(np.intp)],
            predicate_prob=predicate_prob,
        )


def _terms(settings: DetectionSettings) -> tuple[OpenSetSettings, bool]:
    return settings_in_effect(settings), settings.calibrated


def _as_tensors(regions: Regions, classes: int, predicates: int) -> list[Tensor]:
    """Checked float32 tensors on one device. A field that is not given becomes an empty one.

    The features are left out, as they belong to no one region.
    """
    count = len(regions.boxes)
    device = regions.boxes.device if isinstance(regions.boxes, Tensor) else None
    width = 0 if regions.appearance is None else np.shape(regions.appearance)[-1]
    side = 0 if regions.masks is None else np.shape(regions.masks)[-1]
    shapes = [(4,), (classes,), (count, predicates), (), (classes,), (width,), (side, side)]
    tensors = []
    for name, values, shape in zip(Regions._fields, regions, shapes, strict=False):
        given = np.zeros((count, 0)) if values is None else values
        tensors.append(torch.as_tensor(given, dtype=torch.float32, device=device))
        if values is not None and tensors[-1].shape != (count, *shape):
            raise ModelError(
                f"the model's {name} has shape {tuple(tensors[-1].shape)}, not {(count, *shape)}"
            )
    return tensors


def _weigh(
    settings: OpenSetSettings,
    calibrated: bool,
    boxes: Tensor,
    class_probs: Tensor,
    predicate_probs: Tensor,
    objectness: Tensor,
    logits: Tensor,
    appearance: Tensor,
    masks: Tensor,
) -> tuple[Tensor]:
    """For each image a table with a row for each region, so that a batch is one download."""
    both_objects = objectness[:, None] * objectness[..., None] if objectness.numel() else 1.0
    related = predicate_probs.sum(-1) * both_objects
    q, unknown, score = decide(class_probs, related, logits if logits.numel() else None, settings)
    if not objectness.numel():
        objectness = 1 - q[..., 2]
    best_prob, best_class = class_probs.max(-1)
    if not predicate_probs.numel():
        predicate_probs = related[..., None]
    predicate_prob, predicate = predicate_probs.max(-1)
    if not calibrated:  # a method's own node scores may say nothing of objectness
        predicate_prob = predicate_prob * both_objects
    scalars = torch.stack([unknown, score, best_class, best_prob, objectness], -1)
    columns = [boxes, q, scalars, predicate, predicate_prob, appearance, masks.flatten(2)]
    return (torch.cat(columns, -1),)
