import pytest
import torch

from sgg_perception.coco import CLASSES
from sgg_perception.fixtures import FIXTURES
from sgg_perception.models.heads.groups import GARMENT, GROUP_OF_NAME, NAMES, OTHER
from sgg_perception.models.heads.naming import reconsider
from sgg_perception.models.heads.region_selection import Selection
from sgg_perception.models.heads.second_stage import SecondLook

BOX, PIECE = (0.1, 0.1, 0.9, 0.6), (0.1, 0.1, 0.4, 0.6)


def region(box=BOX, detr=("cup", 0.0), looks=OTHER, found_as=OTHER, scores=(0.7, 0.7), moved=0.0):
    probs, name_logits = torch.zeros(len(CLASSES)), torch.zeros(len(NAMES))
    probs[CLASSES.index(detr[0])], name_logits[NAMES.index(looks)] = detr[1], 10
    box, (first, second) = torch.tensor(box), torch.tensor(scores)
    group = torch.tensor(GROUP_OF_NAME[NAMES.index(found_as)])
    return box, probs, probs, first, group, box + moved, second.logit(), name_logits, box


def named(*regions, examples=100, offset=0):
    """Each region that stays: its likeliest class, that probability, its objectness and its box."""
    fields = [torch.stack(field)[None] for field in zip(*regions, strict=True)]
    counts = torch.full((len(NAMES),), examples)
    stages = Selection(*fields[:5]), SecondLook(*fields[5:])
    chosen, _ = reconsider(*stages, counts, len(regions), offset)
    probs, columns = chosen.class_probs[0].max(1)
    names = [(*CLASSES, *FIXTURES)[column] for column in columns]
    rows = zip(names, probs.tolist(), chosen.objectness[0].tolist(), chosen.boxes[0], strict=True)
    return [row for row in rows if row[2]]


def test_a_class_is_doubted_only_if_the_region_does_not_look_like_it():
    ((_, alike, *_),) = named(region(detr=("refrigerator", 0.9), looks="refrigerator"))
    ((_, unlike, *_),) = named(region(detr=("refrigerator", 0.9), looks="door"))
    assert alike >= 0.9
    assert unlike < 0.3


def unsure(detr):
    """A region that looks like something outside COCO, and a little like DETR's class."""
    fields = region(detr=detr)
    fields[7][NAMES.index(detr[0])] = 7
    return fields


def test_a_class_that_was_hardly_trained_is_left_to_detr():
    assert named(unsure(("toaster", 0.9)), examples=3)[0][1] > 0.9
    assert named(unsure(("toaster", 0.9)), examples=300)[0][1] < 0.3
    assert named(region(looks="toaster"), examples=3)[0][1] == 0


def test_a_class_that_detr_is_certain_of_outlasts_some_doubt():
    assert named(unsure(("cup", 0.999)), examples=300)[0][1] > 0.9


def test_a_class_that_both_stages_see_is_surer():
    assert named(region(detr=("cup", 0.5), looks="cup"), examples=50)[0][1] > 0.55


def test_an_object_that_detr_missed_gets_its_class_and_junk_does_not():
    ((name, prob, *_),) = named(region(looks="chair"))
    assert name == "chair"
    assert prob > 0.8
    assert named(region(looks="chair", scores=(0.05, 0.05)))[0][1] < 0.2


def test_a_piece_of_a_known_object_does_not_get_its_class_again():
    _, piece = named(region(BOX, ("cup", 0.95), "cup"), region(PIECE, looks="cup"))
    assert piece[1] < 0.1


def test_both_stages_have_a_say_in_objectness():
    assert 0.2 < named(region(scores=(0.9, 0.1)))[0][2] < 0.8
    assert named(region(), offset=0.3)[0][2] > named(region())[0][2] + 0.05


def test_a_box_that_detr_is_sure_of_is_moved_only_part_of_the_way():
    moved = named(region(detr=("cup", 0.95), looks="cup", moved=0.05))[0][3][0] - BOX[0]
    assert 0.01 < moved < 0.03
    assert named(region(moved=0.05))[0][3][0] == pytest.approx(BOX[0] + 0.05)


def test_boxes_that_were_moved_onto_one_object_become_one():
    aside = tuple(edge - 0.1 for edge in PIECE)
    assert len(named(region(PIECE), region(aside, moved=0.1))) == 1


@pytest.mark.parametrize(("name", "count"), [("couch", 1), ("person", 2)])
def test_a_piece_of_furniture_is_no_second_one(name, count):
    pair = region(BOX, (name, 0.95), name), region(PIECE, (name, 0.9), name)
    assert len(named(*pair)) == count


def test_fixtures_lie_within_each_other():
    found = named(*(region(looks=name, found_as=name) for name in ("cabinet", "cabinet door")))
    assert {name for name, prob, *_ in found if prob > 0.6} == {"cabinet", "cabinet door"}


def test_a_television_is_no_cabinet_door():
    assert named(region(looks="tv", found_as="cabinet door"))[0][1] < 0.1


def test_a_garment_is_not_taken_for_its_wearer():
    assert named(region(looks="person", found_as=GARMENT))[0][1] == 0
