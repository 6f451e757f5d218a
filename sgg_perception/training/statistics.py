"""Measures the backbones' activations, for int8."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from tqdm import tqdm

from sgg_perception.config.model import ModelSettings
from sgg_perception.models.backbone_statistics import Ranges, Statistics
from sgg_perception.models.backbone_weights import load_detr, load_dinov2
from sgg_perception.models.backbones.resnet import Conv
from sgg_perception.models.backbones.transformer import Linear
from sgg_perception.models.hub import DETR, DINOV2
from sgg_perception.models.resize import network_input

_PHOTOS = 48
_SAMPLES = 20_000  # values kept from each map of each image
# Clipping hurts detection more than its squared error says: the largest values mark objects.
_HEADROOM = 1.25
# A channel that was quiet in these photographs may answer to something that they do not show.
# So each gets at least the range of this quantile of its layer's channels.
_LEAST_REACH = 0.9


@torch.no_grad()
def measure_statistics(
    photos: Sequence[NDArray[np.uint8]], settings: ModelSettings, seed: int
) -> Statistics:
    """From a sample of `photos`."""
    detr, dinov2 = load_detr(settings.detector_weights), load_dinov2(settings.dinov2_weights)
    generator = torch.Generator().manual_seed(seed)
    sample = torch.randperm(len(photos), generator=generator)[:_PHOTOS].tolist()
    with _watching(detr, generator) as of_detr, _watching(dinov2, generator) as of_dinov2:
        for index in tqdm(sample, "Measuring", disable=None):
            image = network_input(photos[index], settings.image_size, torch.device("cpu"))
            detr.detect(detr.features(image)["detr.encoder"])
            dinov2.features(image)
    del of_detr["input_projection"]["limit"]  # the transformer reads floats
    ranges: dict[str, Ranges] = {
        DETR.digest(settings.detector_weights): of_detr,
        DINOV2.digest(settings.dinov2_weights): of_dinov2,
    }
    return Statistics.load()._replace(ranges=ranges)


@contextmanager
def _watching(
    backbone: nn.Module, generator: torch.Generator
) -> Iterator[dict[str, dict[str, Tensor]]]:
    """The ranges of what passes through `backbone` in this block, filled in when it ends."""
    seen: dict[str, list[tuple[Tensor, ...]]] = defaultdict(list)

    def record(name: str, unit: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        if isinstance(unit, Conv):
            values = output.permute(0, 2, 3, 1).flatten()
            chosen = torch.randint(len(values), (_SAMPLES,), generator=generator)
            samples = [values[chosen]]
            if len(inputs) > 1:
                before_skip = nn.Conv2d.forward(unit, inputs[0])
                samples.append(before_skip.permute(0, 2, 3, 1).flatten()[chosen])
            seen[name].append((inputs[0].mean((0, 2, 3)), *samples))
        else:
            tokens = inputs[0][0]
            seen[name].append((tokens.mean(0), tokens.amin(0), tokens.amax(0)))

    units = {name: u for name, u in backbone.named_modules() if isinstance(u, Conv | Linear)}
    for name, unit in units.items():
        unit.register_forward_hook(partial(record, name))
    ranges: dict[str, dict[str, Tensor]] = {}
    yield ranges
    for name, unit in units.items():
        means, *rest = map(torch.stack, zip(*seen[name], strict=True))
        mean = means.mean(0)
        if isinstance(unit, Conv):
            limit = _best_limit(rest[0].abs(), 255 if unit.relu else 127) * _HEADROOM
            ranges[name] = {"mean": mean, "limit": limit}
            if len(rest) > 1:
                ranges[name]["limit_before_skip"] = _best_limit(rest[1].abs(), 127) * _HEADROOM
        else:
            low, high = rest[0].amin(0), rest[1].amax(0)
            below, above = (
                r.clamp(min=r.quantile(_LEAST_REACH)) for r in (mean - low, high - mean)
            )
            ranges[name] = {
                "mean": mean,
                "low": (mean - below).clamp(min=low.min()),
                "high": mean + above,
            }


def _best_limit(values: Tensor, levels: int) -> Tensor:
    """The range with the least squared error from clipping and rounding together."""
    values = values[values > 0]
    limits = values.max() * torch.linspace(0.1, 1, 19)
    errors = [
        ((values / step).round().clamp(max=levels) * step - values).square().sum()
        for step in limits / levels
    ]
    return limits[torch.stack(errors).argmin()]
