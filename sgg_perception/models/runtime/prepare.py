"""Fits the networks to a device: arithmetic, memory layout and fused kernels."""

import torch

from sgg_perception.models.backbones.detr import Detr
from sgg_perception.models.backbones.dinov2 import Dinov2
from sgg_perception.models.backbones.transformer import Linear
from sgg_perception.models.heads.proposals import ProposalHead
from sgg_perception.models.runtime.device import Target, native_cpu_precisions
from sgg_perception.models.runtime.int8 import Int8Conv, quantize_backbone
from sgg_perception.models.weights import load_statistics

_TYPICAL_TOKENS = 300


class _PackedLinear(torch.nn.Module):
    """One oneDNN kernel, on weights that are laid out for it once."""

    def __init__(self, linear: Linear) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(linear.weight, _TYPICAL_TOKENS)
        self._rest: tuple[object, ...] = linear.bias, "relu" if linear.relu else "none", [], ""

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = torch.ops.mkldnn._linear_pointwise(tokens, self._weight, *self._rest)
        return result


def prepare_detr(detr: Detr, target: Target) -> Detr:
    if target.precision == "int8":
        quantize_backbone(detr.backbone, load_statistics())
        detr.set_submodule("input_projection", Int8Conv(detr.input_projection, target.dtype))
    readout = detr.readout
    del detr.readout
    move(detr, target.device, target.dtype)
    detr.readout = readout.to(target.device)
    on_cpu_in_bf16 = (target.device.type, target.dtype) == ("cpu", torch.bfloat16)
    if on_cpu_in_bf16 and "bf16" in native_cpu_precisions():
        for layer in list(detr.modules()):
            for name, unit in layer.named_children():
                if isinstance(unit, Linear):
                    setattr(layer, name, _PackedLinear(unit))
    return detr


def prepare_dinov2(dinov2: Dinov2, target: Target) -> Dinov2:
    move(dinov2, target.device, target.dtype)
    return dinov2


def prepare_head(head: ProposalHead, target: Target) -> ProposalHead:
    if target.precision == "int8":  # the ResNet's maps arrive quantised
        for index, name in enumerate(head.layout.reads):
            if name.startswith("detr.stride"):
                head.laterals[index] = Int8Conv(head.laterals[index], target.dtype)  # type: ignore[arg-type]
    move(head, target.device, target.dtype)
    return head


def move(module: torch.nn.Module, device: torch.device, dtype: torch.dtype) -> None:
    module.to(device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
