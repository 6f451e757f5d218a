"""Weighs what DETR and the dense head said of each region against the second stage's look at it."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from sgg_perception.boxes import SAME_OBJECT_IOU, iou, share_inside
from sgg_perception.coco import CLASSES
from sgg_perception.fixtures import DEFAULT_CLASSES, FIXTURE_GROUPS, FIXTURES
from sgg_perception.models.heads.groups import GARMENTS, OBJECTS
from sgg_perception.models.heads.region_selection import (
    NO_CLASS_LOGIT,
    SURE,
    Selection,
    take,
    unsuppressed,
)
from sgg_perception.models.heads.second_stage import SecondLook

_SECOND_STAGE_SHARE = 0.5  # of the objectness
_SECOND_BOX_SHARE = 0.4  # of a box that DETR is sure of; the two err differently
_AGREED = 1.5
"""How many times better the odds of DETR's class are where the second stage has no doubt."""
_DOUBT = 0.3
"""The weight of "something outside COCO" against the second stage's belief in DETR's class."""
_MANY_EXAMPLES, _FEW_EXAMPLES = 300, 5
_LEAST_EXAMPLES = 100
"""The second stage finds no class of which it has seen fewer."""
_RECOVERED = 0.9
_SAME_SURE_IOU = 0.8
_FURNITURE = [DEFAULT_CLASSES.index(name) for name in (
    "couch", "bed", "dining table", "bench", "cabinet", "counter", "shelf"
)]  # fmt: skip
"""DETR and the dense head often box one of these both whole and in part."""
_WITHIN, _LIKELY = 0.8, 0.25


class Named(NamedTuple):
    selection: Selection
    embeddings: Tensor


def reconsider(
    first: Selection, look: SecondLook, examples: Tensor, count: int, offset: float
) -> Named:
    """The best `count` regions, with the probabilities of COCO's classes and then the fixtures'."""
    logits = first.objectness.logit(1e-4) * (1 - _SECOND_STAGE_SHARE)
    logits = logits + look.objectness_logits * _SECOND_STAGE_SHARE + offset
    objectness = logits.sigmoid() * (first.objectness > 0)
    names = look.name_logits.softmax(-1)
    looks_known, examples = names[..., : len(CLASSES)], examples[: len(CLASSES)]
    checked = _checked(first.class_probs, looks_known, examples)
    recovered = _recovered(first, looks_known * (examples >= _LEAST_EXAMPLES), objectness)
    known = checked + (1 - checked.sum(-1, keepdim=True)) * recovered
    known = known * (first.groups == OBJECTS)[..., None]
    fixtures = _fixtures(names[..., -len(FIXTURES) :], first.groups) * objectness[..., None]

    share = torch.where(first.class_probs.amax(-1, keepdim=True) > SURE, _SECOND_BOX_SHARE, 1.0)
    boxes = first.boxes + share * (look.boxes.clamp(0, 1) - first.boxes)
    certainty = known.amax(-1)
    sure = certainty > SURE
    limit = torch.where(sure[:, :, None] & sure[:, None], _SAME_SURE_IOU, SAME_OBJECT_IOU)
    same = (iou(boxes, boxes) > limit) & (first.groups[:, :, None] == first.groups[:, None])
    probs = torch.cat([known, fixtures], -1)
    priority = torch.where(sure, 1 + certainty, objectness)
    kept = unsuppressed(same | _pieces_of_one(boxes, probs), priority)

    chosen = (torch.maximum(objectness, certainty**2) + kept).topk(count).indices
    real = kept.gather(1, chosen)  # repeats only fill the count, and must not look like objects
    selection = Selection(
        take(boxes, chosen),
        take(probs, chosen) * real[..., None],
        functional.pad(take(first.class_logits, chosen), (0, len(FIXTURES)), value=NO_CLASS_LOGIT),
        objectness.gather(1, chosen) * real,
        first.groups.gather(1, chosen),
    )
    return Named(selection, take(look.embeddings, chosen))


def _pieces_of_one(boxes: Tensor, probs: Tensor) -> Tensor:
    """Which pairs are the same kind of furniture, with one box inside the other."""
    kinds = torch.stack([probs[..., index] > _LIKELY for index in _FURNITURE], -1).float()
    inside = share_inside(boxes, boxes)
    return (kinds @ kinds.mT > 0) & (torch.maximum(inside, inside.mT) > _WITHIN)


def _checked(detr: Tensor, looks_like: Tensor, examples: Tensor) -> Tensor:
    """DETR's classes, at worse odds where a region looks like something that DETR never learnt."""
    outside = (1 - looks_like.sum(-1, keepdim=True)).clamp(min=1e-6)
    # The second stage seldom says a name that it has seldom seen.
    alike = looks_like * _MANY_EXAMPLES / examples.clamp(_FEW_EXAMPLES, _MANY_EXAMPLES)
    odds = detr * _AGREED * (alike / (alike + _DOUBT * outside)) ** 2
    no_class = (1 - detr.sum(-1, keepdim=True)).clamp(min=1e-6)
    return odds / (no_class + odds.sum(-1, keepdim=True))


def _recovered(first: Selection, looks_like: Tensor, objectness: Tensor) -> Tensor:
    """The classes of objects that DETR missed."""
    recovered = _RECOVERED * looks_like**2 * (2 * objectness).clamp(max=1)[..., None]
    # The coffee in a cup looks like a cup too.
    inside = share_inside(first.boxes, first.boxes)
    is_piece = (inside > _WITHIN) & (inside.mT <= _WITHIN)
    return recovered * (1 - is_piece.float() @ first.class_probs).clamp(min=0)


def _fixtures(looks_like: Tensor, groups: Tensor) -> Tensor:
    """Each name's share of the region's own group, as far as it looks like a fixture at all."""
    parts = looks_like.split([len(names) for names in FIXTURE_GROUPS], -1)
    shares = [
        (groups == group)[..., None] * part / (part.sum(-1, keepdim=True) + 1e-9)
        for group, part in enumerate(parts, GARMENTS + 1)
    ]
    return torch.cat(shares, -1) * looks_like.sum(-1, keepdim=True).sqrt()
