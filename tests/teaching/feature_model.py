"""A stand-in for the default model, whose features are those of each cell's colour."""

import cv2
import numpy as np
import torch

from sgg_perception.models.heads.descriptors import WIDTH, Describer
from sgg_perception.models.protocol import Regions

RED, GREEN, BLUE = (250, 30, 30), (30, 250, 30), (30, 30, 250)
_USUAL = Describer().usual[: WIDTH // 2]
_DIRECTIONS = torch.diag(torch.tensor([1, 1, 1, 0.3])).repeat_interleave(WIDTH // 8, 1)


def picture(*patches):
    """Each patch is a colour, and the corner of a square of 60 pixels."""
    rgb = np.zeros((240, 320, 3), np.uint8)
    for colour, x, y in patches:
        rgb[y : y + 60, x : x + 60] = colour
    return rgb


class FeatureModel:
    """It is sure of red patches, doubts green ones, and draws no box round blue ones."""

    classes, predicates = ("cup",), ("on",)
    descriptor_space = "colours"

    def __init__(self, config=None):
        self.calls = 0

    def __call__(self, frame):
        self.calls += 1
        rgb = frame.rgb
        stats = cv2.connectedComponentsWithStats((rgb[..., :2].max(2) > 100).view(np.uint8))[2][1:]
        boxes = np.vstack([np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]]), [0, 0, 4, 4]])
        colours = rgb[(boxes[:, 1] + boxes[:, 3]) // 2, (boxes[:, 0] + boxes[:, 2]) // 2] / 255
        cells = torch.tensor(cv2.resize(rgb, (32, 24), interpolation=cv2.INTER_AREA)) / 255
        cells = torch.cat([cells, 1 - cells.amax(-1, keepdim=True)], -1)
        return Regions(
            boxes=boxes,
            class_probs=np.full((len(boxes), 1), 0.001),
            predicate_probs=np.zeros((len(boxes), len(boxes), 1)),
            objectness=np.where(colours[:, 0] > 0.5, 0.95, 0.02),
            appearance=colours / (np.linalg.norm(colours, axis=1, keepdims=True) + 1e-9),
            masks=np.ones((len(boxes), 28, 28)),
            features=(_USUAL + 60 * cells @ _DIRECTIONS).permute(2, 0, 1),
        )
