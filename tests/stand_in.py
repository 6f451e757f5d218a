"""A model that answers with the regions that a test gives it."""

import numpy as np

from sgg_perception import Config, Pipeline
from sgg_perception.models.protocol import Regions

BLANK = np.zeros((480, 640, 3), np.uint8)


class Scripted:
    """Each row is (box, class name or None, class probability, objectness)."""

    classes = ("cup", "table", "bowl")
    predicates = ("on", "holding")

    def __init__(self, rows=(), relations=()):
        rows = [] if isinstance(rows, Config) else rows
        probs = np.zeros((len(rows), 3))
        for index, (_, name, prob, _) in enumerate(rows):
            probs[index, self.classes.index(name or "cup")] = prob
        pairs = np.zeros((len(rows), len(rows), 2))
        for subject, predicate, target, prob in relations:
            pairs[subject, target, self.predicates.index(predicate)] = prob
        boxes = np.array([row[0] for row in rows], float).reshape(-1, 4)
        self.regions = Regions(boxes, probs, pairs, np.array([row[3] for row in rows]))

    def __call__(self, frame):
        return self.regions


def graph_of(rows, relations=(), **settings):
    return Pipeline(Config(**settings), model=Scripted(rows, relations))(BLANK)
