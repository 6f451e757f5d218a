"""The runtimes' telemetry, with stand-ins in its place so that a failing test sends nothing."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.offline.stand_in import ROOT


def importing(library, folder):
    code = f"from sgg_perception.models.runtime.libraries import *; import_{library}()"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), str(ROOT)])}
    environment.pop("ORT_DISABLE_TELEMETRY", None)
    return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)


@pytest.mark.skipif(not find_spec("openvino"), reason="OpenVINO is not installed")
def test_openvino_never_loads_its_telemetry(tmp_path):
    (tmp_path / "openvino_telemetry.py").write_text("print('loaded')")
    assert importing("openvino", tmp_path) == ""


def test_onnx_runtimes_telemetry_is_off_before_it_starts(tmp_path):
    (tmp_path / "onnxruntime.py").write_text(
        "import os; print(os.environ['ORT_DISABLE_TELEMETRY'])\n"
        "def disable_telemetry_events(): print('off')"
    )
    assert importing("onnxruntime", tmp_path).split() == ["1", "off"]
