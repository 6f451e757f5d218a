"""The backbone in 8-bit integers on oneDNN, for x86 CPUs with VNNI.

Maps stay quantised from the pixels to the last stage. Each convolution applies its bias, skip
connection and ReLU in one kernel.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from sgg_perception.models.backbones.resnet import Conv, ResNet50, Stem

_SIGNED_ZERO = 128
_onednn: Any = torch.ops.onednn


class Quantized(NamedTuple):
    """A map whose real values are (values - zero) * step."""

    values: Tensor
    step: float
    zero: int

    def to(self, dtype: torch.dtype) -> Tensor:
        assert self.zero == 0  # only maps after a ReLU are read
        return self.values.to(dtype).mul_(self.step)


class Int8Conv(nn.Module):
    """`conv` on a quantised map. `output` is the largest value to represent, or a float type."""

    def __init__(self, conv: Conv, output: float | torch.dtype, bias: Tensor | None = None) -> None:
        super().__init__()
        weight = conv.weight.float()
        self.weight_steps = weight.abs().amax((1, 2, 3)).clamp(min=1e-12) / 127
        self.weight = (weight / self.weight_steps[:, None, None, None]).round().to(torch.int8)
        self.weight_zeros = torch.zeros(len(weight), dtype=torch.long)
        self.bias = conv.bias if bias is None else bias
        self.layout = conv.stride, conv.padding, conv.dilation, 1
        self.activation: tuple[str, list[float], str] = "relu" if conv.relu else "none", [], ""
        self.dtype = output if isinstance(output, torch.dtype) else None
        self.step, self.zero = 1.0, 0
        if not isinstance(output, torch.dtype):
            self.zero = 0 if conv.relu else _SIGNED_ZERO
            self.step = output / (255 - self.zero)
        self._packed: Tensor | None = None

    def forward(self, source: Quantized, skip: Quantized | None = None) -> Quantized | Tensor:
        if self.weight.shape[2:] == (1, 1):
            values = self._multiply(source, skip)
        else:
            assert skip is None
            values = self._convolve(source)
        return values if self.dtype else Quantized(values, self.step, self.zero)

    def _convolve(self, source: Quantized) -> Tensor:
        if self._packed is None:
            self._packed = _onednn.qconv_prepack(
                self.weight, self.weight_steps, *source[1:], *self.layout, source.values.shape
            )
        weight = self._packed, self.weight_steps, self.weight_zeros
        output = self.step, self.zero, self.dtype, *self.activation
        result: Tensor = _onednn.qconv2d_pointwise(
            *source, *weight, self.bias, *self.layout, *output
        )
        return result

    def _multiply(self, source: Quantized, skip: Quantized | None) -> Tensor:
        """As a convolution, oneDNN would repack 1 x 1 weights on each call, for some shapes."""
        if self._packed is None:
            self._packed = _onednn.qlinear_prepack(self.weight.flatten(1), None)
        stride = self.layout[0][0]
        cells = source.values.permute(0, 2, 3, 1)[:, ::stride, ::stride].contiguous()
        operands = cells, *source[1:], self._packed, self.weight_steps, self.weight_zeros
        output = self.bias, self.step, self.zero, self.dtype
        if skip is None:
            result: Tensor = _onednn.qlinear_pointwise(*operands, *output, *self.activation)
        else:  # overwrites `skip`, which nothing reads afterwards
            added = skip.values.permute(0, 2, 3, 1)
            result = _onednn.qlinear_pointwise.binary(
                *operands, added, *output, *skip[1:], "sum", 1.0, *self.activation
            )
        return result.permute(0, 3, 1, 2)


class Int8Stem(nn.Module):
    """Pixels are already 8-bit. One zero serves all colours, and the bias makes up the rest."""

    def __init__(self, stem: Stem, limit: float, shift: Tensor) -> None:
        super().__init__()
        self.zero = round(float(stem.mean.mean()))
        excess = (stem.conv.weight * (self.zero - stem.mean)).sum((1, 2, 3))
        self.conv = Int8Conv(stem.conv, limit, stem.conv.bias + excess + shift)

    def forward(self, images: Tensor) -> Quantized:
        result: Quantized = self.conv(Quantized(images, 1.0, self.zero))
        return result


class Int8Pool(nn.Module):
    """3 x 3 max pooling at stride 2, which torch lacks for large channels-last uint8 maps."""

    def forward(self, source: Quantized) -> Quantized:
        full = source.values
        rows = torch.maximum(full[:, :, 0::2], full[:, :, 1::2])
        rows[:, :, 1:].clamp_(min=full[:, :, 1:-1:2])
        pooled = torch.maximum(rows[..., 0::2], rows[..., 1::2])
        pooled[..., 1:].clamp_(min=rows[..., 1:-1:2])
        return source._replace(values=pooled)


def convolutions(backbone: ResNet50) -> dict[str, Conv]:
    return {name: unit for name, unit in backbone.named_modules() if isinstance(unit, Conv)}


def quantize_backbone(backbone: ResNet50, statistics: Mapping[str, Tensor]) -> None:
    """Swap in the int8 units. `statistics` holds each convolution's `limit` and bias `shift`."""
    for name, conv in convolutions(backbone).items():
        limit, shift = float(statistics[f"{name}.limit"]), statistics[f"{name}.shift"]
        if name == "stem.conv":
            backbone.set_submodule("stem", Int8Stem(backbone.stem, limit, shift))
        else:
            backbone.set_submodule(name, Int8Conv(conv, limit, conv.bias + shift))
    backbone.set_submodule("pool", Int8Pool())
