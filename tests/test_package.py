"""The package as it is installed without ROS."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from skimage import data as photos

from sgg_perception.cli import main
from sgg_perception.io.annotations import AnnotatedImage, write_annotations

ROOT = Path(__file__).parents[1]
NO_ROS = "import sys; sys.modules.update(rclpy=None, rosidl_parser=None, std_msgs=None)\n"
IMPORT_ALL = """
import importlib, pathlib, sgg_perception
root = pathlib.Path(sgg_perception.__path__[0])
for file in root.rglob("[a-z]*.py"):
    parts = file.relative_to(root).with_suffix("").parts
    if parts[0] != "ros" and parts[-1] != "fused":  # which needs Triton
        importlib.import_module(".".join(("sgg_perception", *parts)))
        print(parts[-1])
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """A folder with the wheel's contents, built from a copy so that the checkout stays clean."""
    pytest.importorskip("build")
    folder = tmp_path_factory.mktemp("wheel")
    clutter = shutil.ignore_patterns(
        ".*", "ros2_ws", "out", "build", "install", "log", "*.egg-info"
    )
    shutil.copytree(ROOT, folder / "source", ignore=clutter)
    subprocess.run([sys.executable, "-m", "build", "-o", folder, folder / "source"], check=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "site")
    return folder / "site"


def python(site, code, *arguments):
    command = [sys.executable, "-c", NO_ROS + code, *arguments]
    environment = os.environ | {"PYTHONPATH": str(site)}
    return subprocess.check_output(command, cwd=site.parent, env=environment, text=True)


def test_all_but_the_node_imports_without_ros(wheel):
    assert {"pipeline", "replay", "tracker"} <= set(python(wheel, IMPORT_ALL).split())


def test_the_wheel_runs_on_a_photograph_and_a_bag(wheel):
    folder, sgg = wheel.parent, "from sgg_perception.cli import main; main()"
    cv2.imwrite(str(folder / "cat.jpg"), photos.chelsea()[..., ::-1])
    image = AnnotatedImage(folder / "cat.jpg", 451, 300, np.zeros((0, 4)), [], np.zeros(0, bool))
    write_annotations(folder / "cat.json", [image])
    python(wheel, sgg, "bag", "pack", "cat.json", "cat_bag")
    outputs = "--jsonl", "graphs.jsonl", "--bag", "graph_bag", "--report", "report.html"
    python(wheel, sgg, "run", "cat.jpg", "cat_bag", *outputs)
    graphs = map(json.loads, (folder / "graphs.jsonl").read_text().splitlines())
    assert [graph["nodes"][0]["label"] for graph in graphs] == ["cat", "cat"]
    assert b"nearest_class" in next((folder / "graph_bag").glob("*.mcap")).read_bytes()


def test_help_loads_nothing_heavy(wheel):
    code = "from sgg_perception.cli import main; main(['-h'], standalone_mode=False)"
    code += "; print(*sys.modules)"
    assert not {"torch", "numpy", "pydantic"} & set(python(wheel, code).split())


def test_doctor_names_a_fault_and_still_checks_the_rest(tmp_path):
    result = CliRunner().invoke(main, ["doctor", "--set", f"detector_weights={tmp_path}"])
    assert result.exit_code == 1
    assert f"fault weights    detector_weights: there is no {tmp_path}" in result.output
    assert sys.executable in result.output
    assert "cv_bridge" in result.output


def test_bench_times_each_stage():
    options = ["--json", "--frames", "3", "--set", "model=tests.stand_in.Scripted"]
    result = json.loads(CliRunner().invoke(main, ["bench", *options]).stdout)
    assert 0 < result["scene_ms"] < result["median_ms"] <= result["p99_ms"]
