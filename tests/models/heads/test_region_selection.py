import pytest
import torch

from sgg_perception.models.backbones.detr import QUERIES, Queries
from sgg_perception.models.heads.groups import GROUPS
from sgg_perception.models.heads.region_selection import best_proposals, first_stage

BOX = torch.tensor([64.0, 64, 128, 128])


def dense():
    return torch.full((1, len(GROUPS), 32, 32), -9.0), torch.zeros(1, len(GROUPS), 32, 32, 4)


def found(logits, boxes, *queries):
    """Each query is a box in pixels, and its probability of class 0."""
    own = Queries(*(torch.zeros(1, QUERIES, width) for width in (4, 80, 80, 1)))
    for index, (box, prob) in enumerate(queries):
        own.boxes[0, index], own.class_probs[0, index, 0] = box / 256, prob
    chosen = first_stage(logits, boxes, own, torch.full((1, QUERIES), -9.0), 4, 4)
    rows = (chosen.objectness[0] > 0.5) | (chosen.class_probs[0, :, 0] > 0.5)
    return chosen.boxes[0, rows] * 256, chosen.class_probs[0, rows, 0], chosen.groups[0, rows]


def test_the_cells_that_agree_on_an_object_vote_on_its_box():
    logits, boxes = dense()
    logits[0, 0, 12, 11:14] = torch.tensor([3.0, 3.01, 3.0])
    boxes[0, 0, 12, 11:14] = torch.stack([BOX - 3, BOX + 6, BOX - 3])
    scores, proposals = best_proposals(logits[:, 0], boxes[:, 0])
    assert (scores > 0.5).sum() == 1
    torch.testing.assert_close(proposals[0, 0], BOX, atol=1.6, rtol=0)


@pytest.mark.parametrize(("prob", "shift"), [(0.9, 4), (0.4, 0)])
def test_a_sure_query_gives_the_box_and_an_unsure_one_only_its_class(prob, shift):
    logits, boxes = dense()
    logits[0, 0, 12, 12], boxes[0, 0, 12, 12] = 3, BOX
    kept, probs, _ = found(logits, boxes, (BOX + 4, prob))
    torch.testing.assert_close(kept, BOX[None] + shift)
    assert probs.item() == pytest.approx(prob)


def test_two_sure_queries_may_overlap_more_than_two_proposals():
    assert len(found(*dense(), (BOX, 0.9), (BOX + 8, 0.95))[0]) == 2


def test_a_box_is_suppressed_within_its_own_group_only():
    logits, boxes = dense()
    for group, column in ((0, 12), (2, 12), (2, 15), (3, 12)):
        logits[0, group, 12, column], boxes[0, group, 12, column] = 3, BOX
    assert sorted(found(logits, boxes)[2].tolist()) == [0, 2, 3]
