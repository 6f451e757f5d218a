"""Taught examples take part in detection."""

import json

import numpy as np
import pytest
import torch
from skimage import data as photos
from torch._subclasses import FakeTensorMode

from sgg_perception import Config, Frame, Pipeline
from sgg_perception.boxes import iou, node_boxes
from sgg_perception.detection.example_search import PROBES, PROPOSALS, ExampleSearch
from sgg_perception.errors import InputError
from sgg_perception.models.heads.descriptors import WIDTH
from tests.models.test_default import Uploads
from tests.teaching.feature_model import BLUE, GREEN, RED, FeatureModel, picture

BOX = np.array([40, 40, 100, 100])


@pytest.fixture
def config(tmp_path):
    return Config(taught_file=str(tmp_path / "taught.json"))


@pytest.fixture
def pipeline(config):
    return Pipeline(config, model=FeatureModel())


def teach(pipeline, label, rgb, box=BOX, role="kind"):
    teacher = pipeline.teacher
    teacher.taught.save([teacher.example(label, role, Frame(rgb), np.array(box))])


def found(pipeline, rgb, label):
    return node_boxes(node for node in pipeline(rgb).nodes if node.label == label)


@pytest.mark.parametrize("colour", [GREEN, BLUE], ids=["lifted", "proposed"])
def test_what_the_model_would_drop_is_found_also_in_another_place(pipeline, colour):
    shown, moved = picture((colour, 40, 40)), picture((colour, 200, 130), (RED, 40, 40))
    assert not pipeline(shown).nodes
    teach(pipeline, "dock", shown)
    np.testing.assert_allclose(found(pipeline, shown, "dock"), [BOX], atol=1)
    np.testing.assert_allclose(found(pipeline, moved, "dock"), [[200, 130, 260, 190]], atol=6)
    assert [node.label for node in pipeline(picture((RED, 40, 40))).nodes] == ["unknown"]


def test_a_box_in_a_part_of_something_even_is_found_where_it_was_taught(pipeline):
    wall = np.full((240, 320, 3), BLUE, np.uint8)
    wall[:, 200:] = 0
    wall[40:100, 40:50] = 0
    teach(pipeline, "hatch", wall)
    assert iou(BOX[None], found(pipeline, wall, "hatch")).max() > 0.9


@pytest.mark.parametrize("colour", [RED, BLUE])
def test_a_click_gives_the_box_with_or_without_a_region(pipeline, colour):
    box = pipeline.teacher.box_at(Frame(picture((colour, 40, 40))), np.array([50, 90]))
    np.testing.assert_allclose(box, BOX, atol=1)


def test_a_box_in_a_panorama_is_taught_from_its_own_tile(pipeline):
    wide = np.hstack([picture(), picture(), picture((GREEN, 200, 40))])
    teach(pipeline, "dock", wide, [840, 40, 900, 100])
    np.testing.assert_allclose(found(pipeline, wide, "dock"), [[840, 40, 900, 100]], atol=1)


@pytest.mark.parametrize("box", [[100, 40, 40, 100], [400, 0, 500, 50], [0, 0, np.nan, 50]])
def test_an_empty_box_is_refused(pipeline, box):
    with pytest.raises(InputError, match="320x240"):
        teach(pipeline, "dock", picture(), box)


def test_a_node_is_taught_from_its_recent_pictures_and_can_be_refused(pipeline):
    def show(step):
        rgb = picture((RED, 40, 40))
        rgb[200:, : 20 + step] = 90  # or the camera would be taken for frozen
        return pipeline(Frame(rgb, step * 600_000_000, stream="camera")).nodes

    (node,) = show(2)
    pipeline.teach("camera", node.id, "charger")
    assert [(node.id, "charger")] == [(one.id, one.label) for one in show(3)]
    assert [one.picture.colour for one in pipeline.teacher.examples] == [RED]
    pipeline.teach("camera", node.id, "charger", "not")
    assert [one.label for one in show(4)] == ["unknown"]


def test_examples_outlive_their_model_and_are_learnt_anew_once(pipeline, config):
    teach(pipeline, "dock", picture((BLUE, 40, 40)))
    for expected_calls in (2, 0):
        other = FeatureModel()
        other.descriptor_space = "newer"
        again = Pipeline(config, model=other)
        assert other.calls == expected_calls
        assert len(found(again, picture((BLUE, 200, 130)), "dock")) == 1
    assert len(found(pipeline, picture((BLUE, 200, 130)), "dock")) == 1


def test_a_damaged_picture_costs_only_its_own_example(pipeline, config, caplog):
    teach(pipeline, "dock", picture((BLUE, 40, 40)))
    teach(pipeline, "plug", picture((GREEN, 40, 40)))
    path = pipeline.teacher.taught.file.path
    stored = json.loads(path.read_text())
    stored["examples"][0] |= {"vectors": {}}
    stored["examples"][0]["picture"]["jpeg"] = "AAAA"
    path.write_text(json.dumps(stored))
    assert len(found(pipeline, picture((GREEN, 40, 40)), "plug")) == 1
    assert "left out" in caplog.text


def test_the_search_has_fixed_shapes_and_never_waits_for_the_device():
    search = ExampleSearch(torch.device("cpu"))
    shapes = [(384, 24, 32), (32, 4), (32, 28, 28), (PROBES, WIDTH), (PROBES, 4), (PROBES, 28, 28)]
    with FakeTensorMode(allow_non_fake_inputs=True, shape_env=None):
        inputs = [torch.empty(1, *shape) for shape in shapes]
        with Uploads():
            (table,) = search.graphs(*inputs)
    assert table.shape == (1, 32 + PROPOSALS, WIDTH + 5)


def test_the_real_model_finds_a_taught_thing_when_the_picture_is_mirrored(real_model, config):
    pipeline, patch = Pipeline(config, model=real_model), np.array([133, 347, 209, 424])
    teach(pipeline, "mission patch", photos.astronaut(), patch)
    nodes = [n for n in pipeline(photos.astronaut()[:, ::-1]).nodes if n.source == "taught"]
    assert iou(node_boxes(nodes), np.array([[512 - 209, 347, 512 - 133, 424]])).max() > 0.5
    assert len(nodes) <= 2  # her name tag is a patch too


def test_a_label_takes_the_spelling_of_the_class_or_label_that_it_is(pipeline):
    teach(pipeline, "CUP", picture((RED, 40, 40)))
    teach(pipeline, "wall plug", picture((GREEN, 40, 40)), role="not")
    teach(pipeline, "Wall_Plug", picture((BLUE, 40, 40)), role="not")
    assert pipeline.teacher.taught.labels() == {"cup": 1, "wall plug": 2}
    assert pipeline.teacher.taught.current_names() == ["cup"]
