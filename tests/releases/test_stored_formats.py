"""Each stored format, opened from files that release 0.1 wrote."""

import json
import lzma
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from skimage import data as photos

from sgg_perception import Config, Pipeline
from sgg_perception.boxes import iou, node_boxes
from sgg_perception.config.files import load_config
from sgg_perception.io.annotations import read_annotations
from sgg_perception.io.graph_json import graph_to_json
from sgg_perception.io.inputs import read_graphs
from sgg_perception.models.relations.predictor import load_relation_model
from sgg_perception.teaching.taught_objects import TaughtObjects

OURS = Path(__file__).parent / "0.1"


@pytest.fixture(params=["ours", "beside the data"])
def folder(request):
    if request.param == "ours":
        return OURS
    samples = request.getfixturevalue("data").parent / "released" / "0.1"
    if not samples.is_dir():
        pytest.skip("there are no samples of release 0.1 beside the data sets")
    return samples


def assert_holds(new, old):
    """All that was stored is there, unchanged. Fields may have been added."""
    if isinstance(old, dict):
        for name in old:
            assert_holds(new[name], old[name])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == old


def test_graph_json(folder):
    stored = [json.loads(line) for line in (folder / "graphs.jsonl").read_text().splitlines()]
    graphs = list(read_graphs(folder / "graphs.jsonl"))
    assert any(graph.edges and graph.events for graph in graphs)
    assert_holds([json.loads(graph_to_json(graph)) for graph in graphs], stored)


def test_output_bags(folder):
    pairs = zip(
        read_graphs(folder / "graphs_bag"), read_graphs(folder / "graphs.jsonl"), strict=True
    )
    for bagged, written in pairs:
        assert (bagged.stamp_ns, bagged.events) == (written.stamp_ns, written.events)
        assert [edge[:3] for edge in bagged.edges] == [edge[:3] for edge in written.edges]
        for first, second in zip(bagged.nodes, written.nodes, strict=True):
            for name in ("id", "label", "source", "visible", "score", "box", "position"):
                assert getattr(first, name) == pytest.approx(getattr(second, name))


def test_annotations():
    first, second = read_annotations(OURS / "annotated" / "annotations.json").images
    assert second.path.is_file() and second.stamp_ns - first.stamp_ns == 200_000_000
    assert list(second.labels) == ["dining table", "cup", "unknown", "surface"]
    assert second.boxes[1].tolist() == [22, 40, 46, 70]
    assert len(second.relations) == 5 and (1, "on", 0) in second.relations


def test_parameter_files(folder):
    stored = yaml.safe_load((folder / "tuned.yaml").read_text())["/**"]["ros__parameters"]
    del stored["parameters_version"]
    assert_holds(load_config(folder / "tuned.yaml").model_dump(mode="json"), stored)


def test_taught_files_keep_every_example_when_more_is_taught(folder, tmp_path):
    path = shutil.copyfile(folder / "taught.json", tmp_path / "taught.json")
    stored = json.loads(path.read_text())["examples"]
    TaughtObjects(str(path), "another model").add([("spoon", np.ones(4))])
    assert_holds(json.loads(path.read_text())["examples"][:-1], stored)


def test_a_taught_object_is_still_recognised_by_the_default_model(real_model):
    pipeline = Pipeline(Config(taught_file=str(OURS / "taught.json")), model=real_model)
    taught = [node for node in pipeline(photos.coffee()[:, ::-1]).nodes if node.source == "taught"]
    assert [node.label for node in taught] == ["espresso cup"]
    assert iou(node_boxes(taught), np.array([[188, 20, 429, 284]])) > 0.7


def test_trained_weights(tmp_path):
    for kind in ("proposals", "relations"):
        packed = (OURS / f"{kind}.safetensors.xz").read_bytes()
        (tmp_path / kind).write_bytes(lzma.decompress(packed))
    files = {"proposal_weights": tmp_path / "proposals", "relation_model": tmp_path / "relations"}
    pipeline = Pipeline(Config(**{name: str(path) for name, path in files.items()}))
    assert pipeline.model.predicates == ("bears", "tops")
    cups = torch.tensor([[[200.0, 90, 250, 140], [200, 160, 250, 210]]])
    relate = load_relation_model(str(files["relation_model"]), ["cup"])
    (probs,) = relate(cups, torch.tensor([640.0, 480]), torch.ones(1, 2, 1), torch.ones(1, 2))
    assert min(probs[0, 1, 1], probs[1, 0, 0]) > 0.9

    # With these files, release 0.1 found the motorcycle, and an unknown object on the shelves.
    nodes = pipeline.candidates(photos.stereo_motorcycle()[0]).nodes
    then = np.array([[93, 1, 690, 453], [562, 120, 583, 143]], np.float32)
    overlaps = iou(then, node_boxes(nodes))
    assert overlaps.max(1).min() > 0.6
    assert nodes[overlaps[0].argmax()].label == "motorcycle"
