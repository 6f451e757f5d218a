import pytest
import torch
from torch import nn

from sgg_perception.models.backbones.transformer import Linear
from sgg_perception.models.runtime import device
from sgg_perception.models.runtime.device import CPU
from sgg_perception.models.runtime.export import export_onnx
from sgg_perception.models.runtime.int8 import quantize
from sgg_perception.models.runtime.libraries import import_openvino
from sgg_perception.models.runtime.targets import OPENVINO, Target
from tests.models.runtime.tiny import TinyBundle


def pretend_cpu(monkeypatch, *flags):
    monkeypatch.setattr(device, "is_x86", lambda: True)
    monkeypatch.setattr(device, "cpu_flags", lambda: frozenset(flags))


def quantized(linear, tokens):
    layers = nn.Sequential(linear)
    ranges = {"mean": tokens.mean(0), "low": tokens.amin(0), "high": tokens.amax(0)}
    quantize(layers, {"0": ranges}, Target(CPU, "int8", OPENVINO))
    return layers[0]


@pytest.mark.parametrize("instructions", ["avx2", "avx_vnni"])
@torch.no_grad()
def test_one_large_channel_does_not_drown_the_others(monkeypatch, instructions):
    pretend_cpu(monkeypatch, instructions)
    torch.manual_seed(0)
    linear, tokens = Linear(32, 16), torch.randn(200, 32)
    tokens[:, 3] = 300 + 100 * tokens[:, 3]
    linear.weight[:, 3] /= 100
    error = quantized(linear, tokens)(tokens[None])[0] - linear(tokens)
    assert error.std() < 0.02 * linear(tokens).std(0).mean()
    assert error.mean(0).abs().max() < 0.002  # the bias makes up for the weights' rounding


@torch.no_grad()
def test_without_vnni_no_pair_of_products_can_overflow_16_bits(monkeypatch):
    pretend_cpu(monkeypatch, "avx2")
    levels = quantized(Linear(32, 16), torch.randn(200, 32)).weights.levels
    assert 2 * 255 * int(levels.abs().max()) < 2**15


@pytest.mark.skipif(not device.is_x86(), reason="OpenVINO is installed on x86 only")
def test_without_vnni_openvino_runs_a_linear_layer_as_an_integer_convolution(monkeypatch, tmp_path):
    pretend_cpu(monkeypatch, "avx2")
    bundle = TinyBundle()
    network = bundle.network()
    quantize(network.backbone, bundle.int8_ranges["backbone"], Target(CPU, "int8", OPENVINO))
    export_onnx(network, tmp_path / "tiny.onnx")
    compiled = import_openvino().Core().compile_model(tmp_path / "tiny.onnx", "CPU")
    steps = [step.get_rt_info() for step in compiled.get_runtime_model().get_ops()]
    names = "layerType", "runtimePrecision"
    kinds = [tuple(step[name].astype(str) for name in names) for step in steps]
    assert kinds.count(("Convolution", "u8")) == 3
