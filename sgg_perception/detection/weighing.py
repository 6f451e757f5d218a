"""Runs the open-set inference where the regions are, and brings back what the host needs."""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sgg_perception.config import Config
from sgg_perception.errors import ModelError
from sgg_perception.models.protocol import Regions, SceneModel
from sgg_perception.models.runtime.cuda_graph import Graphed
from sgg_perception.openset.methods import decide

Floats = NDArray[np.float32]
_SCALARS = 12  # the columns that `_weigh` puts before the pairs


class Weighed(NamedTuple):
    """n regions after the inference."""

    boxes: Floats
    q: Floats
    unknown: NDArray[np.bool_]
    score: Floats
    best_class: NDArray[np.intp]
    best_prob: Floats
    objectness: Floats
    predicate: NDArray[np.intp]
    """n x n: each pair's best one."""
    predicate_prob: Floats
    appearance: Floats
    """n x D, where D is 0 for a model that gives none."""


class Weigher:
    def __init__(self, model: SceneModel, settings: Config) -> None:
        self._sizes = len(model.classes), len(model.predicates)
        self._weigh = Graphed(partial(_weigh, settings))

    @torch.inference_mode()
    def __call__(self, regions: Regions) -> Weighed:
        count = len(regions.boxes)
        if count:
            table = self._weigh(*_as_tensors(regions, *self._sizes))[0].cpu().numpy()
        else:
            table = np.zeros((0, _SCALARS), np.float32)
        if not np.isfinite(table).all():
            raise ModelError("the model's output holds NaN or infinite values")
        boxes, q, scalars, predicate, predicate_prob, appearance = np.split(
            table, [4, 7, _SCALARS, _SCALARS + count, _SCALARS + 2 * count], axis=1
        )
        unknown, score, best_class, best_prob, objectness = scalars.T
        return Weighed(
            boxes, q, unknown > 0, score, best_class.astype(np.intp), best_prob, objectness,
            predicate.astype(np.intp), predicate_prob, appearance,
        )  # fmt: skip


def _as_tensors(regions: Regions, classes: int, predicates: int) -> list[Tensor]:
    """Checked float32 tensors on one device. A field that is not given becomes an empty one."""
    count = len(regions.boxes)
    device = regions.boxes.device if isinstance(regions.boxes, Tensor) else None
    width = 0 if regions.appearance is None else np.shape(regions.appearance)[-1]
    shapes = [(4,), (classes,), (count, predicates), (), (classes,), (width,)]
    tensors = []
    for name, values, shape in zip(Regions._fields, regions, shapes, strict=True):
        given = np.zeros((count, 0)) if values is None else values
        tensors.append(torch.as_tensor(given, dtype=torch.float32, device=device))
        if values is not None and tensors[-1].shape != (count, *shape):
            raise ModelError(
                f"the model's {name} has shape {tuple(tensors[-1].shape)}, not {(count, *shape)}"
            )
    return tensors


def _weigh(
    settings: Config,
    boxes: Tensor,
    class_probs: Tensor,
    predicate_probs: Tensor,
    objectness: Tensor,
    logits: Tensor,
    appearance: Tensor,
) -> tuple[Tensor]:
    """One table with a row for each region, so that there is one download."""
    both_objects = objectness * objectness[:, None] if objectness.numel() else 1.0
    related = predicate_probs.sum(-1) * both_objects
    q, unknown, score = decide(class_probs, related, logits if logits.numel() else None, settings)
    if not objectness.numel():
        objectness = 1 - q[:, 2]
    best_prob, best_class = class_probs.max(-1)
    if not predicate_probs.numel():
        predicate_probs = related[..., None]
    predicate_prob, predicate = predicate_probs.max(-1)
    if not settings.calibrated:  # a method's own node scores may say nothing of objectness
        predicate_prob = predicate_prob * both_objects
    scalars = torch.stack([unknown, score, best_class, best_prob, objectness], -1)
    return (torch.cat([boxes, q, scalars, predicate, predicate_prob, appearance], -1),)
