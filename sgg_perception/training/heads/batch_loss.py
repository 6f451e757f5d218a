"""One batch of views through all the heads, and what each head got wrong."""

import torch
from torch import Tensor
from torch.nn import functional

from sgg_perception.models.heads.groups import OBJECTS
from sgg_perception.models.heads.proposals import Pyramid
from sgg_perception.models.heads.region_selection import first_stage
from sgg_perception.models.heads.second_stage import SecondLook
from sgg_perception.models.heads.trained import Heads
from sgg_perception.training.heads import region_loss
from sgg_perception.training.heads.proposal_loss import (
    background_weights,
    focal,
    objectness_targets,
    proposal_loss,
    sureness,
)
from sgg_perception.training.heads.view_cache import Example, stacked_map, stacked_queries

# Regions of each view.
_OBJECTS, _OTHERS, _TRUE, _MASKED = 28, 14, 10, 5
_PER_VIEW = 40  # brings a view's summed errors near 1


def batch_loss(
    heads: Heads, teacher: Heads | None, batch: list[Example], dtype: torch.dtype
) -> dict[str, Tensor]:
    """The loss of each part. Convolutions and products run in `dtype`, and the rest in float32."""
    assert heads.second_stage is not None
    halved = torch.autocast(batch[0]["rgb"].device.type, dtype, enabled=dtype != torch.float32)
    maps = [stacked_map(batch, name, dtype) for name in heads.layout.reads]
    queries = stacked_queries(batch)
    with halved:
        pyramid = heads.pyramid(maps)
        logits, cell_boxes = heads(pyramid)
    query_logits = heads.score_queries(queries.embeddings)
    with torch.no_grad():
        found = first_stage(logits, cell_boxes, queries, query_logits, _OBJECTS, _OTHERS)
        true = zip(*(region_loss.true_regions(one, _TRUE) for one in batch), strict=True)
        true_boxes, true_groups = map(torch.stack, true)
        boxes = torch.cat([found.boxes, true_boxes], 1)
        groups = torch.cat([found.groups, true_groups], 1)
    with halved:
        look = heads.second_stage(pyramid, maps[1:], boxes, groups)

    dense, regions = [], []
    # Unbound once: indexing each view would give each its own gradient the size of the batch.
    parts = (part.unbind() for part in (logits, cell_boxes, query_logits, *look))
    for index, (example, *own) in enumerate(zip(batch, *parts, strict=True)):
        background = background_weights(example)
        is_object = example["labels"][:, 0] == OBJECTS
        truth, sure = region_loss.relative_boxes(example)[is_object], sureness(example)[is_object]
        query_boxes = queries.boxes[index]
        fit, weight = objectness_targets(
            query_boxes, truth, sure, _at(background, OBJECTS, query_boxes)
        )
        dense.append(
            proposal_loss(own[0], own[1], example, background) + weight @ focal(own[2], fit)
        )
        unlabelled = _at(background, groups[index], boxes[index])
        regions.append(
            region_loss.second_stage_loss(
                SecondLook(*own[3:]), boxes[index], groups[index], unlabelled, example
            )
        )
    losses = {
        "dense": torch.stack(dense).mean() / _PER_VIEW,
        "regions": 2 * torch.stack(regions).mean() / _PER_VIEW,
        "masks": _mask_loss(heads, pyramid, batch, halved),
    }
    if teacher is not None:
        with torch.no_grad(), halved:
            wanted = teacher.pyramid([stacked_map(batch, n, dtype) for n in teacher.layout.reads])
        errors = (
            functional.mse_loss(own.float(), other.float()) / other.float().var()
            for own, other in zip(pyramid, wanted, strict=True)
        )
        losses["teacher"] = torch.stack(list(errors)).sum()
    return losses


def _mask_loss(
    heads: Heads, pyramid: Pyramid, batch: list[Example], halved: torch.autocast
) -> Tensor:
    assert heads.masks is not None
    views, boxes, truths = [], [], []
    for index, example in enumerate(batch):
        if len(rows := region_loss.masked_objects(example)):
            rows = rows[torch.randperm(max(_MASKED, len(rows)))[:_MASKED] % len(rows)]
            views.append(index)
            boxes.append(region_loss.jittered(region_loss.relative_boxes(example)[rows], 0.08))
            truths.append(region_loss.true_masks(example, rows, boxes[-1]))
    if not views:
        return pyramid.detail.new_zeros((), dtype=torch.float32)
    images = torch.stack([batch[index]["rgb"] for index in views]).permute(0, 3, 1, 2)
    with halved:
        logits = heads.masks(
            Pyramid(*(grid[views] for grid in pyramid)), images, torch.stack(boxes)
        )
    return region_loss.mask_loss(logits, torch.stack(truths)).sum() / (_MASKED * len(batch))


def _at(cells: Tensor, groups: Tensor | int, boxes: Tensor) -> Tensor:
    """The values of `cells` (groups, rows, columns) at the centres of relative boxes."""
    x, y = ((boxes[:, :2] + boxes[:, 2:]) / 2).clamp(0, 0.999).T
    return cells[groups, (y * cells.shape[1]).long(), (x * cells.shape[2]).long()]
