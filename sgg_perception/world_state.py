"""The world as planners receive it: plain values that do not change after they are made."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from sgg_perception.graph import Vector

Polygon = tuple[tuple[float, float], ...]
"""The x and y of each corner, anticlockwise."""
Status = Literal["present", "held", "gone"]
Change = Literal["appeared", "moved", "renamed", "gone", "merged", "removed", "held", "put_down"]
THINNEST = 0.01
"""Metres. A box that is drawn or avoided needs some thickness, even where a flat thing has none."""


@dataclass(frozen=True, slots=True)
class WorldObject:
    """One that is held or gone has the box and the supporter of its last place."""

    id: int
    label: str
    unknown: bool
    position: Vector
    """The centre of its upright box."""
    size: Vector
    """Length, width and height. The length lies along `yaw`."""
    yaw: float
    footprint: Polygon
    on: int | None
    """The object that supports it."""
    inside: bool
    """Whether it is in that object rather than on top of it."""
    surface: int | None
    """The surface that it stands on directly."""
    colour: str
    status: Status
    confidence: float
    """In 0-1, that it is there now."""
    first_seen_ns: int
    last_seen_ns: int
    part_of: int | None = None
    """The object whose door, drawer or handle it is."""


@dataclass(frozen=True, slots=True)
class WorldSurface:
    id: int
    height: float
    object: int | None
    """The object whose top, seat or shelf it is."""
    is_floor: bool
    polygon: Polygon

    @property
    def ring(self) -> tuple[Vector, ...]:
        """Its outline at its height, with the first corner again at the end."""
        return tuple((x, y, self.height) for x, y in self.polygon + self.polygon[:1])


@dataclass(frozen=True, slots=True)
class WorldEvent:
    kind: Change
    object: int
    label: str
    position: Vector
    stamp_ns: int
    into: int | None = None
    """For `merged`, the id under which the object goes on."""


@dataclass(frozen=True, slots=True)
class FreePlace:
    position: Vector
    """On the surface, under the middle of the footprint."""
    surface: int
    clearance: float
    """Metres from there to the nearest edge, obstacle or unseen spot."""


@dataclass(frozen=True, slots=True)
class FacingPose:
    """Where a robot can stand to face an object."""

    object: int
    frame: str
    position: Vector
    """On the floor."""
    yaw: float
    """Towards the object."""
    distance: float
    """Metres to the nearest point of the object's footprint."""
    floor_seen: bool
    """If not, the place may lie in a wall."""


@dataclass(frozen=True, slots=True)
class WorldState:
    frame: str
    stamp_ns: int
    objects: tuple[WorldObject, ...]
    """Those that are present or held, and no part of another."""
    surfaces: tuple[WorldSurface, ...]
    parts: tuple[WorldObject, ...] = ()
    """The doors, drawers and handles of those objects."""

    @property
    def placed(self) -> list[WorldObject]:
        """The objects and parts that are at their places, rather than in a gripper."""
        return [each for each in self.objects + self.parts if each.status == "present"]
