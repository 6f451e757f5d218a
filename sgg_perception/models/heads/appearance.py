"""A vector for each box that says what it looks like. Taught objects are stored as these."""

import torch
from torch import Tensor
from torch.nn import functional

from sgg_perception.models.heads.pooling import pool

_BELL = 0.15  # of a box's side
_SHAPE_WEIGHT = 0.25  # against the features' 1
_SHAPE_BLUR = 0.3  # in the log of the aspect ratio


def pool_appearance(
    features: Tensor, boxes: Tensor, image_sizes: Tensor, mean: Tensor, std: Tensor
) -> Tensor:
    """(B, n, D) unit vectors, for `boxes` given as shares of the image's sides."""
    # A strided convolution centres cell i on pixel i * stride.
    look = (pool(features, boxes, _BELL, first_cell=0).float() - mean) / std
    shape = _shape_code((boxes[..., 2:] - boxes[..., :2]) * image_sizes[:, None])
    parts = functional.normalize(look, dim=-1), _SHAPE_WEIGHT * functional.normalize(shape, dim=-1)
    return functional.normalize(torch.cat(parts, -1), dim=-1)


def _shape_code(sides: Tensor) -> Tensor:
    """Like aspect ratios get like codes. Pooled features alone cannot tell a cube from a slab."""
    log_aspect = sides.clamp(min=1).log().diff().clamp(-2, 2)
    offsets = (log_aspect - torch.linspace(-2, 2, 17, device=sides.device)) / _SHAPE_BLUR
    return (offsets.square() / -2).exp()
