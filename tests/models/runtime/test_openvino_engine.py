import numpy as np
import pytest
import torch

from sgg_perception import Config
from sgg_perception.models.runtime import start
from sgg_perception.models.runtime.device import CPU
from sgg_perception.models.runtime.engines import TorchEngine
from sgg_perception.models.runtime.libraries import import_openvino
from sgg_perception.models.runtime.openvino_engine import IDLE_FRAMES, OpenVinoEngine
from sgg_perception.models.runtime.self_check import check_picture
from sgg_perception.models.runtime.targets import OPENVINO, PLAIN, Target
from tests.models.runtime.tiny import TinyBundle

pytest.importorskip("onnx")
SIZES = (240, 320), (720, 1280), (300, 300), (320, 240)


@pytest.fixture
def engine(tmp_path, monkeypatch):
    try:
        import_openvino()
    except ImportError:
        pytest.skip("OpenVINO is not installed")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(start, "candidate_targets", lambda _: [Target(CPU, "fp32", OPENVINO)])
    return start.start_engine(TinyBundle(), Config())[0]


def test_usual_cameras_have_their_own_programs_and_all_agree_with_torch(engine):
    plain = TorchEngine(TinyBundle().network(), PLAIN)
    for size in SIZES:
        (got,), (wanted,) = (e.look([check_picture(*size)], 640) for e in (engine, plain))
        torch.testing.assert_close(got.boxes, wanted.boxes, atol=0.01, rtol=1e-4)
    assert engine._programs.keys() == {(480, 640), (384, 640), ()}


def test_no_shape_waits_for_the_compiler_after_compiling_ahead(engine, monkeypatch):
    engine.compile_ahead()
    monkeypatch.setattr(OpenVinoEngine, "_compile", lambda *_: pytest.fail("it compiles"))
    for size in SIZES:
        engine.look([np.zeros((*size, 3), np.uint8)], 640)


def test_a_program_that_no_camera_uses_is_unloaded(engine):
    for _ in range(IDLE_FRAMES):
        assert (480, 640) in engine._programs
        engine.look([np.zeros((224, 224, 3), np.uint8)], 224)
    assert engine._programs.keys() == {()}
