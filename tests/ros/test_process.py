"""Starting, stopping, the lifecycle and faults."""

import re
import signal
import sys
import time

import numpy as np
import pytest
from skimage import data as photographs

from sgg_perception.boxes import iou
from sgg_perception.errors import SggError
from sgg_perception.planning.query import find
from sgg_perception.ros.harness import Harness
from sgg_perception.ros.process import NodeProcess
from tests.ros.importable.stand_ins import BLOCK, LOSE_DEVICE, QUIT, flag
from tests.ros.support import (
    EVERYTHING,
    IMAGE,
    PATCHES,
    WARN,
    change_state,
    exit_status,
    image,
    labels,
    picture,
    set_parameter,
    wait_for_status,
)


def test_the_installed_node_understands_real_photographs(sgg_node):
    live = sgg_node()

    graph = live.show(image(41.25, photographs.coffee()))
    assert (graph.stamp_ns, graph.width, graph.height) == (41_250_000_000, 600, 400)
    assert overlap(graph, "cup", (170, 15, 410, 305)) > 0.7
    assert overlap(graph, "spoon", (322, 65, 425, 328)) > 0.6
    assert find(graph, "cup", "on", "dining table")
    assert find(graph, "cup", "left_of", "spoon") or find(graph, "spoon", "right_of", "cup")
    assert not find(graph, "cup", "right_of", "spoon")

    live.client.reset()
    graph = live.show(image(50, photographs.astronaut(), jpeg=True))
    assert overlap(graph, "person", (20, 15, 365, 512)) > 0.7
    assert "cup" not in labels(graph)


def overlap(graph, label, box):
    boxes = np.array([node.box for node in graph.nodes if node.label == label]).reshape(-1, 4)
    return iou(boxes, np.array([box], float)).max(initial=0)


def test_the_lifecycle(sgg_node):
    live = sgg_node(model=PATCHES, autostart=False)
    assert wait_for_status(live, "unconfigured", "node").level == WARN
    assert not change_state(live, "activate")

    assert set_parameter(live, "model", "stand_ins.Missing").successful
    assert not change_state(live, "configure")
    assert set_parameter(live, "model", PATCHES).successful
    assert change_state(live, "configure")

    for cycle in range(10):
        assert change_state(live, "activate")
        if cycle % 9 == 0:
            assert labels(first := live.show(picture())) == EVERYTHING
        assert change_state(live, "deactivate")
        live.wait_until(lambda: not live.node.count_subscribers(f"{live.namespace}/image"))
    with pytest.raises(SggError, match="no graph"):
        live.client.query(wait=0)

    assert not flag("freed").exists()
    assert change_state(live, "cleanup")
    assert flag("freed").exists()

    assert change_state(live, "configure") and change_state(live, "activate")
    assert live.show(picture()).epoch > first.epoch > 1e3 * (time.time() - 600)


@pytest.mark.parametrize(("order", "cause"), [(LOSE_DEVICE, "off the bus"), (QUIT, "gave up")])
def test_a_fault_past_mending_ends_the_process_with_its_cause(sgg_node, order, cause):
    live = sgg_node(model=PATCHES)
    live.send("image", IMAGE, image(1, picture(order=order)), lockstep=False)
    assert exit_status(live) == 1
    assert cause in live.process.log
    assert not live.graphs


def test_sigterm_ends_it_cleanly_while_the_model_loads():
    with NodeProcess({"model": "stand_ins.NeverLoads"}) as node, Harness(node) as live:
        live.wait_until(flag("loading").exists)
        wait_for_status(live, "loading its model", "node")
        node.popen.send_signal(signal.SIGTERM)
        assert exit_status(live) == 0
        assert "Traceback" not in node.log and "ERROR" not in node.log


def test_sigint_ends_it_cleanly_in_the_middle_of_a_frame(sgg_node):
    live = sgg_node(model=PATCHES)
    live.send("image", IMAGE, image(1, picture(order=BLOCK)))
    live.wait_until(flag("blocked").exists)
    live.process.popen.send_signal(signal.SIGINT)
    assert exit_status(live) == 0
    assert "Traceback" not in live.process.log


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"device": "cuda:99"}, "cuda:99"),
        ({"known_threshold": 1.5}, "known_threshold cannot be 1.5"),
        ({"cameras": ["front cam"]}, "each must be a ROS namespace"),
    ],
)
def test_a_setting_that_cannot_work_fails_at_start(settings, cause):
    with NodeProcess(settings) as node:
        assert node.popen.wait() == 1
        assert cause in node.log and "Traceback" not in node.log


def test_a_parameter_file_for_another_namespace_is_reported(sgg_node, tmp_path):
    (tmp_path / "params.yaml").write_text("sgg_node:\n  ros__parameters:\n    max_rate: 2.0\n")
    live = sgg_node("--params-file", str(tmp_path / "params.yaml"), autostart=False)
    live.wait_until(lambda: f"has no section for {live.namespace}/sgg_node" in live.process.log)


def test_an_import_failure_names_the_interpreter_and_the_remedy(tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError(\"No module named 'torch'\")")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    with NodeProcess({}) as node:
        assert node.popen.wait() == 1
        assert re.search(f"{re.escape(sys.executable)}.*'torch'.*install_libraries", node.log)
        assert "Traceback" not in node.log
