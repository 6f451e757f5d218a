"""Fits a torch network to a target's device and arithmetic."""

from typing import TypeVar

import torch
from torch import nn

from sgg_perception.models.runtime.targets import Target

Network = TypeVar("Network", bound=nn.Module)


def prepare(network: Network, target: Target) -> Network:
    """In place. Buffers keep their type, and so do modules with a true `stays_float32`."""
    network.to(target.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    cast_parameters(network, target.dtype)
    return network


def cast_parameters(module: nn.Module, dtype: torch.dtype) -> None:
    if getattr(module, "stays_float32", False):
        return
    for parameter in module.parameters(recurse=False):
        parameter.data = parameter.data.to(dtype)
    for child in module.children():
        cast_parameters(child, dtype)
