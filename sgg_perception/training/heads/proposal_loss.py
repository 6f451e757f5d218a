"""What the proposal head is asked to learn."""

import torch
from torch import Tensor
from torch.nn import functional

from sgg_perception.boxes import area, iou
from sgg_perception.models.heads.proposals import CELL, cell_centres

# A box that overlaps an object by the first IoU is worth nothing, and by the second all.
_POOR, _GOOD = 0.35, 0.8
_PART = 0.1
_CENTRE = 0.2  # cells within this share of an object's size from its centre learn its box


def proposal_loss(
    logits: Tensor, boxes: Tensor, truth: Tensor, background_weight: Tensor
) -> Tensor:
    """One image's loss over the cells' boxes and objectness."""
    centres = cell_centres(logits).flatten(0, 1)
    logits, boxes, weight = logits.flatten(), boxes.flatten(0, 1), background_weight.flatten()
    if not len(truth):
        return objectness_loss(logits, boxes, truth, weight)

    reach = ((truth[:, 2:] - truth[:, :2]) * _CENTRE).clamp(min=0.85 * CELL)
    distance = ((centres[:, None] - (truth[:, :2] + truth[:, 2:]) / 2) / reach).abs().amax(-1)
    # Where centres overlap, the smaller object has fewer cells to spare.
    cost, owner = torch.where(distance <= 1, area(truth) * (1 + distance), torch.inf).min(1)
    central = cost.isfinite()
    owner = owner[central]
    cells = torch.bincount(owner, minlength=len(truth)).clamp(min=1)
    box_loss = (_box_error(boxes[central], truth[owner]) * _evened(cells)[owner]).sum()

    return objectness_loss(logits, boxes.detach(), truth, weight) + 1.5 * box_loss


def objectness_loss(logits: Tensor, boxes: Tensor, truth: Tensor, weight: Tensor) -> Tensor:
    """Each objectness learns how well its own box fits some object. `weight` is for background."""
    if not len(truth):
        return (weight * _focal(logits, torch.zeros_like(logits))).sum()
    overlap, match = iou(boxes, truth).max(1)
    fit = ((overlap - _POOR) / (_GOOD - _POOR)).clamp(0, 1)
    hits = torch.bincount(match[fit > 0], minlength=len(truth)).clamp(min=1)
    # However sparse the labels, a box on a large part of an object is a poor box for it.
    weight = torch.where((overlap > _PART) & (weight > 0), 1.0, weight)
    weight = torch.where(fit > 0, 2 * _evened(hits)[match], weight)
    return (weight * _focal(logits, fit)).sum()


def _evened(cells: Tensor) -> Tensor:
    """A weight for each of an object's cells, so that large objects do not drown small ones."""
    return (4 / cells).clamp(max=1) ** 0.85


def _focal(logits: Tensor, target: Tensor) -> Tensor:
    error = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    return error * (logits.sigmoid() - target).square()


def _box_error(boxes: Tensor, truth: Tensor) -> Tensor:
    """One minus the generalised IoU of each box with its own truth."""
    hull = torch.cat([boxes[:, :2].minimum(truth[:, :2]), boxes[:, 2:].maximum(truth[:, 2:])], 1)
    overlap = iou(boxes[:, None], truth[:, None])[:, 0, 0]
    union = (area(boxes) + area(truth)) / (1 + overlap)
    return 2 - overlap - union / area(hull)
