"""A red mug near the corner of the picture, where a lens bends most, and a model that finds it."""

from functools import cache

import numpy as np

from sgg_perception.models.protocol import Regions
from tests.geometry.rendering import FLOOR, WALL, standing, table
from tests.sensors.faults import rendered

MUG = standing("cup", 0.55, 1.35)


@cache
def table_recording(frames=3, period_ms=100):
    eyes = [(0.02 * number, 0.2, 1.4) for number in range(frames)]
    return rendered([FLOOR, WALL, table(size=(1.8, 0.8)), MUG], eyes, period_ms=period_ms)


class RedMug:
    """It keeps the pictures that it was shown."""

    classes, predicates = ("cup",), ()

    def __init__(self, config=None):
        self.pictures = []

    def __call__(self, frame):
        self.pictures.append(frame.rgb)
        rows, columns = np.nonzero((frame.rgb[..., 0] > 150) & (frame.rgb[..., 1] < 70))
        boxes = (
            [(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)] if len(rows) else []
        )
        count = len(boxes)
        sure = np.full((count, 1), 0.95)
        return Regions(np.reshape(boxes, (-1, 4)), sure, np.zeros((count, count, 0)), sure[:, 0])
