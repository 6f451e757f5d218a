"""The default model as one network: from pixels to regions and their relations."""

import torch
from torch import Tensor, nn

from sgg_perception.models.backbones.detr import Detr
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
        head: ProposalHead,
        relations: RelationModel,
        appearance_scale: Tensor,
        regions: int,
    ) -> None:
        super().__init__()
        self.detr, self.head, self.relations, self.regions = detr, head, relations, regions
        self.register_buffer("appearance_scale", appearance_scale)

    def forward(self, images: Tensor, source_sizes: Tensor) -> Regions:
        """Batched regions, in the pixels of `source_sizes` (B, 2): widths and heights."""
        features = self.detr.features(images)
        objectness, proposals = best_proposals(*self.head(features))
        height, width = images.shape[2:]
        proposals = torch.stack([proposals[..., 0::2] / width, proposals[..., 1::2] / height], -1)
        queries = self.detr.detect(features.encoded)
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
        middle = features.middle.to(features.encoded.dtype)
        appearance = pool_appearance(middle, chosen.boxes, source_sizes, *self.appearance_scale)
        return Regions(
            boxes,
            chosen.class_probs,
            predicate_probs,
            chosen.objectness,
            chosen.class_logits,
            appearance,
        )
