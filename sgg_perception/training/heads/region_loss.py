"""What the second stage and the mask head are asked to learn."""

import torch
from torch import Tensor
from torch.nn import functional

from sgg_perception.boxes import iou
from sgg_perception.models.heads.groups import GARMENTS, GROUP_OF_NAME, OBJECTS
from sgg_perception.models.heads.mask_head import MASK_SIDE
from sgg_perception.models.heads.pooling import crop
from sgg_perception.models.heads.second_stage import SecondLook
from sgg_perception.training.heads.labels import UNNAMED
from sgg_perception.training.heads.proposal_loss import (
    box_error,
    fit_of,
    focal,
    sureness,
    weight_of_parts,
)
from sgg_perception.training.heads.view_cache import Example

_CORRECTABLE, _NAMEABLE = 0.4, 0.55  # IoU
_LEAST_MASKED = 10  # pixels across


def relative_boxes(example: Example) -> Tensor:
    rows, columns = example["owners"].shape
    return example["boxes"] / example["boxes"].new_tensor([columns, rows] * 2)


def jittered(boxes: Tensor, amount: float) -> Tensor:
    sides = (boxes[:, 2:] - boxes[:, :2]).tile(2)
    noise = (torch.randn_like(boxes) * torch.rand_like(boxes[:, :1]) * amount).clamp(-0.4, 0.4)
    return (boxes + noise * sides).clamp(0, 1)


def true_regions(example: Example, count: int) -> tuple[Tensor, Tensor]:
    """Boxes near true ones, and their groups. The first stage alone finds too few at the start."""
    truth = relative_boxes(example)
    if not len(truth):
        return truth.new_zeros(count, 4), example["labels"].new_zeros(count)
    rows = torch.randperm(max(count, len(truth)))[:count] % len(truth)
    return jittered(truth[rows], 0.2), example["labels"][rows, 0]


def second_stage_loss(
    look: SecondLook, boxes: Tensor, groups: Tensor, background: Tensor, example: Example
) -> Tensor:
    """One view's loss, for the `look` at `boxes` (n, 4). `background` (n) weighs the unlabelled."""
    truth, sure = relative_boxes(example), sureness(example)
    true_groups, names, _ = example["labels"].T
    if not len(truth):
        return background @ focal(look.objectness_logits, torch.zeros_like(background))
    same_group = groups[:, None] == true_groups
    before, after = iou(boxes, truth), iou(look.boxes.detach(), truth)
    overlap, match = (after * same_group).max(1)
    # A television is no cabinet door, nor a door an object, whatever else the file leaves out.
    rivals = (groups[:, None] == OBJECTS) != (true_groups == OBJECTS)
    rivals &= (groups[:, None] != GARMENTS) & (true_groups != GARMENTS)
    refuted = (after * rivals * sure).amax(1) > _NAMEABLE
    weight = torch.where(refuted, 1.0, weight_of_parts(overlap, background))
    loss = weight @ focal(look.objectness_logits, fit_of(overlap) * sure[match])

    nearness, match = (before * same_group).max(1)
    near = nearness > _CORRECTABLE
    loss = loss + box_error(look.boxes[near], truth[match[near]]) @ sure[match[near]]

    # A region is named after whatever it lies on, so that a door is not taken for a refrigerator.
    nearness, match = (before + 0.2 * same_group * (before > _NAMEABLE)).max(1)
    near = nearness > _NAMEABLE
    return loss + 0.1 * _name_error(look.name_logits[near], names[match[near]]) @ sure[match[near]]


def _name_error(logits: Tensor, names: Tensor) -> Tensor:
    error = functional.cross_entropy(
        logits, names, reduction="none", label_smoothing=0.03, ignore_index=UNNAMED
    )
    is_object = logits.new_tensor(GROUP_OF_NAME) == OBJECTS
    return error - (names == UNNAMED) * logits.log_softmax(1)[:, is_object].logsumexp(1)


def masked_objects(example: Example) -> Tensor:
    """The rows of the objects that have a mask worth learning."""
    boxes = example["boxes"]
    pixels = torch.bincount(example["owners"][::2, ::2].flatten(), minlength=len(boxes) + 1)[1:]
    large = (boxes[:, 2:] - boxes[:, :2]).amax(1) > _LEAST_MASKED
    return (large & (pixels > 4)).nonzero()[:, 0]


def true_masks(example: Example, rows: Tensor, boxes: Tensor) -> Tensor:
    """(n, MASK_SIDE, MASK_SIDE): the share of each cell of `boxes` that shows object `rows`."""
    own = (example["owners"] == rows[:, None, None] + 1).float()
    return functional.avg_pool2d(crop(own[:, None], boxes[:, None], 2 * MASK_SIDE), 2)[:, 0]


def mask_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """For each mask, the cross-entropy and one minus the soft IoU, which thin objects need."""
    error = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
    probs = logits.sigmoid()
    shared = (probs * truth).sum((-2, -1))
    return error.mean((-2, -1)) + 1 - shared / ((probs + truth).sum((-2, -1)) - shared + 1)
