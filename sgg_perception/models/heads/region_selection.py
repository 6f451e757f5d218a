"""Chooses a fixed number of regions from DETR's queries and the head's proposals."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from sgg_perception.boxes import SAME_OBJECT_IOU, iou
from sgg_perception.models.backbones.detr import QUERIES, Queries
from sgg_perception.models.heads.groups import GROUPS
from sgg_perception.models.heads.proposals import CELL

_SAME_QUERY = 0.8  # DETR seldom repeats itself, so overlapping queries are mostly two objects
SURE = 0.7  # from this class probability on, a query's box stands for its object
_CANDIDATES, _PER_OTHER_GROUP = 96, 20
_OTHERS = (len(GROUPS) - 1) * _PER_OTHER_GROUP
_VOTERS = 5  # for each candidate
_TINY = 1e-4
NO_CLASS_LOGIT = -10.0


class Selection(NamedTuple):
    boxes: Tensor
    class_probs: Tensor
    class_logits: Tensor
    objectness: Tensor
    groups: Tensor


def first_stage(
    logits: Tensor,
    boxes: Tensor,
    queries: Queries,
    query_logits: Tensor,
    objects: int,
    others: int,
) -> Selection:
    """The likeliest `objects` and `others` (garments and fixtures), as shares of the image.

    `logits` (B, groups, rows, columns) and `boxes` are the dense head's.
    """
    height, width = (cells * CELL for cells in logits.shape[2:])

    def relative(pixels: Tensor) -> Tensor:
        shares = torch.stack([pixels[..., 0::2] / width, pixels[..., 1::2] / height], -1)
        return shares.flatten(-2).clamp(0, 1)

    objectness, proposals = best_proposals(logits[:, 0], boxes[:, 0])
    chosen = select_regions(
        queries, query_logits.sigmoid(), relative(proposals), objectness, objects
    )
    if not others:
        return chosen
    scores, proposals = best_proposals(
        logits[:, 1:].flatten(0, 1), boxes[:, 1:].flatten(0, 1), _PER_OTHER_GROUP
    )
    scores = scores * unsuppressed(iou(proposals, proposals) > SAME_OBJECT_IOU, scores)
    scores = scores.view(-1, _OTHERS)
    scores, index = scores.topk(min(others, _OTHERS))
    no_class = chosen.class_probs.new_zeros(*scores.shape, chosen.class_probs.shape[-1])
    rest = Selection(
        take(relative(proposals).reshape(-1, _OTHERS, 4), index),
        no_class,
        no_class + NO_CLASS_LOGIT,
        scores,
        1 + index // _PER_OTHER_GROUP,
    )
    return Selection(*(torch.cat(pair, 1) for pair in zip(chosen, rest, strict=True)))


def unsuppressed(same: Tensor, priority: Tensor) -> Tensor:
    """Non-maximum suppression in static shapes: which of n regions stay, given `same` (B, n, n)."""
    order = priority.argsort(dim=1, stable=True).argsort(dim=1)  # no ties
    beats = same & (order[:, :, None] > order[:, None])
    return ~(beats & ~beats.any(1)[..., None]).any(1)  # only the unbeaten suppress


def best_proposals(
    logits: Tensor, boxes: Tensor, count: int = _CANDIDATES
) -> tuple[Tensor, Tensor]:
    """The objectness (B, k) and boxes (B, k, 4) of the map's `count` highest peaks."""
    scores = logits.sigmoid()
    peaks = scores * (scores == functional.max_pool2d(scores, 3, 1, 1))
    objectness, cells = peaks.flatten(1).topk(count)
    proposals = take(boxes.flatten(1, 2), cells)
    # Many cells see each object, and the mean of their boxes is better and steadier than one.
    sureness, cells = scores.flatten(1).topk(_VOTERS * count)
    voters = take(boxes.flatten(1, 2), cells)
    overlap = iou(proposals, voters)
    votes = (overlap > SAME_OBJECT_IOU) * overlap * sureness[:, None] ** 3
    return objectness, (votes @ voters + _TINY * proposals) / (votes.sum(-1, keepdim=True) + _TINY)


def select_regions(
    queries: Queries,
    query_objectness: Tensor,
    proposals: Tensor,
    proposal_objectness: Tensor,
    count: int,
) -> Selection:
    """One region for each object. Shapes are static, and nothing waits for the device."""
    certainty = queries.class_probs.amax(-1)
    overlap = iou(proposals, queries.boxes)
    same = overlap > SAME_OBJECT_IOU
    # A proposal takes the classes of the surest query on it.
    nearest = (same * certainty[:, None] + overlap * 1e-3).argmax(-1)
    inherited = take(queries.class_probs, nearest) * same.any(-1, keepdim=True)

    boxes = torch.cat([queries.boxes, proposals], 1)
    own = torch.cat([query_objectness, proposal_objectness], 1)
    seconded = torch.cat(
        [
            (same * proposal_objectness[..., None]).amax(1),
            (same * query_objectness[:, None]).amax(2),
        ],
        1,
    )
    objectness = torch.maximum(own, seconded)
    priority = torch.cat(
        [torch.where(certainty > SURE, 1 + certainty, query_objectness), proposal_objectness], 1
    )
    sure = priority > 1
    limit = torch.where(sure[:, :, None] & sure[:, None], _SAME_QUERY, SAME_OBJECT_IOU)
    kept = unsuppressed(iou(boxes, boxes) > limit, priority)

    class_probs = torch.cat([queries.class_probs, inherited], 1)
    worth = torch.maximum(objectness, class_probs.amax(-1) ** 2)
    chosen = (worth + kept).topk(min(count, QUERIES + _CANDIDATES)).indices
    real = kept.gather(1, chosen)  # repeats only fill the count, and must not look like objects
    logits = torch.cat([queries.class_logits, take(queries.class_logits, nearest)], 1)
    return Selection(
        take(boxes, chosen),
        take(class_probs, chosen) * real[..., None],
        take(logits, chosen),
        objectness.gather(1, chosen) * real,
        torch.zeros_like(chosen),
    )


def take(rows: Tensor, indices: Tensor) -> Tensor:
    return rows.gather(1, indices[..., None].expand(-1, -1, rows.shape[-1]))
