"""Models for the node's process, which finds this folder on PYTHONPATH."""

import os
import time
from pathlib import Path

import numpy as np

from sgg_perception.errors import DeviceLostError
from sgg_perception.models.protocol import Regions

CUP, TABLE, STRANGER = (255, 0, 0), (0, 255, 0), (0, 0, 255)
# An image whose first pixel is one of these makes the model misbehave.
FAIL, LOSE_DEVICE, QUIT, BLOCK = ((1, 2, order) for order in range(4))


def flag(name):
    """A file by which the test and the model signal to each other."""
    return Path(os.environ["STAND_IN_FLAGS"], name)


class Patches:
    """Sees a patch of red as a cup, of green as a table, and of blue as something unknown."""

    classes = ("cup", "dining table")
    predicates = ("on",)
    device = "abacus"

    def __init__(self, config):
        flag("freed").unlink(missing_ok=True)

    def __del__(self):
        flag("freed").touch()

    def __call__(self, frame):
        self.obey(tuple(frame.rgb[0, 0]))
        boxes, kinds = [], []
        for kind in range(3):
            rows, columns = np.nonzero(frame.rgb[..., kind] > 200)
            if rows.size:
                boxes.append((columns.min(), rows.min(), columns.max() + 1, rows.max() + 1))
                kinds.append(kind)
        on = np.zeros((len(kinds), len(kinds), 1), np.float32)
        if 1 in kinds:
            on[np.array(kinds) != 1, kinds.index(1)] = 0.9
        looks = np.eye(3, dtype=np.float32)[kinds]
        return Regions(
            np.array(boxes, np.float32).reshape(-1, 4),
            0.95 * looks[:, :2],
            on,
            objectness=np.full(len(kinds), 0.95, np.float32),
            appearance=looks,
        )

    def obey(self, order):
        if order == FAIL:
            raise RuntimeError("a passing fault")
        if order == LOSE_DEVICE:
            raise DeviceLostError("the GPU has fallen off the bus")
        if order == QUIT:
            raise SystemExit("the model gave up")
        if order == BLOCK:
            flag("blocked").touch()
            while flag("blocked").exists():
                time.sleep(0.01)


class NeverLoads:
    def __init__(self, config):
        flag("loading").touch()
        time.sleep(3600)
