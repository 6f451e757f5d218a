"""What a feature map holds within boxes. Boxes (B, n, 4) are shares of the image's sides."""

import torch
from torch import Tensor
from torch.nn import functional


def crop(grid: Tensor, boxes: Tensor, size: int, margin: float = 0.0) -> Tensor:
    """(B * n, channels, size, size). `margin` is a share of the box's side, added at each edge."""
    steps = torch.arange(0.5, size, device=boxes.device) * ((1 + 2 * margin) / size) - margin
    places = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1).flatten(0, 1)
    points = boxes[..., None, :2] + places * (boxes[..., None, 2:] - boxes[..., None, :2])
    # Half precision would move the points, and the sampling is fastest with the channels first.
    source = grid.contiguous().float()
    samples = functional.grid_sample(source, 2 * points - 1, align_corners=False)
    cells = samples.permute(0, 2, 3, 1).to(grid.dtype).contiguous()
    return cells.view(-1, size, size, grid.shape[1]).permute(0, 3, 1, 2)


def pool(grid: Tensor, boxes: Tensor, spread: float, first_cell: float = 0.5) -> Tensor:
    """(B, n, channels): the mean under a bell, as a box's corners mostly show what lies behind.

    `spread` is a share of the box's side, and `first_cell` where cell 0 lies, in cells.
    """
    rows, columns = grid.shape[2:]
    down = _bell(boxes[..., 1], boxes[..., 3], rows, spread, first_cell)
    across = _bell(boxes[..., 0], boxes[..., 2], columns, spread, first_cell)
    weights = (down[..., :, None] * across[..., None, :]).flatten(2).to(grid.dtype)
    return weights @ grid.flatten(2).mT


def _bell(start: Tensor, end: Tensor, cells: int, spread: float, first_cell: float) -> Tensor:
    centre = (start + end)[..., None] * (cells / 2) - first_cell
    width = ((end - start)[..., None] * (cells * spread)).clamp(min=0.4)
    offsets = (torch.arange(cells, device=start.device) - centre) / width
    return (offsets.square().clamp(max=40) / -2).softmax(-1)
