import pytest
import torch
from safetensors.torch import save_file

from sgg_perception.errors import ModelError
from sgg_perception.models.relations.predictor import (
    SHIPPED_RELATIONS,
    RelationWeights,
    load_relation_model,
)

CLASSES = ["person", "cup", "dining table", "chair", "horse", "Coffee-Mugs and cups", "zorblax"]
SIZE = torch.tensor([640.0, 480.0])
TABLE, ON_TABLE = (60, 220, 600, 470), (300, 200, 350, 270)


@pytest.fixture(scope="module")
def model():
    return load_relation_model("", CLASSES)


def relate(model, *things):
    """Each thing is a label, which may be "unknown", and a box."""
    probs = torch.tensor([[float(name == label) for name in CLASSES] for label, _ in things])
    boxes = torch.tensor([box for _, box in things], dtype=torch.float32)
    return model(boxes[None], SIZE, probs[None], torch.ones(1, len(things)))[0]


def random_regions(batch, count):
    generator = torch.Generator().manual_seed(count)
    corners = torch.rand(batch, count, 4, generator=generator) * 240
    corners[..., 2:] += corners[..., :2]
    probs = torch.rand(batch, count, len(CLASSES), generator=generator) / len(CLASSES)
    return corners, SIZE, probs, torch.rand(batch, count, generator=generator)


@pytest.mark.parametrize(
    ("subject", "predicate", "target"),
    [
        (("cup", ON_TABLE), "on", ("dining table", TABLE)),
        (("unknown", ON_TABLE), "on", ("dining table", TABLE)),
        (("dining table", TABLE), "under", ("cup", ON_TABLE)),
        (("unknown", (300, 250, 340, 295)), "on", ("unknown", (270, 275, 380, 370))),
        (("cup", (200, 300, 250, 370)), "next_to", ("unknown", (265, 295, 325, 370))),
        (("unknown", (310, 330, 370, 410)), "in_front_of", ("cup", (300, 260, 345, 325))),
        (("person", (250, 40, 370, 300)), "riding", ("horse", (150, 140, 480, 450))),
        (("person", (200, 40, 420, 470)), "holding", ("cup", (300, 210, 340, 260))),
    ],
)
def test_plain_scenes_get_the_plain_answer(model, subject, predicate, target):
    score, best = relate(model, subject, target)[0, 1].max(0)
    assert model.predicates[best] == predicate
    assert score > 0.4


def test_things_across_the_room_are_unrelated(model):
    probs = relate(model, ("cup", (10, 20, 30, 45)), ("chair", (500, 300, 620, 470)))
    assert probs.sum(-1).max() < 0.2


def test_classes_are_matched_by_their_last_words_or_else_are_unknown(model):
    def on_table(label):
        return relate(model, (label, ON_TABLE), ("dining table", TABLE))

    assert torch.equal(on_table("Coffee-Mugs and cups"), on_table("cup"))
    assert torch.allclose(on_table("zorblax"), on_table("unknown"), atol=1e-6)
    assert not torch.allclose(on_table("cup"), on_table("unknown"), atol=1e-3)


@pytest.mark.parametrize("count", [0, 1, 2, 32])
def test_output_is_a_probability_for_any_regions(model, count):
    boxes, size, probs, objectness = random_regions(2, count)
    boxes[:, :1], probs[:, :1], objectness[:, :1] = 0, 0, 0  # A padded region.
    result = model(boxes, size, probs, objectness)
    assert result.shape == (2, count, count, len(model.predicates))
    assert (result >= 0).all()
    assert (result.sum(-1) <= 1 + 1e-5).all()
    assert not result.diagonal(dim1=1, dim2=2).any()


def test_order_batch_and_image_scale_do_not_matter(model):
    boxes, size, probs, objectness = random_regions(2, 9)
    whole = model(boxes, size, probs, objectness)[1]
    backwards = model(3 * boxes[1:].flip(1), 3 * size, probs[1:].flip(1), objectness[1:].flip(1))
    assert torch.allclose(backwards[0].flip(0, 1), whole, atol=1e-4)


def test_background_regions_leave_the_others_alone(model):
    boxes, size, probs, objectness = random_regions(1, 20)
    probs[:, 5:], objectness[:, 5:] = 0, 0
    alone = model(boxes[:, :5], size, probs[:, :5], objectness[:, :5])
    together = model(boxes, size, probs, objectness)
    assert torch.allclose(together[:, :5, :5], alone, atol=1e-4)


def test_nothing_depends_on_values_so_a_cuda_graph_can_hold_it():
    model = load_relation_model("", CLASSES).to("meta")
    inputs = (tensor.to("meta") for tensor in random_regions(1, 32))
    assert model(*inputs).shape == (1, 32, 32, len(model.predicates))


def test_a_saved_copy_gives_the_same(model, tmp_path):
    RelationWeights.load(SHIPPED_RELATIONS).save(tmp_path / "copy.safetensors")
    copy = load_relation_model(str(tmp_path / "copy.safetensors"), CLASSES)
    assert torch.equal(copy(*random_regions(1, 6)), model(*random_regions(1, 6)))


@pytest.mark.parametrize(
    ("metadata", "message"),
    [({}, "sgg train relations"), ({"kind": "relations", "version": "2"}, "version 2")],
)
def test_other_files_are_refused_by_name(tmp_path, metadata, message):
    save_file({"x": torch.zeros(1)}, tmp_path / "other.safetensors", metadata)
    with pytest.raises(ModelError, match=rf"other\.safetensors.*{message}"):
        load_relation_model(str(tmp_path / "other.safetensors"), CLASSES)
