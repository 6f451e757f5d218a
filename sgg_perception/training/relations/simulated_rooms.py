"""Simulated floors and tables, whose relations are exact.

Public relation data shows streets and people. These scenes add what a robot sees: things that
stand beside, behind and on each other, from a camera that looks down at them.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import permutations, product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sgg_perception.boxes import area, share_inside
from sgg_perception.graph import UNKNOWN
from sgg_perception.io.annotations import AnnotatedImage, Relation

_IMAGE = np.array([640, 480])
_CORNERS = np.array(list(product((-0.5, 0.5), (-0.5, 0.5), (0, 1))))

# Usual width, depth and height, in metres.
_SMALL = {
    "cup": (0.09, 0.08, 0.10),
    "bottle": (0.06, 0.06, 0.22),
    "wine glass": (0.06, 0.06, 0.18),
    "bowl": (0.19, 0.19, 0.08),
    "book": (0.21, 0.15, 0.03),
    "laptop": (0.32, 0.22, 0.20),
    "keyboard": (0.40, 0.13, 0.03),
    "mouse": (0.06, 0.10, 0.04),
    "remote": (0.05, 0.17, 0.02),
    "cell phone": (0.07, 0.14, 0.01),
    "scissors": (0.07, 0.17, 0.01),
    "spoon": (0.03, 0.16, 0.02),
    "fork": (0.03, 0.17, 0.02),
    "knife": (0.03, 0.20, 0.02),
    "apple": (0.07, 0.07, 0.07),
    "orange": (0.07, 0.07, 0.07),
    "banana": (0.17, 0.06, 0.04),
    "vase": (0.11, 0.11, 0.24),
    "potted plant": (0.22, 0.22, 0.35),
    "teddy bear": (0.18, 0.14, 0.25),
    "cat": (0.42, 0.20, 0.22),
    "tv": (0.55, 0.12, 0.42),
    "microwave": (0.45, 0.32, 0.28),
    "backpack": (0.30, 0.20, 0.42),
    "handbag": (0.30, 0.13, 0.24),
    "box": (0.30, 0.24, 0.18),
}
_SURFACES = {
    "dining table": (1.4, 0.9, 0.74),
    "desk": (1.4, 0.7, 0.74),
    "counter": (1.8, 0.6, 0.9),
    "bed": (1.5, 1.9, 0.5),
    UNKNOWN: (0.9, 0.6, 0.55),
}
_STANDING = {
    "chair": (0.45, 0.45, 0.88),
    "person": (0.45, 0.28, 1.7),
    "couch": (1.7, 0.8, 0.8),
    "refrigerator": (0.65, 0.65, 1.7),
    "suitcase": (0.4, 0.25, 0.6),
    UNKNOWN: (0.5, 0.4, 0.8),
}
_BASES = ("book", "box", "microwave", "suitcase", "chair", "couch", UNKNOWN)
_HOLLOW = ("bowl", "chair", "couch")
"""These hold things at half their height."""
_SERVED_IN_BOWLS = ("apple", "orange", "banana", "spoon", UNKNOWN)
CLASSES = tuple(sorted({*_SMALL, *_SURFACES, *_STANDING} - {UNKNOWN}))


@dataclass(eq=False)
class _Thing:
    label: str
    size: NDArray[np.float64]
    foot: NDArray[np.float64]
    """The centre of its underside: x to the right, y away from the camera, z up."""
    support: _Thing | None = None

    @property
    def supports(self) -> list[_Thing]:
        return [self.support, *self.support.supports] if self.support else []

    def gap(self, other: _Thing) -> NDArray[np.float64]:
        """Along x and y; negative where the footprints overlap."""
        return np.asarray(np.abs(self.foot - other.foot) - (self.size + other.size) / 2)[:2]


def simulate_room(rng: np.random.Generator) -> AnnotatedImage:
    """One view of things on a floor, or on a table with furniture around it."""
    while True:
        things, surface = _furnish(rng)
        boxes, depths = _photograph(things, surface, rng)
        inside = boxes.clip(0, np.tile(_IMAGE, 2))
        hides = (depths < depths[:, None]) & [[b not in a.supports for b in things] for a in things]
        covered = (share_inside(inside, inside) * hides).max(1)
        seen = (area(inside) > (0.15 * area(boxes)).clip(50, 20_000)) & (covered < 0.8)
        seen &= (depths > 0.1) | [thing is surface for thing in things]
        if seen.sum() >= 2:
            break
    things = [thing for thing, visible in zip(things, seen, strict=True) if visible]
    labels = [thing.label for thing in things]
    crowd = np.zeros(len(things), bool)
    width, height = map(int, _IMAGE)
    boxes = inside[seen].astype(np.float32)
    return AnnotatedImage(Path(), width, height, boxes, labels, crowd, _relate(things, surface))


def _pick(
    sizes: dict[str, tuple[float, float, float]], rng: np.random.Generator
) -> tuple[str, NDArray[np.float64]]:
    label = list(sizes)[rng.integers(len(sizes))]
    size = np.array(sizes[label]) * rng.lognormal(0, 0.3 if label == UNKNOWN else 0.12, 3)
    return label, size[[1, 0, 2]] if rng.random() < 0.25 else size


def _furnish(rng: np.random.Generator) -> tuple[list[_Thing], _Thing | None]:
    surface = _Thing(*_pick(_SURFACES, rng), np.zeros(3)) if rng.random() < 0.55 else None
    things = [surface] if surface else []

    def place(label: str, size: NDArray[np.float64], on: _Thing | None, spread: float) -> None:
        if on is None:
            foot = np.append(rng.uniform(-spread, spread, 2), 0)
        else:
            room = (on.size - 0.7 * size).clip(min=0)[:2] / 2
            height = on.size[2] * (0.5 if on.label in _HOLLOW else 1)
            foot = on.foot + np.append(rng.uniform(-room, room), height)
        new = _Thing(label, size, foot, on)
        if all(new.gap(other).max() > 0 for other in things if other.support is on):
            things.append(new)

    for _ in range(rng.integers(5 if surface else 3)):
        place(*_pick(_STANDING, rng), None, 1.8)
    if rng.random() < 0.25:  # A bystander does not hold what merely stands in front of them.
        place("person", np.array(_STANDING["person"]), None, 1.8)
    spread, stacking = rng.uniform(0.35, 1.0), rng.uniform(0, 0.3 if surface else 0.9)
    for _ in range(rng.integers(2, 13)):
        label, size = _pick(_SMALL, rng)
        if rng.random() < 0.45:
            label, size = UNKNOWN, rng.uniform(0.06, 0.3) * rng.lognormal(0, 0.3, 3)
        bases = [
            thing
            for thing in things
            if thing.label in _BASES and thing.size[:2].prod() > 0.7 * size[:2].prod()
        ]
        stacked = bases and rng.random() < stacking
        place(label, size, bases[rng.integers(len(bases))] if stacked else surface, spread)
    for bowl in [thing for thing in things if thing.label == "bowl"]:
        for label in rng.choice(_SERVED_IN_BOWLS, rng.integers(4)).tolist():
            place(label, np.array(_SMALL.get(label, _SMALL["apple"])), bowl, 0)
    return things, surface


def _photograph(
    things: list[_Thing], surface: _Thing | None, rng: np.random.Generator
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each thing's box, and the depth of its nearest corner."""
    focus = np.array([rng.normal(0, 0.2), rng.normal(0, 0.2), surface.size[2] if surface else 0.1])
    pitch, distance = np.radians(rng.triangular(0, 25, 75)), rng.triangular(0.6, 1.4, 3.5)
    if surface and rng.random() < 0.3:  # A close-up, in which the table fills the picture.
        focus, distance = things[-1].foot, things[-1].size.max() * rng.uniform(1.5, 5)
    forward = np.array([0, np.cos(pitch), -np.sin(pitch)])
    axes = np.array([[1, 0, 0], [0, -np.sin(pitch), -np.cos(pitch)], forward])
    corners = np.array([thing.foot + _CORNERS * thing.size for thing in things]).reshape(-1, 8, 3)
    points = (corners - focus + distance * forward) @ axes.T
    pixels = points[..., :2] / points[..., 2:].clip(min=0.05) * rng.uniform(380, 700) + _IMAGE / 2
    return np.concatenate([pixels.min(1), pixels.max(1)], 1), points[..., 2].min(1)


def _relate(things: list[_Thing], surface: _Thing | None) -> list[Relation]:
    relations = []
    for (i, a), (j, b) in permutations(enumerate(things), 2):
        across, along = a.gap(b)
        reach = 0.6 * (a.size.max() + b.size.max()) / 2 + 0.1
        level = a.foot[2] < b.foot[2] + b.size[2] and b.foot[2] < a.foot[2] + a.size[2]
        # A cup on a book is on the table too, as people say it.
        if a.support is b or (b is surface and b in a.supports):
            relations.append((i, "in" if b.label == "bowl" else "on", j))
        elif a in b.supports or b in a.supports or not level:
            continue
        elif 2 * max(along, 0) < across < reach:
            relations.append((i, "next_to", j))
        elif 3 * max(across, 0) < along < 1.4 * reach and a.foot[1] < b.foot[1]:
            relations.append((i, "in_front_of", j))
    return relations
