"""A vector for each box that says what it looks like. Taught objects are stored as these."""

import torch
from torch import Tensor
from torch.nn import functional


def pool_appearance(features: Tensor, boxes: Tensor, mean: Tensor, std: Tensor) -> Tensor:
    """(B, n, channels) unit vectors, for `boxes` given as shares of the map's sides."""
    rows, columns = features.shape[2:]
    down = _window(boxes[..., 1], boxes[..., 3], rows)
    across = _window(boxes[..., 0], boxes[..., 2], columns)
    weights = (down[..., :, None] * across[..., None, :]).flatten(2).to(features.dtype)
    pooled = weights @ features.flatten(2).mT
    return functional.normalize((pooled.float() - mean) / std, dim=-1)


def _window(start: Tensor, end: Tensor, cells: int) -> Tensor:
    """A bell over the box, as its corners mostly show what lies behind the object."""
    centre = (start + end)[..., None] * (cells / 2)
    spread = ((end - start)[..., None] * (cells / 4)).clamp(min=0.4)
    # A strided convolution centres cell i on pixel i * stride.
    offsets = (torch.arange(cells, device=start.device) - centre) / spread
    return (offsets.square().clamp(max=40) / -2).softmax(-1)
