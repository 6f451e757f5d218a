"""Trains the heads on the frozen backbones' features."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights
from tqdm import tqdm

from sgg_perception.models.backbones.resnet import Conv
from sgg_perception.models.heads.groups import NAMES
from sgg_perception.models.heads.proposals import Layout
from sgg_perception.models.heads.trained import Heads
from sgg_perception.models.runtime.targets import Target
from sgg_perception.training.heads.batch_loss import batch_loss
from sgg_perception.training.heads.muon import Muon
from sgg_perception.training.heads.view_cache import load_example, stacked_map

_BATCH_PIXELS = 8 * 384**2
RATE = 3e-3
_DECAY = 0.08
_WARM_UP, _COOL_DOWN = 0.03, 0.7  # shares of the steps
_TRAINED_SIZE = 0.08  # of a weight, which decides how far a step turns it
_SAMPLE_BATCHES = 4
_LEAST_MATRIX = 16  # rows and columns; smaller weights are left to Adam


class _NormedConv(nn.Module):
    """Evens out a backbone's channels, whose scales differ a hundredfold."""

    def __init__(self, inputs: int, outputs: int, kernel: int, relu: bool) -> None:
        super().__init__()
        self.conv = Conv(inputs, outputs, kernel, relu=relu)
        self.norm = nn.BatchNorm2d(outputs, momentum=0.02)

    def forward(self, features: Tensor) -> Tensor:
        result: Tensor = self.norm(self.conv(features))
        return result

    @torch.no_grad()
    def take_over(self, folded: nn.Module, features: Tensor) -> None:
        """Start as a plain convolution, whose output on `features` the norm must restore."""
        deviation, mean = torch.std_mean(folded(features), (0, 2, 3))
        self.norm.weight.copy_(deviation)
        self.norm.bias.copy_(mean)
        weight = folded.get_parameter("weight")
        self.conv.weight.copy_(weight * _TRAINED_SIZE / weight.std((1, 2, 3), keepdim=True))


def train_heads(
    layout: Layout,
    examples: Sequence[Path],
    start: Heads | None,
    teacher: Heads | None,
    steps: int,
    seed: int,
    target: Target,
    peak_rate: float = RATE,
) -> dict[str, Tensor]:
    """The weights of `Heads`. They learn a `teacher`'s features too, and begin as its own."""
    device = target.device
    dtype = torch.float32 if target.dtype == torch.float32 else torch.bfloat16
    torch.manual_seed(seed)
    batches = _batches(examples, np.random.default_rng(seed))
    heads = _untrained(layout, start or teacher)
    if start is not None:
        sample = [
            load_example(path) for paths in islice(batches, _SAMPLE_BATCHES) for path in paths
        ]
        for name, own, folded in zip(layout.reads, heads.laterals, start.laterals, strict=True):
            cells = [stacked_map([one], name, torch.float32).flatten(2) for one in sample]
            cast(_NormedConv, own).take_over(folded, torch.cat(cells, 2)[..., None])
    for module in filter(None, (heads, teacher)):
        module.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    matrices = {
        name: weight
        for name, weight in heads.named_parameters()
        if weight.ndim > 1
        and min(weight.flatten(1).shape) >= _LEAST_MATRIX
        and not name.endswith(("output.weight", "names.weight"))
    }
    rest = [weight for name, weight in heads.named_parameters() if name not in matrices]
    muon = Muon(matrices.values(), _DECAY, dtype)
    adam = torch.optim.AdamW(rest, peak_rate, (0.9, 0.99), weight_decay=0.01, fused=True)

    progress = tqdm(range(steps), "Training", disable=None)
    for step, paths in zip(progress, batches, strict=False):
        batch = [{k: v.to(device) for k, v in load_example(path).items()} for path in paths]
        losses = batch_loss(heads, teacher, batch, dtype)
        heads.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        nn.utils.clip_grad_norm_(heads.parameters(), 5.0)
        rate = peak_rate * min(1, (step + 1) / steps / _WARM_UP, (1 - step / steps) / _COOL_DOWN)
        adam.param_groups[0]["lr"] = rate
        adam.step()
        muon.step(rate)
        progress.set_postfix({k: f"{v.item():.2f}" for k, v in losses.items()}, refresh=False)

    names = torch.cat([load_example(path)["labels"][:, 1] for path in examples])
    counts = torch.bincount(names[names >= 0], minlength=len(NAMES))
    if start is not None and start.second_stage is not None:
        counts = counts + start.second_stage.examples.cpu()
    return _folded(heads) | {"second_stage.examples": counts.clamp(max=10_000)}


@torch.no_grad()
def _untrained(layout: Layout, source: Heads | None) -> Heads:
    heads = Heads(layout, _NormedConv)
    assert heads.second_stage is not None
    heads.output.weight.mul_(0.1)
    heads.output.bias.view(-1, 5).copy_(torch.tensor([-4.0, 0, 0, 0, 0]))
    heads.second_stage.output.weight.mul_(0.1)
    heads.second_stage.output.bias.zero_()
    if source is not None:
        own = heads.state_dict()
        for name, weight in source.state_dict().items():
            if name in own and own[name].shape == weight.shape:
                own[name].copy_(weight)
    return heads


def _batches(examples: Sequence[Path], rng: np.random.Generator) -> Iterator[list[Path]]:
    """Endless batches, each of views of one size."""
    waiting: dict[torch.Size, list[Path]] = defaultdict(list)
    shapes = [load_example(path)["owners"].shape for path in examples]
    while True:
        for index in rng.permutation(len(examples)):
            shape = shapes[index]
            waiting[shape].append(examples[index])
            if len(waiting[shape]) * shape.numel() >= _BATCH_PIXELS:
                yield waiting.pop(shape)


def _folded(heads: Heads) -> dict[str, Tensor]:
    tensors = {k: v for k, v in heads.state_dict().items() if not k.startswith("laterals.")}
    for name, unit in heads.named_modules():
        if isinstance(unit, _NormedConv):
            conv, norm = unit.conv, unit.norm
            assert norm.running_mean is not None and norm.running_var is not None
            moments = norm.running_mean, norm.running_var, norm.eps
            tensors[f"{name}.weight"], tensors[f"{name}.bias"] = fuse_conv_bn_weights(
                conv.weight, conv.bias, *moments, norm.weight, norm.bias
            )
    return tensors
