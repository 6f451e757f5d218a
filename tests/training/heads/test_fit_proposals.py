import torch

from sgg_perception.models.backbones.resnet import Conv
from sgg_perception.models.heads.proposals import Layout
from sgg_perception.models.heads.trained import Heads
from sgg_perception.training.heads.fit_proposals import _folded, _NormedConv
from sgg_perception.training.heads.muon import Muon


def test_folding_batch_norm_keeps_the_output():
    torch.manual_seed(0)
    maps = torch.randn(2, 512, 8, 8), torch.randn(2, 1024, 4, 4), torch.randn(2, 256, 2, 2)
    normed, plain = Heads(Layout(), _NormedConv), Heads(Layout())
    normed.pyramid([5 * grid + 2 for grid in maps])
    plain.load_state_dict(_folded(normed.eval()))
    torch.testing.assert_close(plain.pyramid(maps), normed.pyramid(maps), atol=1e-4, rtol=0)


def test_training_goes_on_from_where_a_folded_convolution_stands():
    torch.manual_seed(0)
    features, folded = 3 * torch.randn(1, 16, 20, 20) + 1, Conv(16, 8, 1, relu=False)
    normed = _NormedConv(16, 8, 1, relu=False)
    normed.take_over(folded, features)
    torch.testing.assert_close(normed(features), folded(features), atol=0.02, rtol=0)


def test_muon_moves_alike_in_every_direction_of_the_gradient():
    weight = torch.zeros(3, 3, requires_grad=True)
    weight.grad = torch.diag(torch.tensor([20.0, 3, 1]))
    Muon([weight], 0, torch.float32).step(1)
    moves = -weight.detach().diag()
    assert 0 < moves.max() < 2 * moves.min()
