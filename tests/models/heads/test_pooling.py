import torch

from sgg_perception.models.heads.pair_head import contacts
from sgg_perception.models.heads.pooling import crop, pool

Y, X = torch.meshgrid(torch.arange(0.5, 30) / 30, torch.arange(0.5, 40) / 40, indexing="ij")
PLACES = torch.stack([X, Y])[None]
BOX = torch.tensor([[[0.2, 0.4, 0.6, 0.6]]])


def test_a_crop_samples_the_middles_of_its_cells():
    x, y = crop(PLACES, BOX, 2)[0]
    torch.testing.assert_close(x, torch.tensor([[0.3, 0.5], [0.3, 0.5]]))
    torch.testing.assert_close(y, torch.tensor([[0.45, 0.45], [0.55, 0.55]]))
    torch.testing.assert_close(crop(PLACES, BOX, 2, margin=0.5)[0, 0, 0], torch.tensor([0.2, 0.6]))


def test_pooling_is_centred_on_the_box():
    torch.testing.assert_close(pool(PLACES, BOX, 0.2)[0, 0], torch.tensor([0.4, 0.5]))


def test_contact_is_that_of_masks_and_not_of_boxes():
    cup, table = [0.4, 0.4, 0.5, 0.5], [0.2, 0.5, 0.8, 0.9]
    masks = torch.ones(1, 3, 28, 28)
    masks[0, 2, :14] = 0  # the same box, but a table that ends further down
    shares = contacts(torch.tensor([[cup, table, table]]), masks)[0]
    on, above, below = shares[0, 1, :3]
    assert above > max(on, below, 0.5)
    assert shares[0, 2].max() < 0.01
