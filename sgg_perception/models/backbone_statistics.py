"""What `sgg train statistics` measured of the backbones, and which weights it measured."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from sgg_perception.errors import ModelError
from sgg_perception.models.weights import SHIPPED, load_trained, save_trained

SHIPPED_STATISTICS = SHIPPED / "statistics.safetensors"

Ranges = Mapping[str, Mapping[str, Tensor]]
"""For each unit of a backbone, by its name, what int8 needs to know of its activations."""


class Statistics(NamedTuple):
    appearance_scale: Tensor
    """The mean and standard deviation of each channel of DETR's map at stride 16.

    Taught objects are stored in this scale, so it is never measured anew.
    """
    ranges: Mapping[str, Ranges]
    """By the SHA-256 of the backbone's checkpoint, so that no other weights can get them."""

    def save(self, path: Path) -> None:
        mean, std = self.appearance_scale
        tensors = {"appearance.mean": mean.clone(), "appearance.std": std.clone()}
        for digest, units in self.ranges.items():
            for unit, measured in units.items():
                tensors |= {f"{digest}/{unit}/{name}": v.half() for name, v in measured.items()}
        save_trained(path, "statistics", tensors)

    @classmethod
    def load(cls, path: Path = SHIPPED_STATISTICS) -> Statistics:
        tensors, _ = load_trained(path, "statistics")
        ranges: dict[str, dict[str, dict[str, Tensor]]] = defaultdict(lambda: defaultdict(dict))
        try:
            scale = torch.stack([tensors.pop("appearance.mean"), tensors.pop("appearance.std")])
            for key, values in tensors.items():
                digest, unit, name = key.split("/")
                ranges[digest][unit][name] = values
        except (KeyError, ValueError) as error:
            raise ModelError(
                f"{path} does not say which weights it measured: run `sgg train statistics` again"
            ) from error
        return cls(scale, dict(ranges))
