"""A second look at each region, from its own features: its box, its objectness and its name."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sgg_perception.models.heads.groups import GROUPS, NAMES
from sgg_perception.models.heads.pooling import crop, pool
from sgg_perception.models.heads.proposals import NARROW, WIDE, Pyramid

EMBEDDING = 256
_DETAIL_CELLS, _CONTEXT_CELLS = 8, 3
_MARGIN = 1 / 6  # whether a box holds a whole object shows just outside it
_SPREAD = 0.22
_BOX_STEP = 0.1


class SecondLook(NamedTuple):
    boxes: Tensor
    objectness_logits: Tensor
    """How well the corrected box fits something of the region's group."""
    name_logits: Tensor
    embeddings: Tensor


class SecondStage(nn.Module):
    """`channels` are those of all the backbones' maps that it pools."""

    examples: Tensor
    """How many objects of each name it was trained on."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.from_detail = nn.Linear(NARROW * _DETAIL_CELLS**2, EMBEDDING)
        self.from_context = nn.Linear(WIDE * _CONTEXT_CELLS**2, EMBEDDING)
        self.from_backbones = nn.Linear(channels, 2 * EMBEDDING)
        self.from_shape = nn.Linear(2 + len(GROUPS), EMBEDDING)
        self.norm = nn.LayerNorm(EMBEDDING)
        self.hidden = nn.Linear(EMBEDDING, EMBEDDING)
        self.output = nn.Linear(EMBEDDING, 4 + len(GROUPS))
        self.names = nn.Linear(2 * EMBEDDING, len(NAMES))
        self.dropout = nn.Dropout(0.2)
        self.register_buffer("examples", torch.zeros(len(NAMES)))

    def forward(
        self, pyramid: Pyramid, maps: Sequence[Tensor], boxes: Tensor, groups: Tensor
    ) -> SecondLook:
        """`boxes` (B, n, 4) are shares of the image's sides, and `groups` (B, n) are indices."""
        dtype = pyramid.detail.dtype
        sides = boxes[..., 2:] - boxes[..., :2]
        rows, columns = pyramid.detail.shape[2:]
        cells = torch.stack([sides[..., 0] * columns, sides[..., 1] * rows], -1)
        in_group = groups[..., None] == torch.arange(len(GROUPS), device=groups.device)
        shape = torch.cat([cells.clamp(min=0.25).log() - 2, in_group], -1).to(dtype)

        def flat(grid: Tensor, size: int, margin: float) -> Tensor:
            return crop(grid, boxes, size, margin).permute(0, 2, 3, 1).reshape(*groups.shape, -1)

        pooled = (pool(grid.to(dtype), boxes, _SPREAD) for grid in maps)
        look = torch.cat([functional.layer_norm(one, [int(one.shape[-1])]) for one in pooled], -1)
        for_box, for_name = self.from_backbones(self.dropout(look)).chunk(2, -1)
        merged = (
            self.from_detail(flat(pyramid.detail, _DETAIL_CELLS, _MARGIN))
            + self.from_context(flat(pyramid.context, _CONTEXT_CELLS, 0))
            + self.from_shape(shape)
            + for_box
        )
        hidden = self.hidden(self.norm(merged).relu()).relu()
        moves, logits = self.output(hidden).float().split([4, len(GROUPS)], -1)
        embeddings = torch.cat([hidden, for_name], -1)
        return SecondLook(
            boxes + _BOX_STEP * moves.clamp(-4, 4) * sides.tile(2),
            (logits * in_group).sum(-1),
            self.names(self.dropout(embeddings)).float(),
            embeddings,
        )
