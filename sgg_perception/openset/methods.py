"""The six methods, in tensor operations that a CUDA graph can capture. Leading axes are a batch."""

from typing import NamedTuple

import torch
from torch import Tensor

from sgg_perception.config.openset import OpenSetSettings
from sgg_perception.errors import ConfigError
from sgg_perception.openset.propagation import propagate

_EPSILON = 1e-6


class Decision(NamedTuple):
    q: Tensor
    """(..., n, 3): known, unknown, background."""
    unknown: Tensor
    score: Tensor


_SCALES = "foreground_scale", "unknown_scale"
_SETTINGS_READ = {
    "none": (),
    "threshold": ("unknown_scale",),
    "energy": ("energy_threshold",),
    "initial": _SCALES,
    "simple": (*_SCALES, "iterations"),
    "full": (*_SCALES, "iterations"),
}


def settings_in_effect(settings: OpenSetSettings) -> OpenSetSettings:
    """With the defaults for all that the method does not read."""
    names = "method", *_SETTINGS_READ[settings.method]
    return OpenSetSettings(**{name: getattr(settings, name) for name in names})


def decide(
    class_probs: Tensor, relation_probs: Tensor, logits: Tensor | None, settings: OpenSetSettings
) -> Decision:
    """`class_probs` and `logits` are (..., n, C), and `relation_probs` is (..., n, n)."""
    best, total = class_probs.amax(-1), class_probs.sum(-1)
    if not settings.weighs_background:
        unknown = _by_rule(best, logits, settings)
        total = total.clamp(max=1)
        q = torch.stack([total * ~unknown, total * unknown, 1 - total], -1)
        return Decision(q, unknown, best)

    total = total.clamp(_EPSILON, 1 - _EPSILON)
    relations = relation_probs.clamp(_EPSILON, 1 - _EPSILON)
    a, t = min(max(settings.foreground_scale, _EPSILON), 1 - _EPSILON), settings.unknown_scale
    known, novel = a * total / (total + t), a * t / (total + t)
    q = torch.stack([known, novel, torch.full_like(known, 1 - a)], -1)
    if total.shape[-1] > 1 and settings.method == "simple":
        q = _simple(q, relations, settings.iterations)
    elif total.shape[-1] > 1 and settings.method == "full":
        q = _full(q, total, relations, settings.iterations)
    as_best_class, as_unknown = q[..., 0] * best / total, q[..., 1]
    score = (total + t) * torch.maximum(as_best_class, as_unknown)
    return Decision(q, as_unknown > as_best_class, score)


def _by_rule(best: Tensor, logits: Tensor | None, settings: OpenSetSettings) -> Tensor:
    if settings.method == "none":
        return torch.zeros_like(best, dtype=torch.bool)
    if settings.method == "threshold":
        return best < settings.unknown_scale
    if logits is None:
        raise ConfigError("method energy needs the class logits, which were not given")
    return -logits.logsumexp(-1) > settings.energy_threshold


def _simple(q: Tensor, relations: Tensor, iterations: int) -> Tensor:
    """Related to likely objects, a region gains against background. Known to unknown is fixed."""
    count = q.shape[-2]
    unrelated = torch.log1p(-relations) * (1 - torch.eye(count, device=q.device))
    pull = -(unrelated + unrelated.mT) / (2 * (count - 1))
    foreground = q[..., :2].sum(-1, keepdim=True)
    log_odds = foreground.log() - q[..., 2:].log()
    for _ in range(iterations):
        log_odds = log_odds + pull @ log_odds.sigmoid()
    return torch.cat([q[..., :2] / foreground * log_odds.sigmoid(), (-log_odds).sigmoid()], -1)


def _full(q: Tensor, total: Tensor, relations: Tensor, iterations: int) -> Tensor:
    """Masses are split by the class that the model observed: (..., known or background, n)."""
    observed = torch.stack([total, 1 - total], -2)
    known = observed * q[..., None, :, 0]
    novel = q[..., None, :, 1] / 2
    start = known + novel
    background = (q[..., None, :, 2] / 2).expand_as(start)
    foreground, background = propagate(observed, start, background, relations, iterations)
    growth = foreground / start
    return torch.stack([known * growth, novel * growth, background], -1).sum(-3)
