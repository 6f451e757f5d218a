"""The dense head: for each 8 x 8 cell, a box and a score for each group of things."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sgg_perception.models.backbones.feature_maps import MAP_SHAPES
from sgg_perception.models.backbones.resnet import Conv
from sgg_perception.models.heads.groups import GROUPS

CELL = 8
WIDE, NARROW = 128, 64
_TYPICAL_SIZE = 32


class Layout(NamedTuple):
    """The form of a head, as its weights file states it. The defaults are those of version 1."""

    reads: Sequence[str] = ("detr.stride8", "detr.stride16", "detr.encoder")
    """The names of its feature maps. The first has stride 8."""
    far_dilations: Sequence[int] = ()
    """Of the convolutions at stride 32, without which no cell sees the ends of a large object."""
    interpolation: str = "nearest"
    second_stage: bool = False
    """Without one it finds objects alone: no fixtures, and no masks."""
    objectness_offset: float = 0.0
    """Added to the log odds of objectness, so that one calibration serves every head."""
    predicates: int = 0
    """How many its pair head corrects, or 0 if it has none."""
    relation_model: str = ""
    """The digest of the file whose output the pair head was trained to correct."""

    @property
    def groups(self) -> int:
        return len(GROUPS) if self.second_stage else 1


class Pyramid(NamedTuple):
    """The backbones' maps merged into two, which all the heads share."""

    detail: Tensor
    """NARROW channels at stride 8."""
    context: Tensor
    """WIDE channels at stride 16."""


class ProposalHead(nn.Module):
    """`lateral` builds the first convolutions; training passes one with batch norm."""

    def __init__(self, layout: Layout, lateral: Callable[..., nn.Module] = Conv) -> None:
        super().__init__()
        self.layout = layout
        self.laterals = nn.ModuleList(
            lateral(MAP_SHAPES[name].channels, WIDE if index else NARROW, 1, relu=False)
            for index, name in enumerate(layout.reads)
        )
        # Context is gathered at stride 16, where it costs a quarter as much.
        self.context = nn.ModuleList(Conv(WIDE, WIDE, 3, dilation=d) for d in (1, 2, 3))
        self.far = nn.ModuleList(Conv(WIDE, WIDE, 3, dilation=d) for d in layout.far_dilations)
        self.from_context = Conv(WIDE, NARROW, 1, relu=False)
        self.detail = nn.ModuleList(Conv(NARROW, NARROW, 3, dilation=d) for d in (1, 2, 1))
        self.output = Conv(NARROW, 5 * layout.groups, 1, relu=False)
        # DETR boxes large objects better than a cell can, even those that it has no class for.
        self.query_scorer = nn.Sequential(
            nn.Dropout(0.1), nn.Linear(256, WIDE), nn.ReLU(), nn.Linear(WIDE, 1)
        )

    def score_queries(self, embeddings: Tensor) -> Tensor:
        """Objectness logits (B, queries) of DETR's own boxes."""
        logits: Tensor = self.query_scorer(embeddings.to(self.output.weight.dtype))
        return logits[..., 0].float()

    def pyramid(self, maps: Sequence[Tensor]) -> Pyramid:
        """`maps` are those that the layout names, in its order."""
        fine, *coarse = (conv(one) for conv, one in zip(self.laterals, maps, strict=True))
        rows, columns = fine.shape[2:]
        context, *others = (
            grid
            if MAP_SHAPES[name].stride == 16
            else self._stretched(grid, rows // 2, columns // 2)
            for name, grid in zip(self.layout.reads[1:], coarse, strict=True)
        )
        context = sum(others, context).relu_()
        for index, conv in enumerate(self.context):
            context = conv(context, context)
            if index == 0 and self.far:
                context = context + self._from_afar(context)
        detail = (fine + self._stretched(self.from_context(context), rows, columns)).relu_()
        for conv in self.detail:
            detail = conv(detail, detail)
        return Pyramid(detail, context)

    def forward(self, pyramid: Pyramid) -> tuple[Tensor, Tensor]:
        """Logits (B, groups, rows, columns), and a box for each in input pixels."""
        cells = self.output(pyramid.detail).float().unflatten(1, (-1, 5)).permute(0, 1, 3, 4, 2)
        logits, offset, log_size = cells.split([1, 2, 2], -1)
        size = _TYPICAL_SIZE * log_size.clamp(max=4).exp()
        centre = cell_centres(pyramid.detail) + offset * (size + CELL) / 4
        return logits[..., 0], torch.cat([centre - size / 2, centre + size / 2], -1)

    def _from_afar(self, context: Tensor) -> Tensor:
        far = functional.avg_pool2d(context, 2)
        for conv in self.far:
            far = conv(far, far)
        return self._stretched(far, *context.shape[2:])

    def _stretched(self, grid: Tensor, rows: int, columns: int) -> Tensor:
        result: Tensor = functional.interpolate(
            grid, (rows, columns), mode=self.layout.interpolation
        )
        return result


def cell_centres(grid: Tensor) -> Tensor:
    """x, y for each cell of a (..., rows, columns) map: (rows, columns, 2)."""
    y, x = (torch.arange(0.5, cells, device=grid.device) * CELL for cells in grid.shape[-2:])
    return torch.stack(torch.meshgrid(x, y, indexing="xy"), -1)
