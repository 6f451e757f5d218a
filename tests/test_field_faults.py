"""A still scene, recorded through random mixes of the faults of real cameras and robots."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from sgg_perception import Config, Pipeline
from sgg_perception.io.inputs import read_frames
from sgg_perception.models.protocol import Regions
from tests.geometry.rendering import FLOOR, WALL, standing, table
from tests.sensors.faults import BLINDNESS, FAULTS, blinded, jitter, mixed, odd_stamp, rendered
from tests.tracking.scripts import happenings, rigid

THINGS = {
    "cup": standing("cup", -0.3, 1.4, colour=(220, 30, 30)),
    "bowl": standing("bowl", 0.05, 1.65, (0.14, 0.14, 0.09), colour=(30, 220, 30)),
    "bottle": standing("bottle", 0.4, 1.45, (0.08, 0.08, 0.2), colour=(30, 30, 220)),
}
PAN = np.r_[0, 0, np.linspace(0, 0.9, 8), np.linspace(0.9, 0, 8), 0, 0]
"""The cup leaves the view and returns."""
PERIOD_MS = 200
LIMIT = 0.04
"""Metres from the true centre. A drift shows in the picture only once it is about 3 cm."""


class ByColour:
    """It finds what is whole in the picture, but overlooks each thing one time in five."""

    classes, predicates = tuple(THINGS), ()

    def __init__(self, random):
        self._random = random

    def __call__(self, frame):
        boxes, probs = [], []
        for channel in range(3):
            others = np.delete(frame.rgb, channel, 2).max(2)
            rows, columns = np.nonzero((frame.rgb[..., channel] > 150) & (others < 70))
            if len(rows) > 60 and self._random.random() > 0.2:
                boxes.append((columns.min(), rows.min(), columns.max() + 1, rows.max() + 1))
                probs.append(0.99 * np.eye(3)[channel])
        probs, count = np.reshape(probs, (-1, 3)), len(boxes)
        return Regions(np.reshape(boxes, (-1, 4)), probs, np.zeros((count, count, 0)), probs.max(1))


@cache
def pan():
    room = [FLOOR, WALL, table(size=(1.8, 0.8)), *THINGS.values()]
    eyes, targets = [(x / 4, 0.2, 1.4) for x in PAN], [(x, 1.5, 0.8) for x in PAN]
    return rendered(room, eyes, targets, PERIOD_MS)


def pose_faults(random):
    """By name: for each take, the motion from the true map to the one that its pose is in."""
    count, heading = len(PAN), random.uniform(0, 2 * np.pi)
    way, at = np.array([np.cos(heading), np.sin(heading), 0]), random.integers(3, count - 3)
    jump = rigid(way * random.choice([0.11, 0.34, 1.1]), (0, 0, random.uniform(-0.3, 0.3)))
    return {
        "true poses": [np.eye(4)] * count,
        "loop closure": [np.eye(4)] * at + [jump] * (count - at),
        "drift": [rigid(way * 0.015 * step * PERIOD_MS / 1000) for step in range(count)],
        "joint noise": [rigid(turn=random.normal(0, 0.0005, 3)) for _ in range(count)],
    }


STAMP_FAULTS = {
    "true stamps": lambda recording: recording,
    "a stamp in the future": lambda recording: odd_stamp(recording, 3e6),
    "a stamp 1 ms before the last": lambda recording: odd_stamp(recording, -PERIOD_MS - 1),
    "jitter": lambda recording: jitter(recording, most_ms=5),
}


def spoilt(random):
    """The recording, its maps, and the names of its faults."""
    names = [str(random.choice(list(group))) for group in FAULTS.values() if random.random() < 0.5]
    moves = pose_faults(random)
    move, blindness, stamps = (
        str(random.choice(list(f))) for f in (moves, BLINDNESS, STAMP_FAULTS)
    )
    takes = (replace(t, pose=m @ t.pose) for t, m in zip(pan().takes, moves[move], strict=True))
    start = random.integers(3, len(PAN) - 6)
    blind = range(start, start + random.integers(4))
    recording = blinded(replace(pan(), takes=tuple(takes)), blind, BLINDNESS[blindness])
    recording = STAMP_FAULTS[stamps](mixed(recording, names))
    return recording, moves[move], [*names, move, f"{blindness} in {blind}", stamps]


def check(seed, folder):
    random = np.random.default_rng(seed)
    recording, maps, faults = spoilt(random)
    config = Config(target_frame="map", surfaces=False)
    pipeline = Pipeline(config, model=ByColour(random))
    frames = list(read_frames(recording.write(folder / "a.mcap"), config))
    graphs = list(map(pipeline, frames))
    # A frame whose stamp has no pose cannot know that the map has moved since the one before.
    maps = [maps[number - (frame.pose is None)] for number, frame in enumerate(frames)]

    assert len(graphs) == len(PAN), faults
    assert {graph.epoch for graph in graphs} == {1}, faults
    assert sorted(happenings(graphs)) == [("appeared", label) for label in sorted(THINGS)], faults
    for number, (graph, moved) in enumerate(zip(graphs, maps, strict=True)):
        for node in graph.nodes:
            if node.position is not None:
                error = np.linalg.norm(
                    node.position - (moved @ (*THINGS[node.label].centre, 1))[:3]
                )
                assert error < LIMIT, (number, node.label, node.visible, faults)
    assert all(node.position for node in graphs[-1].nodes), faults


@pytest.mark.parametrize("seed", [*range(13), 22, 25, 105, 111])
def test_every_position_is_right_and_nothing_is_gone(seed, tmp_path):
    check(seed, tmp_path)
