"""DETR ResNet-50 (Carion et al. 2020), with its feature maps laid open for other heads."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from sgg_perception.coco import CATEGORY_IDS
from sgg_perception.models.backbones.feature_maps import Maps
from sgg_perception.models.backbones.resnet import Conv, ResNet50
from sgg_perception.models.backbones.transformer import (
    WIDTH,
    DecoderLayer,
    EncoderLayer,
    as_map,
    as_tokens,
    sine_positions,
)

STRIDE = 32
QUERIES = 100
_LAYERS = 6
_LOGITS = 92  # COCO's category ids, and "no object"


class Queries(NamedTuple):
    boxes: Tensor
    """(B, QUERIES, 4): x0, y0, x1, y1 as shares of the image's width and height."""
    class_probs: Tensor
    class_logits: Tensor
    embeddings: Tensor


class Readout(nn.Module):
    """Queries to classes and boxes. It stays in float32: half precision would move box edges."""

    stays_float32 = True
    used: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.classifier = nn.Linear(WIDTH, _LOGITS)
        self.box_layers = nn.ModuleList(nn.Linear(WIDTH, size) for size in (WIDTH, WIDTH, 4))
        used = torch.tensor([*CATEGORY_IDS.values()], device="cpu")
        self.register_buffer("used", used, persistent=False)

    def forward(self, queries: Tensor) -> Queries:
        queries = self.norm(queries.float())
        logits = self.classifier(queries)
        first, second, third = self.box_layers
        centre, size = third(second(first(queries).relu()).relu()).sigmoid().chunk(2, -1)
        boxes = torch.cat([centre - size / 2, centre + size / 2], -1)
        probs = logits.softmax(-1)[..., self.used]
        return Queries(boxes.clamp(0, 1), probs, logits[..., self.used], queries)


class Detr(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.backbone = ResNet50()
        self.input_projection = Conv(2048, WIDTH, 1, relu=False)
        self.encoder = nn.ModuleList(EncoderLayer() for _ in range(_LAYERS))
        self.decoder = nn.ModuleList(DecoderLayer() for _ in range(_LAYERS))
        self.query_positions = nn.Parameter(torch.zeros(QUERIES, WIDTH))
        self.readout = Readout()

    def features(self, images: Tensor) -> Maps:
        fine, middle, coarse = self.backbone(images)
        projected = self.input_projection(coarse)
        tokens, positions = as_tokens(projected), _positions_of(projected)
        for layer in self.encoder:
            tokens = layer(tokens, positions)
        encoded = as_map(tokens, *projected.shape[2:])
        return {"detr.stride8": fine, "detr.stride16": middle, "detr.encoder": encoded}

    def detect(self, encoded: Tensor) -> Queries:
        encoded = encoded.to(self.query_positions.dtype)
        memory = as_tokens(encoded)
        keys = memory + _positions_of(encoded)
        queries = torch.zeros_like(self.query_positions).expand(memory.shape[0], -1, -1)
        for layer in self.decoder:
            queries = layer(queries, self.query_positions, keys, memory)
        detections: Queries = self.readout(queries)
        return detections


def _positions_of(grid: Tensor) -> Tensor:
    return sine_positions(grid.shape[2], grid.shape[3], grid.device).to(grid.dtype)
