"""Corrects the relation model from pixels: what both regions look like, and where they touch."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sgg_perception.models.heads.mask_head import MASK_SIDE
from sgg_perception.models.heads.pooling import pool
from sgg_perception.models.heads.proposals import WIDE
from sgg_perception.models.heads.second_stage import EMBEDDING
from sgg_perception.models.relations.graph_network import PAIR_FEATURES, pair_features

_WIDTH = 64
_UNION_SPREAD = 0.3
_CANVAS = 40  # cells along each side of the image, on which masks are compared
_CONTACTS = 6


class PairHead(nn.Module):
    def __init__(self, predicates: int) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.4)
        self.from_ends = nn.Linear(2 * EMBEDDING, 2 * _WIDTH)
        self.from_union = nn.Conv2d(WIDE, _WIDTH, 1)
        self.from_layout = nn.Linear(PAIR_FEATURES + _CONTACTS + predicates + 1, _WIDTH)
        self.hidden = nn.Linear(_WIDTH, _WIDTH)
        self.output = nn.Linear(_WIDTH, predicates + 1)

    def forward(
        self, probs: Tensor, boxes: Tensor, embeddings: Tensor, masks: Tensor, context: Tensor
    ) -> Tensor:
        """Logits (B, n, n, P + 1), of which the last is "no relation".

        `probs` (B, n, n, P) are the relation model's, and `boxes` are shares of the image's sides.
        """
        dtype = self.output.weight.dtype
        unrelated = (1 - probs.sum(-1, keepdim=True)).clamp(min=0)
        prior = (torch.cat([probs, unrelated], -1) + 1e-4).log()
        layout = torch.cat([pair_features(boxes * 640), contacts(boxes, masks), prior / 4 + 1], -1)

        first, second = boxes[:, :, None], boxes[:, None]
        low, high = first[..., :2].minimum(second[..., :2]), first[..., 2:].maximum(second[..., 2:])
        grid = self.from_union(self.dropout(functional.avg_pool2d(context, 2)))
        union = pool(grid, torch.cat([low, high], -1).flatten(1, 2), _UNION_SPREAD)

        look = functional.layer_norm(embeddings, (2 * EMBEDDING,))
        subject, target = self.from_ends(self.dropout(look)).chunk(2, -1)
        pairs = self.from_layout(layout.to(dtype)) + subject[:, :, None] + target[:, None]
        pairs = (pairs + union.reshape(pairs.shape)).relu()
        logits: Tensor = prior + self.output(self.hidden(pairs).relu()).float()
        return logits


def contacts(boxes: Tensor, masks: Tensor) -> Tensor:
    """(B, n, n, 6): the share of either mask that lies on the other, just above or just below."""
    cells = torch.arange(0.5, _CANVAS, device=boxes.device)[:, None] / _CANVAS
    steps = torch.arange(0.5, MASK_SIDE, device=boxes.device) / MASK_SIDE

    def spread(start: Tensor, end: Tensor) -> Tensor:
        """How much of each row or column of a mask falls in each of the canvas's."""
        side = (end - start)[..., None, None]
        reach = (side / MASK_SIDE).clamp(min=1 / _CANVAS)
        nearness = 1 - (start[..., None, None] + steps * side - cells).abs() / reach
        return nearness.clamp(min=0) * side / (MASK_SIDE * reach)

    x0, y0, x1, y1 = boxes.unbind(-1)
    canvas = (spread(y0, y1) @ masks @ spread(x0, x1).mT).flatten(2)
    shared = canvas @ canvas.mT
    above = canvas[..., :-_CANVAS] @ canvas[..., _CANVAS:].mT
    touching = torch.stack([shared, above, above.mT], -1)
    areas = canvas.sum(-1, keepdim=True) + 1e-3
    return 2 * torch.cat([touching / areas[:, :, None], touching / areas[:, None]], -1).sqrt()
