import pytest
import torch
from skimage import data as photos
from torch.nn import functional

from sgg_perception.models.backbone_weights import load_dinov2
from sgg_perception.models.backbones.resnet import PIXEL_MEAN, PIXEL_STD


@torch.no_grad()
def test_the_maps_are_those_of_transformers():
    transformers = pytest.importorskip("transformers")
    images = torch.from_numpy(photos.coffee()[:160, 200:520]).permute(2, 0, 1)[None]
    shrunk = functional.interpolate(images.float(), (112, 224), mode="bilinear")
    mean, std = (torch.tensor(values)[:, None, None] for values in (PIXEL_MEAN, PIXEL_STD))
    theirs = transformers.Dinov2Model.from_pretrained("facebook/dinov2-small").eval()
    states = theirs((shrunk - mean) / std, output_hidden_states=True).hidden_states
    ours = load_dinov2().features(images)
    for block in (8, 12):
        expected = theirs.layernorm(states[block][:, 1:]).mT.unflatten(2, (8, 16))
        torch.testing.assert_close(ours[f"dinov2.block{block}"], expected, atol=5e-3, rtol=0)
