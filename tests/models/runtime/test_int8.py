import torch
from torch import nn

from sgg_perception.models.backbones.transformer import Linear
from sgg_perception.models.runtime import device
from sgg_perception.models.runtime.device import CPU
from sgg_perception.models.runtime.int8 import quantize
from sgg_perception.models.runtime.targets import OPENVINO, Target


def quantized(linear, tokens):
    layers = nn.Sequential(linear)
    ranges = {"mean": tokens.mean(0), "low": tokens.amin(0), "high": tokens.amax(0)}
    quantize(layers, {"0": ranges}, Target(CPU, "int8", OPENVINO))
    return layers[0]


@torch.no_grad()
def test_one_large_channel_does_not_drown_the_others():
    torch.manual_seed(0)
    linear, tokens = Linear(32, 16), torch.randn(200, 32)
    tokens[:, 3] = 300 + 100 * tokens[:, 3]
    linear.weight[:, 3] /= 100
    error = quantized(linear, tokens)(tokens) - linear(tokens)
    assert error.std() < 0.02 * linear(tokens).std(0).mean()
    assert error.mean(0).abs().max() < 0.002  # the bias makes up for the weights' rounding


@torch.no_grad()
def test_without_vnni_no_pair_of_products_can_overflow_16_bits(monkeypatch):
    monkeypatch.setattr(device, "is_x86", lambda: True)
    monkeypatch.setattr(device, "cpu_flags", lambda: frozenset({"avx2"}))
    levels = quantized(Linear(32, 16), torch.randn(200, 32)).weights.levels
    assert 2 * 255 * int(levels.abs().max()) < 2**15
