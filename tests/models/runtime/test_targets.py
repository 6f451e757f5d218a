from types import SimpleNamespace

import pytest
import torch

from sgg_perception import Config
from sgg_perception.errors import ConfigError
from sgg_perception.models.runtime import targets

ALL = "onnx", "openvino", "onnxruntime"
TENSORRT = "TensorrtExecutionProvider", "CUDAExecutionProvider"


@pytest.fixture
def ladder(monkeypatch):
    def on(installed=ALL, x86=True, bf16=True, gpus=0, providers=(), **settings):
        library = SimpleNamespace(get_available_providers=lambda: providers)
        monkeypatch.setattr(targets, "_has", installed.__contains__)
        monkeypatch.setattr(targets, "is_x86", lambda: x86)
        monkeypatch.setattr(targets, "has_bf16", lambda: bf16)
        monkeypatch.setattr(targets, "import_onnxruntime", lambda: library)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
        return list(map(str, targets.candidate_targets(Config(**settings))))

    return on


@pytest.mark.parametrize(
    ("computer", "first"),
    [
        ({}, "cpu (int8, OpenVINO)"),
        ({"x86": False, "bf16": False}, "cpu (int8, ONNX Runtime)"),
        ({"installed": ("onnx", "onnxruntime")}, "cpu (int8, ONNX Runtime)"),
        ({"installed": ("openvino",)}, "cpu (bf16, torch)"),
        ({"installed": (), "bf16": False}, "cpu (fp32, torch)"),
        ({"runtime": "onnx"}, "cpu (int8, ONNX Runtime)"),
        ({"precision": "fp32"}, "cpu (fp32, OpenVINO)"),
        ({"precision": "bf16", "bf16": False}, "cpu (bf16, torch)"),
        ({"gpus": 1}, "cuda:0 (fp16, torch)"),
        ({"gpus": 1, "precision": "bf16"}, "cuda:0 (bf16, torch)"),
        ({"gpus": 1, "precision": "int8"}, "cpu (int8, OpenVINO)"),
        ({"gpus": 0, "runtime": "onnx", "providers": TENSORRT}, "cuda:0 (fp16, TensorRT)"),
        ({"gpus": 1, "runtime": "onnx", "providers": TENSORRT[1:]}, "cuda:0 (fp16, ONNX Runtime)"),
        ({"device": "cpu", "runtime": "onnx", "providers": TENSORRT}, "cpu (int8, ONNX Runtime)"),
    ],
)
def test_the_fastest_comes_first_and_plain_float32_last(ladder, computer, first):
    found = ladder(**computer)
    assert (found[0], found[-1]) == (first, "cpu (fp32, torch)")


def test_a_gpu_that_is_asked_for_never_falls_back_on_the_cpu(ladder):
    assert ladder(gpus=2, device="cuda:1") == ["cuda:1 (fp16, torch)", "cuda:1 (fp32, torch)"]


@pytest.mark.parametrize(
    ("computer", "cause"),
    [
        ({"installed": (), "runtime": "onnx"}, "pip install onnx onnxruntime"),
        ({"gpus": 1, "runtime": "onnx", "device": "cuda"}, "pip install onnxruntime-gpu"),
        ({"gpus": 1, "runtime": "openvino", "device": "cuda"}, "openvino cannot use cuda"),
        ({"runtime": "torch", "precision": "int8"}, "runtime openvino or onnx"),
        ({"gpus": 1, "device": "cuda", "precision": "int8"}, "needs device cpu"),
        ({"runtime": "onnx", "precision": "bf16"}, "onnx has no bf16"),
    ],
)
def test_what_cannot_be_is_refused(ladder, computer, cause):
    with pytest.raises(ConfigError, match=cause):
        ladder(**computer)
