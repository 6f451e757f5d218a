"""The training commands, for a few steps on one drawn picture."""

import shutil

import cv2
import numpy as np
import pytest
import torch
from click.testing import CliRunner
from skimage import data as photos

from sgg_perception import Config, Frame, Pipeline
from sgg_perception.cli import main
from sgg_perception.io.annotations import AnnotatedImage, write_annotations
from sgg_perception.models.bundle import Bundle
from sgg_perception.models.heads.head_files import load_heads, shipped_heads
from sgg_perception.models.relations.predictor import SHIPPED_RELATIONS, RelationWeights

CUP_AND_SPOON = np.float32([[172, 18, 410, 305], [325, 65, 425, 328]])
FAST = "--set", "quality=fast"


@pytest.fixture
def annotations(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), photos.coffee()[..., ::-1])
    truth = CUP_AND_SPOON, ["cup", "spoon"], np.zeros(2, bool), [(1, "behind", 0)]
    write_annotations(tmp_path / "a.json", [AnnotatedImage(tmp_path / "a.png", 600, 400, *truth)])
    return tmp_path / "a.json"


def train(*arguments):
    return CliRunner().invoke(main, ["train", *map(str, arguments)])


def test_a_seed_gives_the_same_weights_twice_and_a_cache_is_used_again(annotations, tmp_path):
    heads, cache = [], tmp_path / "cache"
    for name in ("first", "second"):
        options = "--steps", 1, "--views", 2, "--cache", cache, "--out", tmp_path / name
        teacher = "--teacher", shipped_heads("best"), "--start", shipped_heads("fast")
        result = train("proposals", "--data", annotations, 1, *options, *teacher, *FAST)
        assert result.exit_code == 0, result.output
        heads.append(load_heads(tmp_path / name))
        (tmp_path / "a.png").unlink(missing_ok=True)
    torch.testing.assert_close(heads[0].state_dict(), heads[1].state_dict(), atol=0, rtol=0)
    assert not any("dinov2" in name for name in heads[0].layout.reads)


@pytest.mark.parametrize(
    ("option", "message"), [("--start", "for another quality"), ("--label", "with --data as well")]
)
def test_a_file_that_does_not_belong_is_refused(annotations, tmp_path, option, message):
    options = option, shipped_heads("best"), "--out", tmp_path / "heads"
    assert message in train("proposals", "--data", annotations, 1, *options, *FAST).output


def test_views_that_the_disk_cannot_hold_are_refused_at_once(annotations, tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=10**9)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    result = train("proposals", "--data", annotations, 1, "--out", tmp_path / "heads")
    assert "GB" in result.output
    assert "lower --views" in result.output


def test_the_pair_head_learns_a_relation_and_serves_only_its_relation_model(annotations, tmp_path):
    out = tmp_path / "heads.safetensors"
    result = train("pairs", annotations, "--epochs", 60, "--out", out, *FAST)
    assert result.exit_code == 0, result.output

    config = Config(proposal_weights=str(out), runtime="torch", precision="fp32")
    graph = Pipeline(config)(Frame(photos.coffee()))
    labels = {node.id: node.label for node in graph.nodes}
    said = {(labels[e.subject], e.predicate, labels[e.object]) for e in graph.edges}
    assert ("spoon", "behind", "cup") in said

    other = RelationWeights.load(SHIPPED_RELATIONS)
    other.counts.add_(1)
    other.save(tmp_path / "other.safetensors")
    changed = config.updated({"relation_model": str(tmp_path / "other.safetensors")})
    assert Bundle(changed).network().heads.pairs is None
