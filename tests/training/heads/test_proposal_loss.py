import torch

from sgg_perception.training.heads.labels import OTHER_OBJECT
from sgg_perception.training.heads.proposal_loss import (
    background_weights,
    objectness_targets,
    proposal_loss,
)

TRUTH = torch.tensor([[16.0, 16, 112, 112]])


def example(owners=None, ignored=TRUTH[:0]):
    return {
        "boxes": TRUTH,
        "labels": torch.tensor([OTHER_OBJECT]),
        "owners": torch.zeros(128, 128, dtype=torch.int16) if owners is None else owners,
        "background_weights": torch.ones(1),
        "ignored": ignored,
    }


def loss(logit, boxes, one):
    return proposal_loss(torch.full((1, 16, 16), logit), boxes, one, background_weights(one))


def test_the_loss_prefers_sure_right_boxes_and_doubted_wrong_ones():
    right, wrong = (box.expand(1, 16, 16, 4) for box in (TRUTH, torch.tensor([0.0, 0, 9, 9])))
    losses = [loss(*case, example()) for case in ((5.0, right), (-5.0, wrong), (5.0, wrong))]
    assert losses[0] < 0.01
    assert losses == sorted(losses)


def test_a_thin_objects_own_cells_learn_its_box():
    owners = torch.zeros(128, 128, dtype=torch.int16)
    owners[16:112, 16:112] = torch.ones(96, 96).triu(-5).tril(5)
    boxes = (TRUTH + 3).repeat(1, 16, 16, 1).requires_grad_()
    loss(0.0, boxes, example(owners)).backward()
    rows, columns = boxes.grad[0].any(-1).nonzero().T
    assert (rows - columns).abs().max() <= 1
    assert rows.max() - rows.min() >= 7


def test_a_box_on_part_of_an_object_is_wrong_however_sparse_the_labels():
    part, elsewhere = [16.0, 16, 60, 60], [115.0, 115, 128, 128]
    targets = objectness_targets(
        torch.tensor([part, elsewhere]), TRUTH, torch.ones(1), torch.zeros(2)
    )
    assert targets.fit.tolist() == [0, 0]
    assert targets.weight.tolist() == [1, 0]


def test_a_doubtful_label_asks_for_a_lower_objectness():
    assert objectness_targets(TRUTH, TRUTH, torch.tensor([0.4]), torch.ones(1)).fit == 0.4


def test_a_crowd_is_hardly_background():
    weights = background_weights(example(ignored=torch.tensor([[0.0, 0, 32, 32]])))[0]
    assert weights[:4, :4].max() < 0.2
    assert weights[4:].min() == 1
