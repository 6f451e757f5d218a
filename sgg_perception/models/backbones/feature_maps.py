"""What the heads ask of a backbone: feature maps by name."""

from typing import NamedTuple, Protocol

from torch import Tensor

Maps = dict[str, Tensor]
"""Each is (B, channels, rows, columns), and covers the whole image."""


class MapShape(NamedTuple):
    channels: int
    stride: int
    """Pixels of the network's input for each cell."""


MAP_SHAPES = {
    "detr.stride8": MapShape(512, 8),
    "detr.stride16": MapShape(1024, 16),
    "detr.encoder": MapShape(256, 32),
    "dinov2.block8": MapShape(384, 20),
    "dinov2.block12": MapShape(384, 20),
}
"""Every map that a head can read. A name begins with that of its backbone."""


class Backbone(Protocol):
    def features(self, images: Tensor) -> Maps:
        """`images` is (B, 3, height, width) in 0-255, with sides that are multiples of 32."""
