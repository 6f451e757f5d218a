"""The backbones without any heads, in the fastest runtime. Training reads its features so."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sgg_perception.config.model import ModelSettings
from sgg_perception.models.backbones.detr import Queries
from sgg_perception.models.backbones.feature_maps import MAP_SHAPES, Maps
from sgg_perception.models.bundle import Bundle
from sgg_perception.models.network import SceneNetwork
from sgg_perception.models.protocol import Regions
from sgg_perception.models.runtime.start import start_engine


class _BareNetwork(SceneNetwork):
    def forward(self, images: Tensor, source_sizes: Tensor) -> Regions:
        """DETR's queries as the regions, and the heads' maps end to end as the features."""
        maps = self.features(images)
        found = self.detr.detect(maps["detr.encoder"])
        read = [maps[name].permute(0, 2, 3, 1).flatten(1) for name in self.heads.layout.reads]
        return Regions(
            found.boxes * source_sizes.tile(2)[:, None],
            found.class_probs,
            found.class_probs[:, None, :, :1] * found.class_probs[..., :1, None],
            found.class_probs.amax(-1),
            found.class_logits,
            found.embeddings,
            found.boxes.new_zeros(*found.boxes.shape[:2], 0, 0),
            torch.cat(read, 1).float(),
        )


class _BareBundle(Bundle):
    network_class = _BareNetwork


class BareBackbones:
    def __init__(self, settings: ModelSettings) -> None:
        bundle = _BareBundle(settings)
        bundle.fingerprint += "-bare"
        self._reads = bundle.heads.layout.reads
        self._engine, _ = start_engine(bundle, settings)

    def __call__(self, rgb: NDArray[np.uint8]) -> tuple[Maps, Queries]:
        """As a batch of one. The picture is not resized, so its sides are multiples of 32."""
        (found,) = self._engine.look([rgb], max(rgb.shape[:2]))
        maps, start = {}, 0
        for name in self._reads:
            channels, stride = MAP_SHAPES[name]
            rows, columns = ((side + stride // 2) // stride for side in rgb.shape[:2])
            cells = found.features[start : (start := start + rows * columns * channels)]
            maps[name] = cells.view(1, rows, columns, channels).permute(0, 3, 1, 2)
        boxes = found.boxes / found.boxes.new_tensor(rgb.shape[1::-1] * 2)
        parts = boxes, found.class_probs, found.class_logits, found.appearance
        return maps, Queries(*(part[None] for part in parts))
