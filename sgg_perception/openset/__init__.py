"""Relationship-aware unknown detection: is each region known, unknown or background?"""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from sgg_perception.config import Config
from sgg_perception.errors import InputError
from sgg_perception.openset.methods import decide

_DEFAULT = Config()


class Inference(NamedTuple):
    q: NDArray[np.float32]
    """n x 3: the probabilities of known, unknown and background."""
    unknown: NDArray[np.bool_]
    score: NDArray[np.float32]
    """For ranking. It is no probability, and can exceed 1."""


def infer(
    object_probs: ArrayLike,
    relation_probs: ArrayLike,
    *,
    method: str = _DEFAULT.method,
    foreground_scale: float = _DEFAULT.foreground_scale,
    unknown_scale: float = _DEFAULT.unknown_scale,
    iterations: int = _DEFAULT.iterations,
    object_logits: ArrayLike | None = None,
    energy_threshold: float = _DEFAULT.energy_threshold,
) -> Inference:
    """Decide on n regions from any model's outputs.

    `object_probs` (n x C) are the known classes' probabilities, and `relation_probs` (n x n) the
    probability that each ordered pair has any relation. Only `energy` needs `object_logits`.
    """
    settings = _DEFAULT.updated(
        {
            "method": method,
            "foreground_scale": foreground_scale,
            "unknown_scale": unknown_scale,
            "iterations": iterations,
            "energy_threshold": energy_threshold,
        }
    )
    classes, relations = _tensor(object_probs), _tensor(relation_probs)
    if classes.shape[:1] == (0,):
        return Inference(np.zeros((0, 3), np.float32), np.zeros(0, bool), np.zeros(0, np.float32))
    if classes.ndim != 2 or not classes.numel() or relations.shape != (len(classes),) * 2:
        raise InputError(
            "object_probs must be n x C and relation_probs n x n, "
            f"not {tuple(classes.shape)} and {tuple(relations.shape)}"
        )
    relations.fill_diagonal_(0)
    for name, values in (("object_probs", classes), ("relation_probs", relations)):
        if not ((values >= 0) & (values <= 1.001)).all():
            raise InputError(f"{name} must lie between 0 and 1")
    logits = None if object_logits is None else _tensor(object_logits)
    if logits is not None and logits.shape != classes.shape:
        raise InputError("object_logits must have the shape of object_probs")
    return Inference(*(part.numpy() for part in decide(classes, relations, logits, settings)))


def _tensor(values: Any) -> torch.Tensor:
    return torch.from_numpy(np.array(values, np.float32))
