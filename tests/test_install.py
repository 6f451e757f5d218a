"""Installing on the systems that the docs name."""

import runpy
import shutil
import subprocess
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
JETPACK_6 = {"torch": "2.4.0a0+07cecf4168.nv24.5", "numpy": "1.21.5", "pip": "22.0.2"}
AMENT = """
macro(install_generated)
  file(WRITE ${CMAKE_BINARY_DIR}/generated/__init__.py "")
  install(DIRECTORY ${CMAKE_BINARY_DIR}/generated/ DESTINATION site/${PROJECT_NAME})
endmacro()
macro(ament_get_python_install_dir name)
  set(${name} site)
endmacro()
foreach(name rosidl_generate_interfaces ament_export_dependencies ament_package)
  cmake_language(EVAL CODE "macro(${name})\nendmacro()")
endforeach()
macro(%s)
  install_generated()
endmacro()
macro(find_package)
endmacro()
"""


def install_libraries(monkeypatch, *arguments):
    """What pip is asked for on a Jetson."""
    asked = []
    monkeypatch.setattr("importlib.metadata.version", JETPACK_6.__getitem__)
    monkeypatch.setattr("subprocess.call", asked.extend)
    monkeypatch.setattr("sys.argv", ["install_libraries.py", *arguments])
    monkeypatch.setattr("sys.exit", lambda _: None)
    runpy.run_path(str(ROOT / "scripts/install_libraries.py"))
    return [Requirement(text) for text in asked[4:]]


def test_jetpacks_own_libraries_are_accepted_and_kept(monkeypatch):
    asked = install_libraries(monkeypatch)
    ours = [wanted for wanted in asked if wanted.name in JETPACK_6]
    assert len(ours) == 4 and not any("opencv" in wanted.name for wanted in asked)
    for wanted in ours:
        assert wanted.specifier.contains(JETPACK_6[wanted.name], prereleases=True), wanted


def test_a_dry_run_installs_nothing_with_ubuntu_22_04s_pip(monkeypatch, capsys):
    assert install_libraries(monkeypatch, "--dry-run") == []
    assert "numpy==1.21.5" in capsys.readouterr().out


@pytest.mark.skipif(not shutil.which("cmake"), reason="cmake is not installed")
@pytest.mark.parametrize("installer", ["rosidl_generate_interfaces", "ament_package"])
def test_our_init_replaces_the_generated_one_whenever_ament_installs_that(tmp_path, installer):
    """With a stand-in for ament, which installs it at once up to Kilted, and last from Lyrical."""
    (tmp_path / "ament.cmake").write_text(AMENT % installer)
    options = [f"-DCMAKE_PROJECT_INCLUDE={tmp_path}/ament.cmake", "-DBUILD_TESTING=OFF"]
    subprocess.run(["cmake", "-S", ROOT, "-B", tmp_path / "build", *options], check=True)
    subprocess.run(["cmake", "--install", tmp_path / "build", "--prefix", tmp_path], check=True)
    assert "__version__" in (tmp_path / "site/sgg_perception/__init__.py").read_text()
