"""Fits the classifier that names regions, and the calibration of its confidence."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from sgg_perception.boxes import iou
from sgg_perception.models.heads.user_classes import Candidates, Namer
from sgg_perception.training.heads.region_loss import relative_boxes
from sgg_perception.training.heads.view_cache import Example

_NAMEABLE, _ASIDE = 0.5, 0.2  # IoU
_TEMPTING = 0.25
"""A region of this objectness, which is no labelled object, teaches what the classes are not."""
_DECAY = 1e-5
_UNCALIBRATED = (1.0, 0.7, -1.0)
_TRUST = 3.0
"""How many held-out regions the usual calibration is worth."""


def named_regions(found: Candidates, view: Example, classes: int) -> tuple[Tensor, Tensor]:
    """The descriptors of one view that teach something, and their classes or else `classes`."""
    overlap, match = functional.pad(iou(found.boxes[0], relative_boxes(view)), (0, 1)).max(1)
    names = functional.pad(view["labels"][:, 1], (0, 1))[match].clamp(max=classes)
    is_other = (overlap < _ASIDE) & (found.objectness[0] > _TEMPTING) & (not len(view["ignored"]))
    used = is_other | (overlap > _NAMEABLE)
    return found.descriptors[0, used], torch.where(is_other, classes, names)[used]


def fit_classifier(namer: Namer, descriptors: Tensor, names: Tensor) -> None:
    """Every class counts alike, however few its objects."""
    linear = namer.classifier
    weights = 1 / torch.bincount(names, minlength=linear.out_features).clamp(min=1)

    def loss() -> Tensor:
        error = functional.cross_entropy(linear(descriptors), names, weights)
        return error + _DECAY * linear.weight.square().sum()

    nn.init.zeros_(linear.weight), nn.init.zeros_(linear.bias)
    _minimise(linear, loss)


def fit_calibration(namer: Namer, terms: Tensor, right: Tensor, objects: int, cut: float) -> None:
    """From held-out regions. The confidence with the best F1 is then moved to `cut`."""
    linear, usual = namer.calibration, terms.new_tensor(_UNCALIBRATED)

    def loss() -> Tensor:
        logits, own = linear(terms)[:, 0], torch.cat([linear.weight[0], linear.bias])
        error = functional.binary_cross_entropy_with_logits(logits, right.float(), reduction="sum")
        return error + _TRUST * (own - usual).square().sum()

    _minimise(linear, loss)
    if right.any():
        hits = right[linear(terms)[:, 0].argsort(descending=True)].cumsum(0)
        best_f1 = (2 * hits / (objects + 1 + torch.arange(len(hits), device=hits.device))).max()
        # For true probabilities the best cut is half the best F1, which is steadier than its place.
        linear.bias.add_(usual.new_tensor(cut).logit(0.01) - (best_f1 / 2).logit(0.1))


def _minimise(module: nn.Module, loss: Callable[[], Tensor]) -> None:
    module.requires_grad_(True)
    optimiser = torch.optim.LBFGS(
        module.parameters(), max_iter=80, history_size=10, line_search_fn="strong_wolfe"
    )

    def step() -> Tensor:
        optimiser.zero_grad()
        (value := loss()).backward()
        return value

    optimiser.step(step)
    module.requires_grad_(False)
