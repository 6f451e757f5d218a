"""The real model, on real photographs."""

import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from skimage import data as photos
from torch._subclasses import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode

from sgg_perception import Config, Frame, Pipeline
from sgg_perception.boxes import iou
from sgg_perception.detection.weighing import _weigh
from sgg_perception.errors import ModelError
from sgg_perception.models.backbone_weights import load_detr
from sgg_perception.models.bundle import Bundle
from sgg_perception.models.heads.head_files import load_heads
from sgg_perception.models.resize import input_shape

CUP = np.array([[172, 18, 410, 305]])  # in `coffee`, by eye


@pytest.fixture(scope="module")
def pipeline(real_model):
    return Pipeline(model=real_model)


@pytest.fixture(scope="module")
def exact():
    return Pipeline(Config(precision="fp32", device="cpu", runtime="torch"))


@pytest.fixture(scope="module")
def network():
    return Bundle(Config()).network()


def best(graph, label):
    return max((node for node in graph.nodes if node.label == label), key=lambda node: node.score)


@pytest.mark.parametrize("scale", [(1, 1), (0.5, 0.5), (5, 5), (1, 1.2)])
def test_boxes_are_in_source_pixels(pipeline, scale):
    graph = pipeline(cv2.resize(photos.coffee(), None, fx=scale[0], fy=scale[1]))
    assert iou(np.array([best(graph, "cup").box]), CUP * (scale * 2)) > 0.8


def test_a_lone_cat_is_one_sure_node(pipeline):
    (cat,) = pipeline(photos.chelsea()).nodes
    assert (cat.label, cat.unknown) == ("cat", False)
    assert cat.score > 0.8


def empty_scenes():
    rng = np.random.default_rng(5)
    shading = np.linspace(170, 210, 640)[None, :, None] + rng.normal(0, 2, (480, 640, 3))
    yield "black", np.zeros((480, 640, 3))
    yield "white", np.full((480, 640, 3), 255)
    yield "noise", rng.integers(256, size=(480, 640, 3))
    yield "dark noise", rng.integers(12, size=(480, 640, 3))
    yield "wall", shading
    for name in ("brick", "gravel"):
        yield name, np.dstack([getattr(photos, name)()] * 3)
    yield "one pixel", np.full((1, 1, 3), 90)
    yield "one row", np.full((1, 900, 3), 90)


@pytest.mark.parametrize("image", [pytest.param(rgb, id=name) for name, rgb in empty_scenes()])
def test_nothing_gives_an_empty_graph(pipeline, image):
    assert pipeline(image.astype(np.uint8)).nodes == ()


def test_a_lone_unfamiliar_object_on_a_bare_floor_is_published(pipeline):
    rng = np.random.default_rng(0)
    floor = (np.array([150, 140, 125]) + rng.normal(0, 3, (480, 640, 3))).astype(np.uint8)
    floor[270:330, 300:390] = photos.immunohistochemistry()[100:160, 100:190] // 2
    (node,) = pipeline(floor).nodes
    assert node.unknown
    assert iou(np.array([node.box]), np.array([[300, 270, 390, 330]])) > 0.7


def test_a_batch_gives_each_frame_its_own_result(exact, monkeypatch):
    monkeypatch.setattr(exact.model, "batch_size", 8)
    pictures = photos.coffee(), photos.astronaut(), cv2.resize(photos.chelsea(), (900, 600))
    frames = list(map(Frame, pictures))
    for together, frame in zip(exact.batch(frames), frames, strict=True):
        alone = exact(frame)
        assert [node.label for node in together.nodes] == [node.label for node in alone.nodes]
        np.testing.assert_allclose(together.nodes[0].box, alone.nodes[0].box, atol=0.5)


@pytest.mark.filterwarnings("ignore:The given NumPy array is not writable")
def test_views_and_read_only_arrays_are_taken(pipeline):
    flipped = photos.coffee()[..., ::-1].copy()
    frozen = photos.coffee()
    frozen.flags.writeable = False
    assert pipeline(flipped[..., ::-1]) == pipeline(frozen)


class Uploads(TorchDispatchMode):
    """Fails on a tensor made from host data, which a CUDA graph cannot capture."""

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        assert function is not torch.ops.aten.lift_fresh.default
        return function(*args, **kwargs or {})


@pytest.mark.parametrize("method", ["none", "threshold", "energy", "initial", "simple", "full"])
def test_nothing_waits_for_the_device(network, method):
    """Fake tensors hold no values, so reading one, or a shape that depends on one, raises."""
    with FakeTensorMode(allow_non_fake_inputs=True, shape_env=None), torch.no_grad():
        images, sizes = torch.empty(2, 3, 480, 640, dtype=torch.uint8), torch.empty(2, 2)
        with Uploads():
            regions = network(images, sizes)
            (tables,) = _weigh(Config(method=method), True, *regions[:-1])
    assert tables.shape[:2] == (2, Config().max_regions)


def test_input_shapes_are_few_and_never_shrink_the_long_side():
    shapes = {input_shape(h, w, 640) for h in range(1, 3000, 37) for w in range(1, 3000, 41)}
    assert len(shapes) <= 39
    assert {max(shape) for shape in shapes} == {640}
    assert input_shape(480, 640, 640) == (480, 640)


def test_without_weights_or_network_the_error_says_how_to_get_them(tmp_path):
    offline = os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    code = "from sgg_perception.models.hub import DETR; DETR.find()"
    done = subprocess.run([sys.executable, "-c", code], env=offline, capture_output=True, text=True)
    assert "hf download facebook/detr-resnet-50" in done.stderr
    assert "detector_weights" in done.stderr


def test_wrong_weights_are_named(tmp_path):
    with pytest.raises(ModelError, match="there is no"):
        load_detr(str(tmp_path))
    file = tmp_path / "model.safetensors"
    file.write_bytes(b"cut short")
    with pytest.raises(ModelError, match="cannot read"):
        load_detr(str(tmp_path))
    save_file({"weight": torch.zeros(1)}, file, {"kind": "proposals", "version": "3"})
    with pytest.raises(ModelError, match="does not hold the weights"):
        load_detr(str(tmp_path))
    with pytest.raises(ModelError, match="format version 3"):
        load_heads(file)
