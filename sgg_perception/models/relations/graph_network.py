"""A gated graph network after KERN (Chen et al., 2019), on class names and box layout."""

import torch
from torch import Tensor, nn

_BOX_FEATURES = 7
PAIR_FEATURES = 26


def box_features(boxes: Tensor, image_size: Tensor) -> Tensor:
    """Where each box lies in its image, and its shape: (B, n, 4), (B, 2) -> (B, n, 7)."""
    size = (boxes[..., 2:] - boxes[..., :2]).clamp(min=1).log()
    corners = boxes / image_size.repeat(1, 2)[:, None] * 2 - 1
    shape = size[..., :1] - size[..., 1:]
    return torch.cat([corners, (size - image_size.log()[:, None]) / 2 + 1, shape], -1)


def pair_features(boxes: Tensor) -> Tensor:
    """How each subject's box lies against each object's: (B, n, 4) -> (B, n, n, 26)."""
    # Features stay ahead of the pair axes until the end, where the CPU can vectorise over pairs.
    low, high = boxes.transpose(1, 2).contiguous().chunk(2, 1)
    size, centre = (high - low).clamp(min=1), (low + high) / 2
    subject = torch.stack([low, high, centre, low, high], 1)[..., :, None]
    target = torch.stack([low, high, centre, high, low], 1)[..., None, :]
    sizes = torch.stack(torch.broadcast_tensors(size[..., :, None], size[..., None, :]), 1)
    offsets = (subject - target)[:, None] / sizes[:, :, None]
    shared = torch.minimum(high[..., :, None], high[..., None, :]) - torch.maximum(
        low[..., :, None], low[..., None, :]
    )
    overlaps = shared.clamp(min=0)[:, None] / sizes
    features = [
        (2 * offsets / (0.5 + offsets.abs())).flatten(1, 3),
        overlaps.flatten(1, 2),
        overlaps[:, :, 0] * overlaps[:, :, 1],
    ]
    return torch.cat(features, 1).permute(0, 2, 3, 1)


class RelationNetwork(nn.Module):
    """Corrects the co-occurrence prior of every pair. With no steps it is an MLP on each pair."""

    def __init__(self, name_size: int, predicates: int, width: int, steps: int) -> None:
        super().__init__()
        self.width, self.steps = width, steps
        self.dropout = nn.Dropout(0.15)
        self.node = nn.Sequential(nn.Linear(name_size + _BOX_FEATURES, width), nn.ReLU())
        self.ends = nn.Linear(width, 2 * width)
        self.pair = nn.Linear(PAIR_FEATURES + predicates + 1, width)
        if steps:
            self.gate = nn.Linear(width, 2)
            self.message = nn.Linear(2 * width, width)
            self.update = nn.GRUCell(width, width)
            self.context = nn.Linear(width, 2 * width)
        self.hidden = nn.Linear(width, width)
        self.output = nn.Linear(width, predicates + 1)
        self.trust = nn.Parameter(torch.tensor(0.5))

    def forward(
        self, boxes: Tensor, image_size: Tensor, names: Tensor, prior: Tensor, objectness: Tensor
    ) -> Tensor:
        """Logits (B, n, n, P + 1), of which the last is "no relation".

        `names` (B, n, D) are class embeddings, and `prior` holds probabilities shaped like the
        result. A region speaks to the others in proportion to its `objectness` (B, n).
        """
        state = self.dropout(self.node(torch.cat([names, box_features(boxes, image_size)], -1)))
        log_prior = (prior + 1e-4).log()
        pairs = self.pair(torch.cat([pair_features(boxes), log_prior / 4 + 1], -1))
        pairs = _add_ends(pairs, self.ends(state)).relu_()
        if self.steps:
            state = self._propagate(state, pairs, 1 - prior[..., -1], objectness)
            pairs = _add_ends(self.hidden(pairs), self.context(self.dropout(state)))
        else:
            pairs = self.hidden(pairs)
        logits: Tensor = self.output(pairs.relu_()) + self.trust * log_prior
        return logits

    def _propagate(
        self, state: Tensor, pairs: Tensor, related: Tensor, objectness: Tensor
    ) -> Tensor:
        """Pass messages along the pairs whose classes are often related, in both directions."""
        batch, count, width = state.shape
        others = objectness[:, None, :] * (1 - torch.eye(count, device=state.device))
        gates = self.gate(pairs) + (related[..., None] + 1e-3).log() / 2
        # Axis 2 tells a node's pairs as the subject from its pairs as the object.
        gates = torch.stack([gates[..., 0], gates[..., 1].transpose(1, 2)], 2)
        others = others[:, :, None]
        routes = gates.sigmoid() * others
        routes = routes / (1 + routes.sum(-1, keepdim=True))
        layout = torch.cat(
            [routes[:, :, :1] @ pairs, routes[:, :, 1:] @ pairs.transpose(1, 2)], -1
        ).view(batch, count, 2 * width)
        routes = routes.flatten(1, 2)
        for _ in range(self.steps):
            heard = layout + (routes @ state).view(batch, count, 2 * width)
            state = self.update(self.message(heard).flatten(0, 1), state.flatten(0, 1))
            state = state.view(batch, count, width)
        return state


def _add_ends(pairs: Tensor, ends: Tensor) -> Tensor:
    subject, target = ends.chunk(2, -1)
    return pairs.add_(subject[:, :, None]).add_(target[:, None, :])
