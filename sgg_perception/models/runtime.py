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
    detr.to(target.device, target.dtype, memory_format=torch.channels_last)
    detr.readout = readout.to(target.device)
    return detr


def prepare_head(head: ProposalHead, target: Target) -> ProposalHead:
    if target.precision == "int8":  # these two read the backbone's quantised maps
        for name in ("from_fine", "from_middle"):
            head.set_submodule(name, Int8Conv(getattr(head, name), target.dtype))
    head.to(target.device, target.dtype, memory_format=torch.channels_last)
    return head
