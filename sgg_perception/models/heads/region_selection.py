"""Chooses a fixed number of regions from DETR's queries and the head's proposals."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from sgg_perception.boxes import iou
from sgg_perception.models.backbones.detr import Detections

_SAME_OBJECT = 0.5  # IoU
_SAME_QUERY = 0.8  # DETR seldom repeats itself, so overlapping queries are mostly two objects
_SURE = 0.7  # from this class probability on, a query's box stands for its object
_CANDIDATES, _VOTERS = 96, 480
_TINY = 1e-4


class Selection(NamedTuple):
    boxes: Tensor
    class_probs: Tensor
    class_logits: Tensor
    objectness: Tensor


def best_proposals(logits: Tensor, boxes: Tensor) -> tuple[Tensor, Tensor]:
    """The objectness (B, k) and boxes (B, k, 4) of the map's highest peaks."""
    scores = logits.sigmoid()
    peaks = scores * (scores == functional.max_pool2d(scores, 3, 1, 1))
    objectness, cells = peaks.flatten(1).topk(min(_CANDIDATES, peaks[0].numel()))
    proposals = _take(boxes.flatten(1, 2), cells)
    # Many cells see each object, and the mean of their boxes is better and steadier than one.
    sureness, cells = scores.flatten(1).topk(min(_VOTERS, scores[0].numel()))
    voters = _take(boxes.flatten(1, 2), cells)
    overlap = iou(proposals, voters)
    votes = (overlap > _SAME_OBJECT) * overlap * sureness[:, None] ** 3
    return objectness, (votes @ voters + _TINY * proposals) / (votes.sum(-1, keepdim=True) + _TINY)


def select_regions(
    queries: Detections,
    query_objectness: Tensor,
    proposals: Tensor,
    proposal_objectness: Tensor,
    count: int,
) -> Selection:
    """One region for each object. Shapes are static, and nothing waits for the device."""
    certainty = queries.class_probs.amax(-1)
    overlap = iou(proposals, queries.boxes)
    same = overlap > _SAME_OBJECT
    # A proposal takes the classes of the surest query on it.
    nearest = (same * certainty[:, None] + overlap * 1e-3).argmax(-1)
    inherited = _take(queries.class_probs, nearest) * same.any(-1, keepdim=True)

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
        [torch.where(certainty > _SURE, 1 + certainty, query_objectness), proposal_objectness], 1
    )
    sure = priority > 1
    limit = torch.where(sure[:, :, None] & sure[:, None], _SAME_QUERY, _SAME_OBJECT)
    order = priority.argsort(dim=1, stable=True).argsort(dim=1)  # no ties
    beats = (iou(boxes, boxes) > limit) & (order[:, :, None] > order[:, None])
    kept = ~(beats & ~beats.any(1)[..., None]).any(1)  # only the unbeaten suppress

    class_probs = torch.cat([queries.class_probs, inherited], 1)
    worth = torch.maximum(objectness, class_probs.amax(-1) ** 2)
    chosen = (worth + kept).topk(count).indices
    real = kept.gather(1, chosen)  # repeats only fill the count, and must not look like objects
    logits = torch.cat([queries.class_logits, _take(queries.class_logits, nearest)], 1)
    return Selection(
        _take(boxes, chosen),
        _take(class_probs, chosen) * real[..., None],
        _take(logits, chosen),
        objectness.gather(1, chosen) * real,
    )


def _take(rows: Tensor, indices: Tensor) -> Tensor:
    return rows.gather(1, indices[..., None].expand(-1, -1, rows.shape[-1]))
