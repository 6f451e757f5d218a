"""Worlds that are laid out by hand, for tests of one rule each."""

from itertools import product

import numpy as np

from sgg_perception.detections import SOLID
from sgg_perception.graph import Node
from sgg_perception.world.contents import Contents
from sgg_perception.world.landmark import Landmark
from sgg_perception.world.level import Level
from sgg_perception.world.look import Look
from sgg_perception.world.observation import Sighting
from sgg_perception.world.support import settle

GREY, RED = (128, 128, 128), (220, 30, 30)
_SKIN = np.array([p for p in product(np.linspace(-0.5, 0.5, 7), repeat=3) if 0.5 in np.abs(p)])


def skin(foot, size):
    """Points on the faces of a block, given the middle of its underside."""
    return np.add(foot, (0, 0, size[2] / 2)) + _SKIN * size


def look(rgb=GREY, angle=None):
    """The cosine of two appearances is that of the angle between them."""
    views = np.zeros((0, 0)) if angle is None else [[np.cos(angle), np.sin(angle)]]
    return Look(np.array(rgb, float), np.array(views, np.float32))


def sighting(label, foot, size, rgb=GREY, is_whole=True):
    points, solid = skin(foot, size), np.zeros(1, SOLID)[0]
    solid["low"], solid["high"], solid["depth"] = points.min(0), points.max(0), 1
    solid["points"] = points[5::18]
    node = Node(1, label, 0.9, (0, 0, 1, 1))
    return Sighting(node, np.zeros(4), solid, points, look(rgb), 0, is_whole, False)


class Layout(Contents):
    def __init__(self):
        super().__init__("map")

    def unpublished(self, label, foot, size, rgb=GREY, points=None, **fields):
        fields = {"was_whole": True, "votes": {label: 1.0}, **fields}
        landmark = Landmark(look(rgb), label=label, **fields)
        landmark.shape.add(skin(foot, size) if points is None else points)
        landmark.refit()
        self.put(landmark)
        return landmark

    def add(self, *block, **fields):
        landmark = self.unpublished(*block, **fields)
        settle(self, landmark)
        self.publish(landmark)
        return landmark

    def surface(self, centre, size, owner=None, rim=0):
        """`rim` is the evidence around it: 0 for unseen, and negative for a drop."""
        level = Level(centre[2], 0.025, np.array(centre[:2], float), is_raised=centre[2] > 0)
        axes = (np.arange(-side / 2, side / 2 + 0.01, 0.025) for side in size)
        level.include(np.stack(np.meshgrid(*axes), -1).reshape(-1, 2) + centre[:2], 5)
        level.evidence[level.evidence == 0] = rim
        level.bare[:], level.owner = True, owner and owner.id
        level.trace()
        level.id = self.last_surface = self.last_surface + 1
        self.surfaces[level.id] = level
        self.put_level(level)
        return level

    def table(self, rim=0):
        """Its top reaches from -0.5 to 0.5 in x and y, at 0.75."""
        table = self.add("dining table", (0, 0, 0.71), (1, 1, 0.04))
        self.surface((0, 0, 0.75), (1, 1), table, rim)
        settle(self, table)
        return table
