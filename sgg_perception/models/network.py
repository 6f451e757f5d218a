"""The default model as one network: from pixels to regions and their relations."""

import torch
from torch import Tensor, nn

from sgg_perception.models.backbones.detr import Detr
from sgg_perception.models.backbones.dinov2 import Dinov2
from sgg_perception.models.backbones.protocol import Maps
from sgg_perception.models.heads.appearance import pool_appearance
from sgg_perception.models.heads.proposals import ProposalHead
from sgg_perception.models.heads.region_selection import best_proposals, select_regions
from sgg_perception.models.protocol import Regions
from sgg_perception.models.relations.model import RelationModel


class SceneNetwork(nn.Module):
    appearance_scale: Tensor

    def __init__(
        self,
        detr: Detr,
        dinov2: Dinov2 | None,
        head: ProposalHead,
        relations: RelationModel,
        appearance_scale: Tensor,
        regions: int,
    ) -> None:
        super().__init__()
        self.detr, self.head, self.relations, self.regions = detr, head, relations, regions
        self.dinov2 = dinov2
        self.register_buffer("appearance_scale", appearance_scale)

    def features(self, images: Tensor) -> Maps:
        maps = self.detr.features(images)
        if self.dinov2 is not None:
            maps |= self.dinov2.features(images)
        dtype = next(self.head.parameters()).dtype  # int8 backbones give float32
        return {name: grid.to(dtype) for name, grid in maps.items()}

    def forward(self, images: Tensor, source_sizes: Tensor) -> Regions:
        """Batched regions, in the pixels of `source_sizes` (B, 2): widths and heights."""
        maps = self.features(images)
        logits, cell_boxes = self.head(self.head.pyramid([maps[n] for n in self.head.layout.reads]))
        objectness, proposals = best_proposals(logits[:, 0], cell_boxes[:, 0])
        height, width = images.shape[2:]
        proposals = torch.stack([proposals[..., 0::2] / width, proposals[..., 1::2] / height], -1)
        queries = self.detr.detect(maps["detr.encoder"])
        chosen = select_regions(
            queries,
            self.head.score_queries(queries.embeddings).sigmoid(),
            proposals.flatten(2).clamp(0, 1),
            objectness,
            self.regions,
        )

        boxes = chosen.boxes * source_sizes.tile(2)[:, None]
        present = torch.maximum(chosen.objectness, chosen.class_probs.sum(-1)).clamp(min=1e-3)
        predicate_probs = self.relations(boxes, source_sizes, chosen.class_probs, present)
        middle = maps["detr.stride16"].to(maps["detr.encoder"].dtype)
        appearance = pool_appearance(middle, chosen.boxes, source_sizes, *self.appearance_scale)
        return Regions(
            boxes,
            chosen.class_probs,
            predicate_probs,
            chosen.objectness,
            chosen.class_logits,
            appearance,
            boxes.new_zeros(*boxes.shape[:2], 0, 0),
        )
