"""What the dense head is asked to learn."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from sgg_perception.boxes import area, iou
from sgg_perception.models.heads.proposals import CELL, cell_centres
from sgg_perception.training.heads.labels import CERTAIN
from sgg_perception.training.heads.view_cache import Example

# A box that overlaps an object by the first IoU is worth nothing, and by the second all.
_POOR, _GOOD = 0.35, 0.8
_PART = 0.1
_CENTRE = 0.2  # cells within this share of an object's size from its centre learn its box
_THIN_CENTRE = 0.36  # and, for a thin object, its own cells this far out
_THIN = 0.45  # the share of its box that it fills
_IGNORED = 0.1


class Targets(NamedTuple):
    """For each of some boxes."""

    fit: Tensor
    """The objectness to learn: how well the box fits some object."""
    weight: Tensor


def background_weights(example: Example) -> Tensor:
    """(groups, rows, columns): how surely each cell is background, if no label claims it."""
    rows, columns = (side // CELL for side in example["owners"].shape)
    heeded = torch.ones(rows, columns, device=example["owners"].device)
    for x0, y0, x1, y1 in (example["ignored"] / CELL).round().long().tolist():
        heeded[y0:y1, x0:x1] = _IGNORED
    return example["background_weights"][:, None, None] * heeded


def proposal_loss(logits: Tensor, boxes: Tensor, example: Example, background: Tensor) -> Tensor:
    """One view's loss. `logits` and `background` are (groups, rows, columns)."""
    centres = cell_centres(logits).flatten(0, 1)
    boxes, weight = boxes.flatten(1, 2), background.flatten(1).clone()
    fit = torch.zeros_like(weight)
    groups, owners, sure = example["labels"][:, 0], example["owners"], sureness(example)
    places, truths, shares = [], [], []
    with torch.no_grad():
        for group in groups.unique().tolist():
            (rows,) = (groups == group).nonzero().T
            truth = example["boxes"][rows]
            cells, owner = _assign(centres, truth, _coverage(owners, rows))
            places.append(group * len(centres) + cells)
            truths.append(truth[owner])
            shares.append(_evened(torch.bincount(owner).clamp(min=1))[owner] * sure[rows][owner])
            fit[group], weight[group] = objectness_targets(
                boxes[group], truth, sure[rows], weight[group]
            )
    loss = (weight * focal(logits.flatten(1), fit)).sum()
    if not places:
        return loss
    errors = box_error(boxes.flatten(0, 1)[torch.cat(places)], torch.cat(truths))
    return loss + 2 * errors @ torch.cat(shares)


def sureness(example: Example) -> Tensor:
    """Of each label, in 0-1."""
    return example["labels"][:, 2] / CERTAIN


def objectness_targets(boxes: Tensor, truth: Tensor, sure: Tensor, background: Tensor) -> Targets:
    if not len(truth):
        return Targets(torch.zeros_like(background), background)
    overlap, match = iou(boxes, truth).max(1)
    fit = fit_of(overlap)
    hits = torch.bincount(match[fit > 0], minlength=len(truth)).clamp(min=1)
    weight = weight_of_parts(overlap, background)
    return Targets(
        fit * sure[match], torch.where(fit > 0, 2 * (_evened(hits) * sure)[match], weight)
    )


def fit_of(overlap: Tensor) -> Tensor:
    return ((overlap - _POOR) / (_GOOD - _POOR)).clamp(0, 1)


def weight_of_parts(overlap: Tensor, background: Tensor) -> Tensor:
    """However sparse the labels, a box on a large part of an object is a poor box for it."""
    return torch.where(overlap > _PART, 1.0, background)


def focal(logits: Tensor, target: Tensor) -> Tensor:
    error = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    return error * (logits.sigmoid() - target).square()


def box_error(boxes: Tensor, truth: Tensor) -> Tensor:
    """One minus the generalised IoU of each box with its own truth."""
    hull = torch.cat([boxes[:, :2].minimum(truth[:, :2]), boxes[:, 2:].maximum(truth[:, 2:])], 1)
    overlap = iou(boxes[:, None], truth[:, None])[:, 0, 0]
    union = (area(boxes) + area(truth)) / (1 + overlap)
    return 2 - overlap - union / area(hull)


def _coverage(owners: Tensor, rows: Tensor) -> Tensor:
    """(cells, objects): whether an object shows at any of four points in a cell."""
    points = owners[CELL // 4 :: CELL // 2, CELL // 4 :: CELL // 2]
    points = points.unflatten(1, (-1, 2)).unflatten(0, (-1, 2)).permute(1, 3, 0, 2)
    return torch.eq(points.reshape(4, -1, 1), rows + 1).any(0)


def _assign(centres: Tensor, truth: Tensor, covered: Tensor) -> tuple[Tensor, Tensor]:
    """The cells that learn a box, and whose."""
    sides = truth[:, 2:] - truth[:, :2]
    reach = (sides * _CENTRE).clamp(min=0.85 * CELL)
    distance = ((centres[:, None] - (truth[:, :2] + truth[:, 2:]) / 2) / reach).abs().amax(-1)
    # The middle of a slanted or forked object's box is mostly what lies behind it.
    on_it = covered & (distance <= _THIN_CENTRE / _CENTRE)
    thin = on_it.any(0) & (covered.sum(0) * CELL**2 < _THIN * area(truth))
    eligible = torch.where(thin, on_it, distance <= 1)
    # Where they overlap, the smaller object has fewer cells to spare.
    cost, owner = torch.where(eligible, area(truth) * (1 + distance), torch.inf).min(1)
    (cells,) = cost.isfinite().nonzero().T
    return cells, owner[cells]


def _evened(cells: Tensor) -> Tensor:
    """A weight for each of an object's cells, so that large objects do not drown small ones."""
    return (4 / cells).clamp(max=1) ** 0.8
