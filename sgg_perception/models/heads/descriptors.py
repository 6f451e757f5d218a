"""Vectors that say what kind of thing a region is. They read DINOv2 alone, and no trained head.

Users' taught files and trained classes hold them, so their definition is a stored format.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sgg_perception.models.backbones.feature_maps import MAP_SHAPES
from sgg_perception.models.weights import SHIPPED, load_trained

DESCRIBED_MAP = "dinov2.block12"
WIDTH = 2 * MAP_SHAPES[DESCRIBED_MAP].channels
_SPREAD_WEIGHT = 3.0


class Describer(nn.Module):
    """The mean and the spread of the features under each mask, less those of a usual object.

    The spread tells a thing of unlike parts, such as a hammer, from one of those parts.
    """

    stays_float32 = True
    usual: Tensor

    def __init__(self) -> None:
        super().__init__()
        tensors, _ = load_trained(SHIPPED / "descriptors.safetensors", "descriptors")
        self.register_buffer("usual", tensors["usual"], persistent=False)

    def forward(self, features: Tensor, boxes: Tensor, masks: Tensor) -> Tensor:
        """(B, n, WIDTH) unit vectors, for boxes that are shares of the image's sides."""
        return functional.normalize(moments(features, boxes, masks) - self.usual, dim=-1)

    def cells(self, features: Tensor) -> Tensor:
        """(..., WIDTH / 2, rows, columns) unit vectors, to compare with a descriptor's mean."""
        return functional.normalize(features.float() - self.usual[: WIDTH // 2, None, None], dim=-3)


def moments(features: Tensor, boxes: Tensor, masks: Tensor) -> Tensor:
    rows, columns = features.shape[2:]
    down = _shares(boxes[..., 1], boxes[..., 3], rows, int(masks.shape[-1]))
    across = _shares(boxes[..., 0], boxes[..., 2], columns, int(masks.shape[-1]))
    weights = (down @ (masks.square() + 1e-4) @ across.mT).flatten(2)
    weights = weights / weights.sum(-1, keepdim=True)
    cells = features.float().flatten(2).mT
    mean = weights @ cells
    spread = (weights @ cells.square() - mean.square()).clamp(min=1e-6).sqrt()
    return torch.cat([mean, _SPREAD_WEIGHT * spread], -1)


def _shares(start: Tensor, end: Tensor, cells: int, side: int) -> Tensor:
    """(B, n, cells, side): how each row or column of a mask is shared among those of the map."""
    steps = torch.arange(0.5, side, device=start.device) / side
    places = (start[..., None] + (end - start)[..., None] * steps) * cells - 0.5
    own = torch.arange(cells, device=start.device)
    places = torch.minimum(places.clamp(min=0), own[-1].float())
    return (1 - (places[..., None, :] - own[:, None]).abs()).clamp(min=0)
