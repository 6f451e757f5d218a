"""A bundle whose network is small enough to export in a moment."""

import torch
from torch import nn
from torch.nn import functional

from sgg_perception.models.backbones.resnet import Conv, Stem
from sgg_perception.models.backbones.transformer import Linear, as_tokens
from sgg_perception.models.protocol import Regions

REGIONS = 4


class TinyBackbone(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem, self.conv, self.linear = Stem(), Conv(64, 8, 3, 4), Linear(8, 8)
        self.stem.conv.weight.data /= 58

    def forward(self, images):
        return self.linear(as_tokens(self.conv(self.stem(images[:, :, ::4, ::4]))))


class TinyNetwork(nn.Module):
    def __init__(self):
        super().__init__()
        self.backbone = TinyBackbone()

    def forward(self, images, source_sizes):
        look = self.backbone(images).float().mean(1, keepdim=True).expand(-1, REGIONS, -1)
        corners = torch.arange(REGIONS)[:, None] * 0.2 + torch.tensor([0, 0, 0.2, 0.2])
        probs = look[..., :3].softmax(-1)
        return Regions(
            (corners + 0.01 * look[..., :4]) * source_sizes.tile(2)[:, None],
            probs,
            probs[:, None] * probs[:, :, None],
            look[..., 0].sigmoid(),
            appearance=functional.normalize(look, dim=-1),
        )


class TinyBundle:
    fingerprint = "tiny"

    def __init__(self, limit=4.0):
        self.networks_made = 0
        limit, ones = torch.tensor(limit), torch.ones(8)
        self.int8_ranges = {
            "backbone": {
                "stem.conv": {"mean": torch.zeros(3), "limit": limit},
                "conv": {"mean": torch.zeros(64)},
                "linear": {"mean": 0 * ones, "low": 0 * ones, "high": limit * ones},
            }
        }

    def network(self):
        self.networks_made += 1
        with torch.random.fork_rng():
            torch.manual_seed(0)
            network = TinyNetwork().eval().requires_grad_(False)
        network.backbone.linear.weight *= 10
        return network
