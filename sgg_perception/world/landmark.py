"""All that the world knows of one object."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, cast

import numpy as np

from sgg_perception.geometry.class_facts import LONGEST_SIDE, WIDEST
from sgg_perception.geometry.projection import Array
from sgg_perception.graph import UNKNOWN, Vector
from sgg_perception.world.look import Look
from sgg_perception.world.portrait import Portrait
from sgg_perception.world.shape import PROBES, Shape
from sgg_perception.world.upright_box import bottom_of, corners, top_of
from sgg_perception.world_state import Polygon, Status, WorldObject

_MOST_VOTES = 200.0
_UNKNOWN_VOTE = 0.25
"""A view without a name says little against a view with one."""
_MAJORITY = 1.3


class Watch(NamedTuple):
    """A sighting that a camera compares its later ones with, while it stays at `pose`."""

    pose: Array
    sides: tuple[float, ...]
    """The least x and y, then the greatest."""
    offsets: Array


@dataclass(eq=False)
class Landmark:
    look: Look
    shape: Shape = field(default_factory=Shape)
    id: int = 0
    """0 until it has been seen at rest for long enough to be published."""
    label: str = UNKNOWN
    is_renamed: bool = False
    """Whether a user gave the label, which no vote then changes."""
    votes: dict[str, float] = field(default_factory=dict)
    status: Status = "present"
    score: float = 0.0
    contrast: float = 0.0
    views: int = 0
    was_whole: bool = False
    """Whether any view showed it clear of the image's edge and of holes in the depth."""
    first_seen_ns: int = 0
    last_seen_ns: int = 0
    first_update: int = 0
    last_update: int = 0
    """The world's count of frames, which orders sightings whatever their cameras' clocks do."""

    measured: Array = field(default_factory=lambda: np.zeros(7))
    """The box of its points."""
    box: Array = field(default_factory=lambda: np.zeros(7))
    """That box, completed by the surfaces that it has and stands on."""
    probes: Array = field(default_factory=lambda: np.zeros((PROBES, 3)))
    on: int | None = None
    inside: bool = False
    surface: int | None = None
    part_of: int | None = None
    portrait: Portrait = field(default_factory=Portrait)
    apart_from: set[int] = field(default_factory=set)
    """The ids of neighbours that one frame has shown as other objects."""

    # The rest holds only while the process runs.
    placed_by: tuple[str, int] | None = None
    placed_at: float = 0.0
    """The camera and its time whose map the points are in."""
    fused_update: int = 0
    settled_update: int = 0
    seen_for: float = 0.0
    empty_for: float = 0.0
    """Seconds for which its place has been seen without it."""
    seen_with: set[int] = field(default_factory=set)
    """Until it has an id: the ids of the objects that the same frames showed."""
    is_guessed: bool = False
    """Whether it has been put down or has crept on, so that the next view replaces its points."""
    watched: dict[str, Watch] = field(default_factory=dict)
    """By the names of cameras."""
    crept: complex = 0
    """The way that it has crept since the last event, as x + iy."""
    _extent: tuple[Array, Array] | None = None
    """A `box`, and what `extent` made of it."""

    @property
    def is_in_place(self) -> bool:
        """Whether it has an id, and nothing says that it has left where it was seen."""
        return (
            bool(self.id) and self.status == "present" and not (self.empty_for or self.is_guessed)
        )

    def extent(self) -> Array:
        """2 x 3: the low and the high corner of its box along the frame's axes."""
        if self._extent is None or self._extent[0] is not self.box:
            # The corners of a turned box reach further than a round thing does.
            outline, points = corners(self.box), self.shape.points[:, :2]
            low, high = np.clip((points.min(0), points.max(0)), outline.min(0), outline.max(0))
            ends = (*low, bottom_of(self.box)), (*high, top_of(self.box))
            self._extent = self.box, np.array(ends)
        return self._extent[1]

    def add_points(self, points: Array) -> None:
        """Those that would make it too wide for its class are a neighbour's."""
        if self.label in WIDEST and len(self.shape.points):
            points = points[np.hypot(*(points - self.measured[:3]).T[:2]) < WIDEST[self.label] / 2]
        self.shape.add(points)
        self.refit()

    def refit(self) -> None:
        self.measured = self.box = self.shape.box()
        self.probes = self.shape.probes()

    def vote(self, label: str, weight: float) -> None:
        self.votes[label] = self.votes.get(label, 0.0) + weight
        if self.votes[label] > _MOST_VOTES:
            self.votes = {name: votes / 2 for name, votes in self.votes.items() if votes > 1}

    def elected(self) -> str:
        """The label that the votes give, of those that its size allows."""
        if self.is_renamed:
            return self.label
        longest, tally = self.measured[3:6].max(), {UNKNOWN: 1e-9}
        for name, votes in self.votes.items():
            if longest <= LONGEST_SIDE.get(name, np.inf):
                weight = _UNKNOWN_VOTE if name == UNKNOWN else 1.0
                tally[name] = votes * weight * (_MAJORITY if name == self.label else 1.0)
        return max(tally, key=tally.__getitem__)

    @property
    def position(self) -> Vector:
        return cast(Vector, tuple(self.box[:3].round(4).tolist()))

    def state(self) -> WorldObject:
        *size, yaw = self.box[3:].round(4).tolist()
        return WorldObject(
            id=self.id,
            label=self.label,
            unknown=self.label == UNKNOWN,
            position=self.position,
            size=cast(Vector, tuple(size)),
            yaw=yaw,
            footprint=as_polygon(corners(self.box)),
            on=self.on,
            inside=self.inside,
            surface=self.surface,
            colour=self.look.colour,
            status=self.status,
            confidence=round(self.score * (self.status != "gone") / (1 + 2 * self.empty_for), 3),
            first_seen_ns=self.first_seen_ns,
            last_seen_ns=self.last_seen_ns,
            part_of=self.part_of,
        )


def as_polygon(points: Array) -> Polygon:
    return tuple((x, y) for x, y in points.round(4).tolist())
