import cv2
import numpy as np
import pytest
import torch
from click.testing import CliRunner

from sgg_perception.boxes import area
from sgg_perception.cli import main
from sgg_perception.io.annotations import AnnotatedImage, write_annotations
from sgg_perception.models.heads.proposals import Layout, ProposalHead
from sgg_perception.models.weights import SHIPPED, load_head, load_trained
from sgg_perception.training.heads import views
from sgg_perception.training.heads.fit_proposals import _folded, _NormedConv
from sgg_perception.training.heads.proposal_loss import proposal_loss

BOX = np.float32([[200, 150, 330, 260]])


def red_patch():
    rgb = np.full((480, 640, 3), 90, np.uint8)
    rgb[150:260, 200:330] = 255, 0, 0
    return rgb


@pytest.fixture
def annotations(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), red_patch())
    image = AnnotatedImage(tmp_path / "a.png", 640, 480, BOX, ["patch"], np.zeros(1, bool))
    write_annotations(tmp_path / "train.json", [image])
    return str(tmp_path / "train.json")


def test_boxes_follow_their_pixels_through_crops_flips_and_mosaics(monkeypatch):
    monkeypatch.setattr(views, "_through_camera", lambda rng, rgb: rgb)
    monkeypatch.setattr(views, "paste_heap", lambda rng, rgb, boxes, make: boxes)
    source = views.Views([views.Photo(red_patch(), BOX, BOX[:0], 1.0)], np.random.default_rng(0))
    boxes = [(view.rgb, box) for view in (source.draw() for _ in range(40)) for box in view.boxes]
    assert len(boxes) > 20
    for rgb, box in boxes:
        x0, y0, x1, y1 = box.round().astype(int)
        assert (rgb[y0:y1, x0:x1, 0] > 150).sum() > 0.85 * area(box)


def test_the_loss_prefers_sure_right_boxes_and_doubted_wrong_ones():
    truth, weight = torch.tensor([[16.0, 16, 48, 48]]), torch.ones(8, 8)
    right, wrong = truth.expand(8, 8, 4), torch.tensor([50.0, 50, 60, 60]).expand(8, 8, 4)
    sure = torch.full((8, 8), 5.0)
    losses = [
        proposal_loss(logits, boxes, truth, weight)
        for logits, boxes in ((sure, right), (-sure, wrong), (sure, wrong))
    ]
    assert losses[0] < 0.01
    assert losses == sorted(losses)


def test_folding_batch_norm_keeps_the_output():
    torch.manual_seed(0)
    maps = (torch.randn(2, 512, 8, 8), torch.randn(2, 1024, 4, 4), torch.randn(2, 256, 2, 2))
    normed, plain = ProposalHead(Layout(), _NormedConv), ProposalHead(Layout())
    normed.pyramid(maps)
    plain.load_state_dict(_folded(normed.eval()))
    torch.testing.assert_close(
        plain(plain.pyramid(maps))[0], normed(normed.pyramid(maps))[0], atol=5e-3, rtol=0
    )


def test_a_seed_gives_the_same_weights_twice(annotations, tmp_path):
    heads = []
    for name in ("first", "second"):
        out = str(tmp_path / f"{name}.safetensors")
        options = ["--data", annotations, "1", "--steps", "3", "--out", out]
        assert CliRunner().invoke(main, ["train", "proposals", *options]).exit_code == 0
        heads.append(load_head(out).state_dict())
    torch.testing.assert_close(*heads, atol=0, rtol=0)


def test_measured_statistics_have_the_shipped_form(annotations, tmp_path):
    out = tmp_path / "statistics.safetensors"
    CliRunner().invoke(main, ["train", "statistics", annotations, "--out", str(out)])
    measured, shipped = (load_trained(file, "statistics") for file in (out, SHIPPED / out.name))
    assert {k: v.shape for k, v in measured.items()} == {k: v.shape for k, v in shipped.items()}
