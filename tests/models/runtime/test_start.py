"""Each fast path is made to fail, or to give wrong results."""

import sys
from importlib.util import find_spec

import pytest
import torch

from sgg_perception import Config
from sgg_perception.errors import ModelError
from sgg_perception.models.runtime import engines, start
from sgg_perception.models.runtime.device import CPU
from sgg_perception.models.runtime.targets import ONNX_RUNTIME, OPENVINO, PLAIN, TENSORRT, Target
from tests.models.runtime.tiny import TinyBundle, TinyNetwork

pytest.importorskip("onnx")
GPU = torch.device("cuda", 0)


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


@pytest.fixture
def started(monkeypatch):
    def run(*targets, bundle=None):
        monkeypatch.setattr(start, "candidate_targets", lambda _: list(targets))
        engine, dropped = start.start_engine(bundle or TinyBundle(), Config())
        return engine.target, dropped

    return run


@pytest.fixture(params=[(OPENVINO, "openvino"), (ONNX_RUNTIME, "onnxruntime")])
def runtime(request):
    if not find_spec(request.param[1]):
        pytest.skip(f"{request.param[1]} is not installed")
    return request.param[0]


def test_a_sound_path_is_taken_and_prepared_only_once(started, runtime, caplog):
    target, bundle = Target(CPU, "int8", runtime), TinyBundle()
    assert started(target, PLAIN) == (target, [])
    assert "This happens once" in caplog.text
    caplog.clear()
    assert started(target, PLAIN, bundle=bundle) == (target, [])
    assert (bundle.networks_made, caplog.text) == (0, "")


def test_other_weights_do_not_get_the_cached_graph(started, runtime):
    other = TinyBundle()
    other.fingerprint = "other"
    for bundle in (TinyBundle(), other):
        started(Target(CPU, "fp32", runtime), bundle=bundle)
    assert other.networks_made


def test_int8_that_disagrees_is_dropped_with_one_line(started, runtime, caplog):
    int8, safer = Target(CPU, "int8", runtime), Target(CPU, "fp32", runtime)
    target, (line,) = started(int8, safer, bundle=TinyBundle(limit=0.001))
    assert target == safer
    assert line.startswith(f"Not using cpu (int8, {runtime}): its ")
    assert "differ from the plain path's" in line
    assert caplog.messages.count(line) == 1


def test_int8_without_ranges_is_never_tried(started):
    bundle = TinyBundle()
    bundle.int8_ranges = None
    target, (line,) = started(Target(CPU, "int8", OPENVINO), PLAIN, bundle=bundle)
    assert target == PLAIN
    assert "sgg train statistics" in line


def test_half_precision_that_overflows_is_dropped(started, monkeypatch):
    forward = TinyNetwork.forward

    def overflowing(self, images, sizes):
        large = torch.tensor(1e6).to(self.backbone.linear.weight.dtype)
        return forward(self, images, sizes * (large / 1e6))

    monkeypatch.setattr(TinyNetwork, "forward", overflowing)
    target, (line,) = started(Target(CPU, "fp16"), PLAIN)
    assert target == PLAIN
    assert line == "Not using cpu (fp16, torch): its boxes hold NaN or infinite values"


def test_a_library_that_does_not_load_is_dropped(started, monkeypatch):
    monkeypatch.setitem(sys.modules, "openvino", None)
    target, (line,) = started(Target(CPU, "fp32", OPENVINO), PLAIN)
    assert target == PLAIN
    assert line.startswith("Not using cpu (fp32, OpenVINO): import of openvino")


def test_a_trace_that_holds_for_one_size_only_is_dropped(started, runtime, monkeypatch):
    forward = TinyNetwork.forward

    def with_fixed_width(self, images, sizes):
        return forward(self, images, sizes * int(images.shape[3]) / 640)

    monkeypatch.setattr(TinyNetwork, "forward", with_fixed_width)
    target, (line,) = started(Target(CPU, "fp32", runtime), PLAIN)
    assert target == PLAIN
    assert "its boxes differ" in line


@pytest.mark.skipif(not find_spec("onnxruntime"), reason="ONNX Runtime is not installed")
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_gpu_providers_that_do_not_load_never_pass_for_the_gpu(started):
    """ONNX Runtime itself would go on with the CPU, and say nothing."""
    if "CUDAExecutionProvider" in engines.import_onnxruntime().get_available_providers():
        pytest.skip("here they do load")
    on_cpu = Target(CPU, "fp32", ONNX_RUNTIME)
    ladder = Target(GPU, "fp16", TENSORRT), Target(GPU, "fp16", ONNX_RUNTIME), on_cpu
    target, (tensorrt, cuda) = started(*ladder)
    assert target == on_cpu
    assert "TensorrtExecutionProvider does not load" in tensorrt
    assert "CUDAExecutionProvider does not load" in cuda


@pytest.mark.skipif(torch.cuda.is_available(), reason="the GPU must fail")
def test_a_gpu_that_was_asked_for_and_does_not_work_is_an_error(started):
    with pytest.raises(ModelError, match="nothing runs the network on cuda:0"):
        started(Target(GPU, "fp16"), Target(GPU, "fp32"))


def test_a_damaged_cache_is_made_anew(started, runtime, tmp_path):
    target = Target(CPU, "fp32", runtime)
    started(target)
    for file in tmp_path.rglob("*.*"):
        if file.is_file():
            file.chmod(0o600)
            file.write_bytes(file.read_bytes()[:100])
    assert started(target, PLAIN) == (target, [])
