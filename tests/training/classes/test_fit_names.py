import pytest
import torch

from sgg_perception.models.heads.descriptors import WIDTH
from sgg_perception.models.heads.user_classes import Namer
from sgg_perception.training.classes.fit_names import fit_calibration, fit_classifier


def test_a_rare_class_is_not_drowned_by_a_common_one():
    descriptors, namer = torch.eye(WIDTH)[[0] * 90 + [1] * 13], Namer(2)
    fit_classifier(namer, descriptors, torch.tensor([0] * 100 + [1] * 3))
    assert namer.classifier(descriptors[[0, -1]]).argmax(1).tolist() == [0, 1]


@pytest.mark.parametrize("cut", [0.2, 0.6])
def test_the_cut_falls_between_the_right_and_the_wrong_regions(cut):
    odds, namer = torch.tensor([4.0] * 30 + [2.0] * 60), Namer(1)
    terms = torch.stack([odds, odds], 1)
    fit_calibration(namer, terms, odds > 3, 30, cut)
    assert torch.equal(namer.calibration(terms)[:, 0].sigmoid() > cut, odds > 3)
