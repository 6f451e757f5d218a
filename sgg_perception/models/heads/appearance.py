"""A vector for each box that says what it looks like. Taught objects are stored as these."""

import torch
from torch import Tensor
from torch.nn import functional

_BELL = 0.15  # of a box's side: its corners mostly show what lies behind the object
_SHAPE_WEIGHT = 0.25  # against the features' 1
_SHAPE_BLUR = 0.3  # in the log of the aspect ratio


def pool_appearance(
    features: Tensor, boxes: Tensor, image_sizes: Tensor, mean: Tensor, std: Tensor
) -> Tensor:
    """(B, n, D) unit vectors, for `boxes` given as shares of the image's sides."""
    rows, columns = features.shape[2:]
    down = _window(boxes[..., 1], boxes[..., 3], rows)
    across = _window(boxes[..., 0], boxes[..., 2], columns)
    weights = (down[..., :, None] * across[..., None, :]).flatten(2).to(features.dtype)
    look = ((weights @ features.flatten(2).mT).float() - mean) / std
    shape = _shape_code((boxes[..., 2:] - boxes[..., :2]) * image_sizes[:, None])
    parts = functional.normalize(look, dim=-1), _SHAPE_WEIGHT * functional.normalize(shape, dim=-1)
    return functional.normalize(torch.cat(parts, -1), dim=-1)


def _window(start: Tensor, end: Tensor, cells: int) -> Tensor:
    centre = (start + end)[..., None] * (cells / 2)
    spread = ((end - start)[..., None] * (cells * _BELL)).clamp(min=0.4)
    # A strided convolution centres cell i on pixel i * stride.
    offsets = (torch.arange(cells, device=start.device) - centre) / spread
    return (offsets.square().clamp(max=40) / -2).softmax(-1)


def _shape_code(sides: Tensor) -> Tensor:
    """Like aspect ratios get like codes. Pooled features alone cannot tell a cube from a slab."""
    log_aspect = sides.clamp(min=1).log().diff().clamp(-2, 2)
    offsets = (log_aspect - torch.linspace(-2, 2, 17, device=sides.device)) / _SHAPE_BLUR
    return (offsets.square() / -2).exp()
