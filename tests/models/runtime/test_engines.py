"""The real network in each runtime, against torch in float32."""

from importlib.util import find_spec

import numpy as np
import pytest
from skimage import data as photos

from sgg_perception import Config, Pipeline
from sgg_perception.boxes import iou, node_boxes

PICTURES = photos.coffee(), photos.astronaut()[:, 100:400]  # neither has the checked shape


@pytest.fixture(scope="module")
def plain():
    pipeline = Pipeline(Config(device="cpu", runtime="torch", precision="fp32"))
    return [pipeline(picture).nodes for picture in PICTURES]


@pytest.mark.parametrize(
    ("runtime", "precision", "least_iou", "score_error"),
    [
        ("auto", "auto", 0.85, 0.25),
        ("torch", "auto", 0.85, 0.12),
        ("onnx", "auto", 0.85, 0.25),
        ("onnx", "fp32", 0.995, 0.005),
    ],
)
def test_each_runtime_gives_the_plain_paths_objects(
    plain, runtime, precision, least_iou, score_error
):
    if runtime == "onnx" and not find_spec("onnxruntime"):
        pytest.skip("ONNX Runtime is not installed")
    pipeline = Pipeline(Config(runtime=runtime, precision=precision))
    assert pipeline.paths()["fallbacks"] == "none"
    for picture, expected in zip(PICTURES, plain, strict=True):
        sure, found = [node for node in expected if node.score > 0.7], pipeline(picture).nodes
        assert sure
        for node, overlaps in zip(sure, iou(node_boxes(sure), node_boxes(found)), strict=True):
            twin = found[np.argmax(overlaps)]
            assert (twin.label, overlaps.max() > least_iou) == (node.label, True)
            assert twin.score == pytest.approx(node.score, abs=score_error)
            assert twin.appearance @ node.appearance > 0.95
