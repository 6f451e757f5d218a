"""Fits the networks to a device: arithmetic, memory layout and fused kernels."""

import torch

from sgg_perception.models.detr import Detr
from sgg_perception.models.device import Target
from sgg_perception.models.int8 import Int8Conv, quantize_backbone
from sgg_perception.models.proposals import ProposalHead
from sgg_perception.models.weights import load_statistics


def prepare_detr(detr: Detr, target: Target) -> Detr:
    if target.precision == "int8":
        quantize_backbone(detr.backbone, load_statistics())
        detr.set_submodule("input_projection", Int8Conv(detr.input_projection, target.dtype))
    readout = detr.readout
    del detr.readout
    move(detr, target.device, target.dtype)
    detr.readout = readout.to(target.device)
    return detr


def prepare_head(head: ProposalHead, target: Target) -> ProposalHead:
    if target.precision == "int8":  # these two read the backbone's quantised maps
        for name in ("from_fine", "from_middle"):
            head.set_submodule(name, Int8Conv(getattr(head, name), target.dtype))
    move(head, target.device, target.dtype)
    return head


def move(module: torch.nn.Module, device: torch.device, dtype: torch.dtype) -> None:
    module.to(device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
