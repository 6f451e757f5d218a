"""Saved graphs state their model's classes, so that no class can be dropped for a better score."""

from dataclasses import replace

import numpy as np
import pytest

from sgg_perception.errors import InputError
from sgg_perception.evaluation.results import evaluate
from sgg_perception.fixtures import DEFAULT_CLASSES
from sgg_perception.io.bags import Bag, BagWriter
from sgg_perception.io.inputs import read_graphs
from sgg_perception.io.recorded_classes import classes_to_message, read_classes
from sgg_perception.teaching.taught_objects import TaughtObjects
from tests.evaluation.scenes import graph, image, truth
from tests.io.recordings import colour_stream, write_mcap
from tests.offline.stand_in import sgg


@pytest.mark.parametrize("source", ["model", "taught"])
def test_dropping_the_last_class_outside_coco_lowers_known_ap(source):
    found = graph("a.jpg", ["cup", ("wrench", 1.15, 1.0)])
    cup, wrench = found.nodes
    found = replace(found, classes=(*DEFAULT_CLASSES, "wrench"))
    annotations = truth(image("a.jpg", ["cup", "wrench", "cube"]))
    before, after = (
        evaluate([replace(found, nodes=nodes)], annotations)["metrics"]["known AP"]
        for nodes in ((cup, replace(wrench, source=source)), (cup,))
    )
    assert (before, after) == pytest.approx((0.7, 0.5))


@pytest.mark.parametrize("option", ["--jsonl", "--bag"])
def test_a_run_saves_the_classes_of_its_model_and_the_taught_ones(tmp_path, option):
    taught = TaughtObjects(str(tmp_path / "taught.json"), "tests.offline.stand_in.Patches")
    taught.add([("dock", np.array([1.0, 0.0]))])
    write_mcap(bag := tmp_path / "three.mcap", colour_stream(range(3)))
    sgg("run", bag, option, tmp_path / "out", "--set", f"taught_file={taught.file.path}")
    saved = [one.classes for one in read_graphs(tmp_path / "out")]
    assert saved == [("cup", "dining table", "dock")] * 3


def test_classes_of_a_newer_format_are_refused(tmp_path):
    with BagWriter(tmp_path / "bag") as writer:
        writer.write("/graph/classes", replace(classes_to_message(()), data='{"version": 2}'), 1)
    with Bag(tmp_path / "bag") as bag, pytest.raises(InputError, match="version"):
        read_classes(bag, "/graph")
