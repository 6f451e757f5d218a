"""Rendered rooms that two cameras watch, with a perfect detector."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from sgg_perception.config import Config
from sgg_perception.detections import Detections
from sgg_perception.scene import SceneBuilder
from tests.geometry.rendering import FLOOR, TABLE_HEIGHT, WALL, render, standing, table

CAMERAS = {"left": (-0.7, 0.2, 1.6), "right": (0.8, 0.3, 1.5)}
ROOM = (FLOOR, WALL, table())
RED, GREEN, BLUE, YELLOW = (220, 30, 30), (30, 200, 40), (30, 50, 220), (230, 220, 40)
MUG = standing("cup", -0.3, 1.4)
BOX = standing("unknown", 0.3, 1.5, (0.22, 0.2, 0.1), colour=BLUE)
PERIOD = 0.2


@lru_cache(maxsize=32)
def _view(things, eye, target, width, sensor):
    return render(things, eye, target, width, **dict(sensor)).with_masks()


class Room:
    def __init__(self, width=160, sensor=(), **settings):
        self.scene = SceneBuilder(Config(target_frame="map", **settings))
        self.world = self.scene.world.open()
        self.seconds, self.graphs, self._told = 1.0, {}, self.world.contents.last_event
        self._options = width, tuple(dict(sensor).items())

    def watch(self, things, frames=7, cameras=CAMERAS, target=(0, 1.5, 0.75), shift=None):
        """`shift` is a 4 x 4 change of the map. Returns the kinds and ids of the new events."""
        for _ in range(frames):
            self.seconds += PERIOD
            for name, eye in cameras.items():
                view = _view(tuple(things), eye, target, *self._options)
                pose = view.frame.pose if shift is None else shift @ view.frame.pose
                seen, frame = view.at(self.seconds, name, pose=pose)
                self.graphs[name] = self.scene(Detections.from_nodes(seen.nodes), frame)
                assert not self.scene.world.problem
        events, self._told = self.world.events(self._told), self.world.contents.last_event
        return sorted((event.kind, event.object) for event in events.values())

    def at(self, thing, within=0.05):
        """The one object where a thing is."""
        (found,) = self.world.find(near=thing.centre, radius=within)
        return found


def moved(thing, x, y, base=TABLE_HEIGHT):
    return replace(thing, centre=(x, y, base + thing.size[2] / 2))


def random_changes(seed, **options):
    """For a move, a swap, a stack and a removal: whether it was right, and what was invented."""
    random = np.random.default_rng(seed)
    spots = [(x + random.uniform(-0.03, 0.03), y) for x in (-0.5, 0, 0.5) for y in (1.28, 1.72)]
    spots = [spots[number] for number in random.permutation(6)]
    sizes = [(0.22, 0.2, 0.09), *(tuple(random.uniform(0.07, 0.13, 3)) for _ in range(3))]
    labels = "unknown", *random.choice(["cup", "cup", "unknown", "bottle"], 3).tolist()
    colours = [(RED, GREEN, BLUE, YELLOW)[number] for number in random.permutation(4)]
    things = [
        standing(label, *spot, size, colour=colour)
        for label, spot, size, colour in zip(labels, spots, sizes, colours, strict=False)
    ]
    cameras = {
        name: tuple(np.add(eye, random.uniform(-0.2, 0.2, 3))) for name, eye in CAMERAS.items()
    }
    room = Room(**options)
    room.watch([*ROOM, *things], 10, cameras)
    ids = [room.at(thing).id for thing in things]
    top = room.world.find("dining table")[0].id
    supporters = [top] * 4
    for change in random.permutation(["move", "swap"]).tolist() + ["stack", "remove"]:  # noqa: RUF005
        if change == "move":
            things[1], expected = moved(things[1], *spots[4]), [("moved", ids[1])]
        elif change == "swap":
            first, second = things[2:]
            things[2:] = moved(first, *second.centre[:2]), moved(second, *first.centre[:2])
            expected = [("moved", ids[2]), ("moved", ids[3])]
        elif change == "stack":
            things[2] = moved(things[2], *things[0].centre[:2], things[0].high[2])
            expected, supporters[2] = [("moved", ids[2])], ids[0]
        else:
            things, expected = things[:3], [("gone", ids[3])]
        events = room.watch([*ROOM, *things], 10, cameras)
        is_right = set(expected) <= set(events) and all(
            [(e.id, e.on) for e in room.world.find(near=thing.centre, radius=0.05)] == [wanted]
            for thing, wanted in zip(things, zip(ids, supporters, strict=True), strict=False)
        )
        yield change, is_right, [event for event in events if event not in expected]
