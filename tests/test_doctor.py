"""Installing beside a robot's own libraries, and `sgg doctor` on a broken installation."""

import os
import runpy
import subprocess
from importlib.metadata import version

import pytest

from tests.offline.stand_in import ROOT, SGG


def doctor(folder, *arguments):
    search = os.pathsep.join([str(folder), str(ROOT)])
    environment = {**os.environ, "PYTHONPATH": search}
    return subprocess.run(
        [*SGG, "doctor", *arguments], env=environment, capture_output=True, text=True
    )


def test_a_library_that_fails_to_load_is_named_with_a_remedy(tmp_path):
    (tmp_path / "torch.py").write_text("raise OSError('libcudnn.so.9: cannot open')")
    result = doctor(tmp_path)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert "torch is installed, but fails: libcudnn.so.9" in result.stdout
    assert "Reinstall" in result.stdout
    assert "cv_bridge" in result.stdout


def test_weights_that_were_cut_short_are_a_fault(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(bytes(4))
    result = doctor(tmp_path, "--set", f"detector_weights={tmp_path}")
    assert f"fault weights    cannot read {tmp_path}" in result.stdout


def test_the_install_script_holds_numpy_and_torch_and_adds_no_second_opencv(monkeypatch):
    monkeypatch.setattr(subprocess, "call", " ".join)
    with pytest.raises(SystemExit) as ended:
        runpy.run_path(str(ROOT / "scripts" / "install_libraries.py"))
    command = ended.value.code
    assert f"numpy=={version('numpy')} torch=={version('torch')}" in command
    assert ("rosbags" in command, "opencv" in command) == (True, False)


def test_the_device_report_names_what_is_in_use_and_what_was_dropped(tmp_path):
    (tmp_path / "openvino.py").write_text("raise OSError('libtbb.so.12: cannot open')")
    settings = "runtime=openvino", "precision=int8", "image_size=224"
    result = doctor(tmp_path, "--device", *(f"--set={setting}" for setting in settings))
    assert "note  self-check network: cpu (" in result.stdout
    assert "Not using cpu (int8, OpenVINO): libtbb.so.12: cannot open" in result.stdout
    assert f"torch {version('torch')}" in result.stdout
    assert "a 640x480 frame: " in result.stdout
