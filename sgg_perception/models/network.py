"""The default model as one network: from pixels to regions and their relations."""

import torch
from torch import Tensor, nn

from sgg_perception.models.backbones.detr import Detr
from sgg_perception.models.backbones.dinov2 import Dinov2
from sgg_perception.models.backbones.feature_maps import Maps
from sgg_perception.models.heads.appearance import pool_appearance
from sgg_perception.models.heads.descriptors import DESCRIBED_MAP
from sgg_perception.models.heads.region_selection import Selection
from sgg_perception.models.heads.trained import Appearances, Heads
from sgg_perception.models.heads.user_classes import UserClasses
from sgg_perception.models.protocol import Regions
from sgg_perception.models.relations.predictor import RelationModel, stated_predicates


class SceneNetwork(nn.Module):
    appearance_scale: Tensor

    def __init__(
        self,
        detr: Detr,
        dinov2: Dinov2 | None,
        heads: Heads,
        relations: RelationModel,
        appearance_scale: Tensor,
        regions: int,
        user_classes: UserClasses | None = None,
    ) -> None:
        super().__init__()
        self.detr, self.heads, self.relations, self.regions = detr, heads, relations, regions
        self.dinov2, self.user_classes = dinov2, user_classes
        self.register_buffer("appearance_scale", appearance_scale)

    def features(self, images: Tensor) -> Maps:
        maps = self.detr.features(images)
        if self.dinov2 is not None:
            maps |= self.dinov2.features(images)
        dtype = next(self.heads.parameters()).dtype  # int8 backbones give float32
        return {name: grid.to(dtype) for name, grid in maps.items()}

    def look(
        self, images: Tensor, maps: Maps, source_sizes: Tensor
    ) -> tuple[Selection, Appearances | None, Tensor]:
        """The regions, and their relations as far as classes and boxes tell."""
        queries = self.detr.detect(maps["detr.encoder"])
        chosen, appearances = self.heads.find(images, maps, queries, self.regions)
        if self.user_classes is not None and appearances is not None:
            own = self.user_classes(images, maps, queries, self.regions)
            chosen, appearances = self.user_classes.merged(own, chosen, appearances)
        boxes = chosen.boxes * source_sizes.tile(2)[:, None]
        present = torch.maximum(chosen.objectness, chosen.class_probs.sum(-1)).clamp(min=1e-3)
        return chosen, appearances, self.relations(boxes, source_sizes, chosen.class_probs, present)

    def forward(self, images: Tensor, source_sizes: Tensor) -> Regions:
        """Batched regions, in the pixels of `source_sizes` (B, 2): widths and heights."""
        maps = self.features(images)
        chosen, appearances, predicate_probs = self.look(images, maps, source_sizes)
        if self.heads.pairs is not None and appearances is not None:
            logits = self.heads.pairs(predicate_probs, chosen.boxes, *appearances)
            predicate_probs = stated_predicates(logits.softmax(-1))
        middle = maps["detr.stride16"]
        absent = chosen.boxes.new_zeros(*chosen.boxes.shape[:2], 0, 0)
        return Regions(
            chosen.boxes * source_sizes.tile(2)[:, None],
            chosen.class_probs,
            predicate_probs,
            chosen.objectness,
            chosen.class_logits,
            pool_appearance(middle, chosen.boxes, source_sizes, *self.appearance_scale),
            absent if appearances is None else appearances.masks,
            maps[DESCRIBED_MAP].float() if DESCRIBED_MAP in maps else absent,
        )
