"""`sgg train classes` from end to end, with the real backbones and far too few steps."""

import cv2
import pytest
import torch
from click.testing import CliRunner
from skimage import data as photos
from torch._subclasses import FakeTensorMode

from sgg_perception import Config, Pipeline
from sgg_perception.boxes import iou, node_boxes
from sgg_perception.cli import main
from sgg_perception.errors import ModelError
from sgg_perception.fixtures import DEFAULT_CLASSES
from sgg_perception.models.bundle import Bundle
from sgg_perception.models.heads.user_classes import UserClasses
from tests.models.test_default import CUP, Uploads

PLAIN = {"runtime": "torch", "precision": "fp32", "device": "cpu"}


def train(folder, *options):
    settings = [word for item in PLAIN.items() for word in ("--set", "=".join(item))]
    words = ["train", "classes", folder, "--out", folder / "out.safetensors", *options]
    return CliRunner().invoke(main, [*map(str, words), *settings])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    (folder / "classes.txt").write_text("espresso\nSpoon\n")
    for split in ("train", "valid"):
        (folder / split).mkdir()
        cv2.imwrite(str(folder / split / "a.png"), photos.coffee()[..., ::-1])
        (folder / split / "a.txt").write_text("0 0.485 0.404 0.397 0.718\n1 .62 .49 .17 .65")
    return train(folder, "--steps", 1), folder / "out.safetensors"


def test_the_file_adds_its_class_and_keeps_the_others(trained):
    result, file = trained
    assert result.exit_code == 0, result.output
    assert result.output.splitlines()[1].split()[:3] == ["espresso", "1", "1"]
    pipeline = Pipeline(Config(classes_file=str(file), **PLAIN))
    assert pipeline.model.classes == (*DEFAULT_CLASSES, "espresso")
    nodes = pipeline.candidates(photos.coffee()).nodes
    for label in ("espresso", "cup"):
        assert iou(CUP, node_boxes(node for node in nodes if node.label == label)).max() > 0.5


def test_its_heads_never_wait_for_the_device(trained):
    network = Bundle(Config(classes_file=str(trained[1]))).network()
    with FakeTensorMode(allow_non_fake_inputs=True, shape_env=None), torch.no_grad():
        images, sizes = torch.empty(2, 3, 128, 256, dtype=torch.uint8), torch.empty(2, 2)
        with Uploads():
            assert network(images, sizes).class_probs.shape[-1] == len(DEFAULT_CLASSES) + 1


def test_it_is_tied_to_the_backbones_and_not_to_the_shipped_heads(trained, tmp_path):
    bundle = Bundle(Config(classes_file=str(trained[1]), quality="fast"))
    assert "espresso" in bundle.classes and not bundle.tuning_problem
    other = UserClasses.load(trained[1])
    other.about = other.about._replace(backbones={"detr": "0", "dinov2": "0"})
    other.save(tmp_path / "other.safetensors")
    with pytest.raises(ModelError, match="other backbone weights"):
        Bundle(Config(classes_file=str(tmp_path / "other.safetensors")))


@pytest.mark.parametrize(
    ("names", "labels", "cause"),
    [("plug", "", "and 0 have boxes"), ("unknown", "0 .5 .5 .2 .2", "is reserved")],
)
def test_unusable_labels_are_refused_before_any_work(names, labels, cause, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), photos.coffee())
    (tmp_path / "classes.txt").write_text(names)
    (tmp_path / "a.txt").write_text(labels)
    assert cause in train(tmp_path).output
