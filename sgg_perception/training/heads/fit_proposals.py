"""Trains the proposal head on the frozen detector's features."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights
from tqdm import trange

from sgg_perception.models.backbones.detr import Detections, Detr
from sgg_perception.models.backbones.resnet import Conv
from sgg_perception.models.heads.proposals import CELL, Layout, ProposalHead
from sgg_perception.models.resize import network_input
from sgg_perception.models.runtime.prepare import move
from sgg_perception.models.runtime.targets import Target
from sgg_perception.training.heads.proposal_loss import objectness_loss, proposal_loss
from sgg_perception.training.heads.views import SIDE, Photo, Views

_BATCH = 8
# The backbone costs more than the head, so each view is kept and learnt from several times.
_NEW_VIEWS = 2
_KEPT_VIEWS = 1000


class _Example(NamedTuple):
    features: list[Tensor]
    queries: Detections
    boxes: Tensor
    background_weight: Tensor


class _NormedConv(nn.Module):
    def __init__(
        self, inputs: int, outputs: int, kernel: int, dilation: int = 1, relu: bool = True
    ) -> None:
        super().__init__()
        self.conv = Conv(inputs, outputs, kernel, dilation=dilation, relu=False)
        self.norm = nn.BatchNorm2d(self.conv.out_channels)
        self.relu = relu

    def forward(self, features: Tensor, skip: Tensor | None = None) -> Tensor:
        result: Tensor = self.norm(self.conv(features))
        result = result if skip is None else result + skip
        return result.relu() if self.relu else result


def train_proposals(
    detr: Detr, target: Target, photos: Sequence[Photo], steps: int, seed: int
) -> dict[str, Tensor]:
    """The weights of a `ProposalHead`. `detr` is prepared for `target`."""
    torch.manual_seed(seed)
    cv2.setRNGSeed(seed)
    rng = np.random.default_rng(seed)
    views = Views(photos, rng)
    dtype = torch.float32 if target.dtype == torch.float32 else torch.bfloat16
    head = ProposalHead(Layout(), _NormedConv)
    move(head, target.device, torch.float32)
    with torch.no_grad():
        head.output.weight.mul_(0.1)
        head.output.bias.copy_(torch.tensor([-4.0, 0, 0, 0, 0]))
    optimizer = torch.optim.AdamW(head.parameters(), 4e-3, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(  # up for a tenth of the steps, then down to 0
        optimizer, lambda step: min(10 * (step + 1) / steps, (1 - step / steps) / 0.9)
    )

    @torch.no_grad()
    def example() -> _Example:
        view = views.draw()
        features = detr.features(network_input(view.rgb, SIDE, target.device))
        weight = view.background_weight[CELL // 2 :: CELL, CELL // 2 :: CELL].copy()
        labels = (torch.from_numpy(a).to(target.device) for a in (view.boxes, weight))
        queries = Detections(*(part[0] for part in detr.detect(features["detr.encoder"])))
        return _Example([features[name].to(dtype) for name in head.layout.reads], queries, *labels)

    kept = deque((example() for _ in range(min(steps, 8 * _BATCH))), _KEPT_VIEWS)
    for _ in trange(steps, desc="Training", disable=None):
        kept.extend(example() for _ in range(_NEW_VIEWS))
        chosen = [*rng.integers(len(kept), size=_BATCH - _NEW_VIEWS), *range(-_NEW_VIEWS, 0)]
        batch = [kept[index] for index in chosen]
        features = list(map(torch.cat, zip(*(one.features for one in batch), strict=True)))
        with torch.autocast(target.device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            logits, boxes = head(head.pyramid(features))
        losses = [
            proposal_loss(logits[index, 0], boxes[index, 0], one.boxes, one.background_weight)
            + _query_loss(head, one)
            for index, one in enumerate(batch)
        ]
        optimizer.zero_grad()
        (torch.stack(losses).sum() / (40 * _BATCH)).backward()
        nn.utils.clip_grad_norm_(head.parameters(), 5.0)
        optimizer.step()
        schedule.step()
    return _folded(head)


def _query_loss(head: ProposalHead, example: _Example) -> Tensor:
    boxes = example.queries.boxes * SIDE
    x, y = ((boxes[:, :2] + boxes[:, 2:]) / (2 * CELL)).long().clamp(max=SIDE // CELL - 1).T
    logits = head.score_queries(example.queries.embeddings)
    return objectness_loss(logits, boxes, example.boxes, example.background_weight[y, x])


def _folded(head: ProposalHead) -> dict[str, Tensor]:
    tensors = dict(head.output.named_parameters("output"))
    tensors |= head.query_scorer.named_parameters("query_scorer")
    for name, unit in head.named_modules():
        if isinstance(unit, _NormedConv):
            conv, norm = unit.conv, unit.norm
            assert norm.running_mean is not None and norm.running_var is not None
            moments = norm.running_mean, norm.running_var, norm.eps
            tensors[f"{name}.weight"], tensors[f"{name}.bias"] = fuse_conv_bn_weights(
                conv.weight, conv.bias, *moments, norm.weight, norm.bias
            )
    return {name: tensor.detach().half().cpu() for name, tensor in tensors.items()}
