import torch

from sgg_perception import Frame
from sgg_perception.models.protocol import Regions
from sgg_perception.training.usual_object import usual_object


def test_regions_count_as_far_as_they_are_objects():
    features = torch.tensor([[[1.0, 1, 1, 5, 5, 5]]])
    boxes, objectness = torch.tensor([[0.0, 0, 2, 4], [4, 0, 6, 4]]), torch.tensor([0.9, 0.3])
    regions = Regions(boxes, None, None, objectness, masks=torch.ones(2, 4, 4), features=features)
    frame = Frame(torch.zeros(4, 6, 3, dtype=torch.uint8).numpy())
    torch.testing.assert_close(usual_object(lambda _: regions, [frame])[0], torch.tensor(2.0))
