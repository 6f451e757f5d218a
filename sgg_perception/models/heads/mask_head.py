"""The mask of the object in each box, from the shared pyramid and the box's own pixels."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sgg_perception.models.backbones.resnet import Conv
from sgg_perception.models.heads.pooling import crop
from sgg_perception.models.heads.proposals import NARROW, WIDE, Pyramid

MASK_SIDE = 28
_CELLS = MASK_SIDE // 2 + 2  # one beyond each edge
_MARGIN = 2 / MASK_SIDE
_WIDTH, _FINE = 48, 16


class MaskHead(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.from_detail = Conv(NARROW, _WIDTH // 2, 1, relu=False)
        self.from_context = Conv(WIDE, _WIDTH // 2, 1, relu=False)
        self.places = nn.Parameter(torch.zeros(1, _WIDTH, _CELLS, _CELLS))
        self.from_pixels = Conv(3, _WIDTH, 3, stride=2, relu=False)
        self.first = Conv(_WIDTH, _WIDTH, 3)
        self.from_whole = nn.Linear(_WIDTH * 16, 2 * _WIDTH)
        self.coarse = nn.ModuleList(Conv(_WIDTH, _WIDTH, 3, dilation=d) for d in (2, 1))
        self.to_fine = Conv(_WIDTH, _FINE, 1, relu=False)
        self.edges = Conv(3, _FINE, 3)
        self.fine = Conv(_FINE, _FINE, 3)
        self.output = Conv(_FINE, 1, 3, relu=False)

    def forward(self, pyramid: Pyramid, images: Tensor, boxes: Tensor) -> Tensor:
        """Logits (B, n, MASK_SIDE, MASK_SIDE), for boxes given as shares of the image's sides."""
        pixels = crop(images.float(), boxes, 2 * _CELLS, _MARGIN)
        pixels = pixels - pixels.mean((2, 3), keepdim=True)
        contrast = pixels.abs().mean((1, 2, 3), keepdim=True)
        pixels = (pixels / (contrast + 8)).to(pyramid.detail.dtype)
        maps = self.from_detail(pyramid.detail), self.from_context(pyramid.context)
        cells = torch.cat([crop(grid, boxes, _CELLS, _MARGIN) for grid in maps], 1)
        cells = self.first(self.from_pixels(pixels, cells + self.places.to(cells.dtype)))

        # The box as a whole says which of the things in it is meant: a table, or the cup on it.
        whole = self.from_whole(functional.avg_pool2d(cells, _CELLS // 4).flatten(1))
        gain, shift = whole[..., None, None].chunk(2, 1)
        cells = torch.addcmul(shift, cells, 1 + gain.tanh())
        for conv in self.coarse:
            cells = conv(cells, cells)

        fine = functional.interpolate(self.to_fine(cells), scale_factor=2, mode="bilinear")
        fine = self.edges(pixels, fine)
        logits: Tensor = self.output(self.fine(fine, fine))[:, 0, 2:-2, 2:-2].float()
        return logits.reshape(-1, boxes.shape[1], MASK_SIDE, MASK_SIDE)
