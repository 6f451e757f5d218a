"""The backbones in 8-bit integers, as units that export to ONNX's quantising operators.

Called in torch, a unit gives the same values in floats. Only an ONNX runtime makes it fast.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sgg_perception.models.backbones.resnet import Conv, Stem
from sgg_perception.models.backbones.transformer import Linear
from sgg_perception.models.runtime.device import lacks_vnni
from sgg_perception.models.runtime.targets import OPENVINO, Target

_LEVELS = 255
_SIGNED_ZERO = 128
_TOKEN_STEP = 2  # with 1, OpenVINO would leave a convolution in floats


class Kernels(NamedTuple):
    """What a runtime's integer kernels need."""

    top_level: int
    """Of the weights. Without VNNI, pairs of products are added in 16 bits, and 127 overflows."""
    half: torch.dtype
    """The type that attention runs in."""
    as_convolution: bool
    """For linear layers. Without VNNI, OpenVINO's int8 matrix product is no faster than floats."""

    @classmethod
    def of(cls, target: Target) -> "Kernels":
        older = lacks_vnni()
        return cls(63 if older else 127, target.dtype, older and target.runtime == OPENVINO)


class _Rounded(torch.autograd.Function):
    """Values rounded to the 256 levels (level - zero) * step."""

    @staticmethod
    def forward(_: Any, values: Tensor, step: Tensor, zero: Tensor) -> Tensor:
        return (values / step).round().clamp(-int(zero), _LEVELS - int(zero)) * step

    @staticmethod
    def symbolic(graph: Any, values: Any, step: Any, zero: Any) -> Any:
        levels = graph.op("QuantizeLinear", values, step, zero)
        return graph.op("DequantizeLinear", levels, step, zero)


class _Scaled(torch.autograd.Function):
    """Integer weights times the step of their output channel, which lies along `axis`."""

    @staticmethod
    def forward(_: Any, levels: Tensor, steps: Tensor, axis: int) -> Tensor:
        return (levels.movedim(axis, -1) * steps).movedim(-1, axis)

    @staticmethod
    def symbolic(graph: Any, levels: Any, steps: Any, axis: int) -> Any:
        return graph.op("DequantizeLinear", levels, steps, axis_i=axis)


class _Activations(nn.Module):
    step: Tensor
    zero: Tensor

    def __init__(self, limit: float, signed: bool = False) -> None:
        super().__init__()
        zero = _SIGNED_ZERO if signed else 0
        self.register_buffer("step", torch.tensor(limit / (_LEVELS - zero)))
        self.register_buffer("zero", torch.tensor(zero, dtype=torch.uint8))

    def forward(self, values: Tensor) -> Tensor:
        result: Tensor = _Rounded.apply(values, self.step, self.zero)  # type: ignore[no-untyped-call]
        return result


class _Weights(nn.Module):
    """Rounded weights, and a bias that gives back what the rounding takes from a mean input."""

    levels: Tensor
    steps: Tensor
    bias: Tensor

    def __init__(self, weight: Tensor, bias: Tensor, mean_input: Tensor, top_level: int) -> None:
        super().__init__()
        rows = weight.flatten(1)
        steps = rows.abs().amax(1).clamp(min=1e-12) / top_level
        levels = (rows / steps[:, None]).round()
        lost = (rows - levels * steps[:, None]).view(*weight.shape[:2], -1).sum(2)
        levels = levels.to(torch.int8).view(weight.shape)
        self.output_axis = 1 if weight.ndim == 2 else 0  # as ONNX's MatMul and Conv have it
        self.register_buffer("levels", levels.movedim(0, self.output_axis).contiguous())
        self.register_buffer("steps", steps)
        self.register_buffer("bias", bias + lost @ mean_input)

    def forward(self) -> Tensor:
        result: Tensor = _Scaled.apply(self.levels, self.steps, self.output_axis)  # type: ignore[no-untyped-call]
        return result


class Int8Conv(nn.Module):
    """Reads a rounded map. It writes one up to `limit`, if its ranges have one, or else floats."""

    def __init__(self, conv: Conv, ranges: Mapping[str, Tensor], kernels: Kernels) -> None:
        super().__init__()
        self.weights = _Weights(conv.weight, conv.bias, ranges["mean"], kernels.top_level)
        self.stride, self.padding, self.dilation = conv.stride, conv.padding, conv.dilation
        self.relu = conv.relu
        limit = ranges.get("limit")
        self.output = None if limit is None else _Activations(float(limit), not conv.relu)
        self.before_skip: nn.Module = nn.Identity()
        if "limit_before_skip" in ranges:  # without it no runtime fuses the sum at a fixed shape
            self.before_skip = _Activations(float(ranges["limit_before_skip"]), signed=True)

    def forward(self, features: Tensor, skip: Tensor | None = None) -> Tensor:
        layout: Any = self.stride, self.padding, self.dilation
        result = functional.conv2d(features, self.weights(), self.weights.bias, *layout)
        if skip is not None:
            result = self.before_skip(result) + skip
        if self.relu:
            result = result.relu()
        return result if self.output is None else self.output(result)


class Int8Stem(nn.Module):
    """Pixels are 8-bit already. The mean colour moves into the bias, and grey pads the image."""

    def __init__(self, stem: Stem, conv: Int8Conv) -> None:
        super().__init__()
        self.grey, self.margin = round(float(stem.mean.mean())), int(conv.padding[0])
        self.pixels, self.conv = _Activations(_LEVELS), conv
        conv.padding = 0, 0
        conv.weights.bias -= (conv.weights() * stem.mean).sum((1, 2, 3))

    def forward(self, images: Tensor) -> Tensor:
        padded = functional.pad(images, [self.margin] * 4, value=self.grey)
        result: Tensor = self.conv(self.pixels(padded.float()))
        return result


class Int8Linear(nn.Module):
    """Reads and writes floats.

    A transformer's few large channels would drown the rest. So each input channel has its own step
    and zero, which are folded into the weights, as in SmoothQuant (Xiao et al. 2023).
    """

    gain: Tensor
    zero: Tensor

    def __init__(self, linear: Linear, ranges: Mapping[str, Tensor], kernels: Kernels) -> None:
        super().__init__()
        step = (ranges["high"] - ranges["low"]).clamp(min=1e-3) / _LEVELS
        gain, zero = _TOKEN_STEP / step, _TOKEN_STEP * (-ranges["low"] / step).round()
        weight = linear.weight / gain
        bias, mean_input = linear.bias - weight @ zero, ranges["mean"] * gain + zero
        self.as_convolution = kernels.as_convolution
        weight = weight[..., None] if self.as_convolution else weight
        self.weights = _Weights(weight, bias, mean_input, kernels.top_level)
        self.input, self.relu = _Activations(_TOKEN_STEP * _LEVELS), linear.relu
        self.dtype = kernels.half if linear.for_attention else torch.float32
        self.register_buffer("gain", gain)
        self.register_buffer("zero", zero)

    def forward(self, tokens: Tensor) -> Tensor:
        """`tokens` is (B, n, channels)."""
        scaled, weights, bias = (
            tokens.float() * self.gain + self.zero,
            self.weights(),
            self.weights.bias,
        )
        if self.as_convolution:
            result = functional.conv1d(self.input(scaled.mT), weights, bias).mT
        else:
            result = self.input(scaled) @ weights + bias
        return (result.relu() if self.relu else result).to(self.dtype)


def quantize(
    backbone: nn.Module, ranges: Mapping[str, Mapping[str, Tensor]], target: Target
) -> None:
    """Replace the units that `ranges` names.

    Attention runs in the target's float type. All else stays float32, which a runtime fuses with
    the integers.
    """
    kernels = Kernels.of(target)
    backbone.stays_float32 = True  # type: ignore[assignment]
    for name, measured in ranges.items():
        unit = backbone.get_submodule(name)
        if isinstance(unit, Linear):
            _replace(backbone, name, Int8Linear(unit, measured, kernels))
        elif isinstance(unit, Conv):
            _replace(backbone, name, Int8Conv(unit, measured, kernels))
    for name, stem in list(backbone.named_modules()):
        if isinstance(stem, Stem) and isinstance(stem.conv, Int8Conv):
            _replace(backbone, name, Int8Stem(stem, stem.conv))


def _replace(root: nn.Module, name: str, unit: nn.Module) -> None:
    parent, _, child = name.rpartition(".")
    setattr(root.get_submodule(parent), child, unit)
