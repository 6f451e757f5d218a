"""A class-agnostic head on DETR's own maps: a box and an objectness for each 8 x 8 cell."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from sgg_perception.models.backbones.detr import Features
from sgg_perception.models.backbones.resnet import Conv

CELL = 8
_WIDE, _NARROW = 128, 64
_TYPICAL_SIZE = 32


class ProposalHead(nn.Module):
    """`unit` builds the convolutions; training passes one with batch norm, and folds it after."""

    def __init__(self, unit: Callable[..., nn.Module] = Conv) -> None:
        super().__init__()
        self.from_encoded = unit(256, _WIDE, 1, relu=False)
        self.from_middle = unit(1024, _WIDE, 1, relu=False)
        self.from_fine = unit(512, _NARROW, 1, relu=False)
        # Context is gathered at stride 16, where it costs a quarter as much.
        self.context = nn.ModuleList(unit(_WIDE, _WIDE, 3, dilation=d) for d in (1, 2, 3))
        self.from_context = unit(_WIDE, _NARROW, 1, relu=False)
        self.detail = nn.ModuleList(unit(_NARROW, _NARROW, 3, dilation=d) for d in (1, 2, 1))
        self.output = Conv(_NARROW, 5, 1, relu=False)
        # DETR boxes large objects better than a cell can, even those that it has no class for.
        self.query_scorer = nn.Sequential(
            nn.Dropout(0.1), nn.Linear(256, _WIDE), nn.ReLU(), nn.Linear(_WIDE, 1)
        )

    def score_queries(self, embeddings: Tensor) -> Tensor:
        """Objectness logits (B, queries) of DETR's own boxes."""
        logits: Tensor = self.query_scorer(embeddings.to(self.output.weight.dtype))
        return logits[..., 0].float()

    def forward(self, features: Features) -> tuple[Tensor, Tensor]:
        """Objectness logits (B, rows, columns), and boxes (B, rows, columns, 4) in input pixels."""
        merged = _merge(self.from_middle(features.middle), self.from_encoded(features.encoded))
        for conv in self.context:
            merged = conv(merged, merged)
        merged = _merge(self.from_fine(features.fine), self.from_context(merged))
        for conv in self.detail:
            merged = conv(merged, merged)
        logits, offset, log_size = (
            self.output(merged).permute(0, 2, 3, 1).float().split([1, 2, 2], -1)
        )
        size = _TYPICAL_SIZE * log_size.clamp(max=4).exp()
        centre = cell_centres(logits) + offset * (size + CELL) / 4
        return logits[..., 0], torch.cat([centre - size / 2, centre + size / 2], -1)


def cell_centres(grid: Tensor) -> Tensor:
    """x, y for each cell of a (B, rows, columns, ...) map: (rows, columns, 2)."""
    y, x = (torch.arange(0.5, cells, device=grid.device) * CELL for cells in grid.shape[1:3])
    return torch.stack(torch.meshgrid(x, y, indexing="xy"), -1)


def _merge(finer: Tensor, coarser: Tensor) -> Tensor:
    return (finer + functional.interpolate(coarser, scale_factor=2)).relu_()
