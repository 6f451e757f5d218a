"""Measures DETR's activations: the ranges for int8, and the scale of appearance vectors."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor
from tqdm import tqdm

from sgg_perception.models.backbones.detr import Detr
from sgg_perception.models.backbones.resnet import Conv
from sgg_perception.models.resize import network_input
from sgg_perception.models.runtime.int8 import Int8Conv, convolutions
from sgg_perception.training.heads.views import Photo

_PHOTOS = 48
_SAMPLES = 20_000  # values kept from each map of each image
# Clipping hurts detection more than its squared error says: the largest values mark objects.
_HEADROOM = 1.25


@torch.no_grad()
def measure_statistics(
    detr: Detr, photos: Sequence[Photo], long_side: int, seed: int
) -> dict[str, Tensor]:
    """From a sample of `photos`. `detr` is in float32 on the CPU."""
    generator = torch.Generator().manual_seed(seed)
    sample = torch.randperm(len(photos), generator=generator)[:_PHOTOS].tolist()
    images = [network_input(photos[i].rgb, long_side, torch.device("cpu")) for i in sample]
    samples: dict[str, list[Tensor]] = defaultdict(list)
    input_means: dict[str, list[Tensor]] = defaultdict(list)

    def record(name: str, _conv: Conv, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        values = output.permute(0, 2, 3, 1).flatten()
        samples[name].append(values[torch.randint(len(values), (_SAMPLES,), generator=generator)])
        input_means[name].append(inputs[0].mean((0, 2, 3)))

    convs = convolutions(detr.backbone)
    hooks = [conv.register_forward_hook(partial(record, name)) for name, conv in convs.items()]
    moments = []
    for image in tqdm(images, "Measuring", disable=None):
        middle = detr.backbone(image)[1]
        moments.append(torch.stack([middle.mean((0, 2, 3)), middle.square().mean((0, 2, 3))]))
    for hook in hooks:
        hook.remove()

    mean, square = torch.stack(moments).mean(0)
    statistics = {"appearance.mean": mean, "appearance.std": (square - mean**2).sqrt()}
    for name, conv in convs.items():
        limit = _best_limit(torch.cat(samples[name]).abs(), 255 if conv.relu else 127)
        statistics[f"{name}.limit"] = limit * _HEADROOM
        statistics[f"{name}.shift"] = _rounding_bias(conv, torch.stack(input_means[name]).mean(0))
    return statistics


def _best_limit(values: Tensor, levels: int) -> Tensor:
    """The range with the least squared error from clipping and rounding together."""
    values = values[values > 0]
    limits = values.max() * torch.linspace(0.1, 1, 19)
    errors = [
        ((values / step).round().clamp(max=levels) * step - values).square().sum()
        for step in limits / levels
    ]
    return limits[torch.stack(errors).argmin()]


def _rounding_bias(conv: Conv, input_mean: Tensor) -> Tensor:
    """What rounding the weights takes from each output channel, on average."""
    rounded = Int8Conv(conv, 1.0)
    lost = conv.weight - rounded.weight * rounded.weight_steps[:, None, None, None]
    return lost.sum((2, 3)) @ input_mean
