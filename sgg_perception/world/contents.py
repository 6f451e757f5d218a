"""The world's objects, surfaces and history, with what must be kept in step with them."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from math import hypot
from typing import Literal

from sgg_perception.world.catalogue import Catalogue
from sgg_perception.world.grid_index import GridIndex, around
from sgg_perception.world.landmark import Landmark
from sgg_perception.world.level import Level
from sgg_perception.world.look import Look
from sgg_perception.world_state import Change, Status, WorldEvent

MAX_HISTORY = 1000
MAX_GONE = 1000
Kind = Literal["object", "points", "picture", "surface", "event"]


class Contents:
    def __init__(self, frame: str) -> None:
        self.frame = frame
        self.appearance = ""
        """Names the model whose appearance vectors the objects hold."""
        self.labels: set[str] = set()
        """All that its objects have had."""
        self.objects: dict[int, Landmark] = {}
        """All that have an id. Those that are gone or held are in `absent` too, oldest first."""
        self.catalogue = Catalogue(self.objects)
        self.absent: dict[int, Landmark] = {}
        self.recent: deque[Landmark] = deque(maxlen=256)
        """The latest to appear. One of them may turn out to be an older object that was moved."""
        self.surfaces: dict[int, Level] = {}
        self.object_index: GridIndex[Landmark] = GridIndex(1.0)
        """Those that are present, with or without an id."""
        self.level_index: GridIndex[Level] = GridIndex(4.0)
        self.history: dict[int, WorldEvent] = {}
        self.merged: dict[int, int] = {}
        """For an id that was given up, the one that took its place."""
        self.last_object = self.last_surface = self.last_event = self.updates = self.stamp_ns = 0
        self.eye: Sequence[float] = (0.0, 0.0)
        """Where a camera last was."""
        self.unsaved: set[tuple[Kind, int]] | None = None
        """None for a world without a file."""
        self.revision = 0

    def use_appearance(self, appearance: str) -> None:
        """One model's vectors mean nothing to another, which must go by place and colour."""
        if appearance != self.appearance:
            self.appearance = appearance
            for landmark in self.objects.values():
                landmark.look = Look(landmark.look.rgb)
                self.touch("object", landmark.id)
                self.touch("points", landmark.id)

    def near(self, landmark: Landmark, margin: float = 0.1) -> list[Landmark]:
        """The other published objects around one."""
        x, y, _, length, width, *_ = landmark.box.tolist()
        found = self.object_index.near(around(x, y, hypot(length, width) / 2 + margin))
        return [other for other in found if other.id and other is not landmark]

    def put(self, landmark: Landmark) -> None:
        """Call this after its points or its box have changed."""
        x, y, _, length, width, *_ = landmark.box.tolist()
        self.object_index.put(landmark, around(x, y, hypot(length, width) / 2))
        self.touch("object", landmark.id)

    def touch(self, kind: Kind, number: int) -> None:
        if number:
            self.revision += 1
            if kind == "object":
                self.catalogue.stale.add(number)
            if self.unsaved is not None:
                self.unsaved.add((kind, number))

    def publish(self, landmark: Landmark) -> None:
        landmark.id = self.last_object = self.last_object + 1
        self.objects[landmark.id] = landmark
        self.recent.append(landmark)
        self.touch("points", landmark.id)
        self.touch("picture", landmark.id)
        self.record("appeared", landmark)

    def set_status(self, landmark: Landmark, status: Status) -> None:
        landmark.status, landmark.empty_for = status, 0.0
        self.absent.pop(landmark.id, None)
        if status == "present":
            self.put(landmark)
            return
        self.lift(landmark)
        self.absent[landmark.id] = landmark
        if len(self.absent) > MAX_GONE:
            self.drop(min(self.absent.values(), key=lambda each: each.status == "held"))

    def set_gone(self, landmark: Landmark) -> None:
        self.set_status(landmark, "gone")
        self.record("gone", landmark)

    def lift(self, landmark: Landmark, heir: int | None = None) -> None:
        """Take it from its place. Its surfaces and parts go to `heir`, or else its parts go too."""
        self.object_index.discard(landmark)
        if not landmark.id:
            return
        for other in self.near(landmark, margin=1.0):
            if other.on == landmark.id:
                other.on, other.inside, other.settled_update = None, False, 0
                self.touch("object", other.id)
            if other.part_of == landmark.id and heir:
                other.part_of = heir if heir != other.id else None
                self.touch("object", other.id)
            elif other.part_of == landmark.id:
                self.set_gone(other)
        for level in self.level_index.near(around(landmark.box[0], landmark.box[1], 2.0)):
            if level.owner == landmark.id:
                level.owner = heir
                self.touch("surface", level.id)
        self.touch("object", landmark.id)

    def drop(self, landmark: Landmark, heir: int | None = None) -> None:
        self.lift(landmark, heir)
        landmark.status = "gone"
        self.objects.pop(landmark.id, None)
        self.absent.pop(landmark.id, None)
        self.touch("points", landmark.id)
        self.touch("picture", landmark.id)

    def put_level(self, level: Level) -> None:
        self.level_index.put(level, level.bounds)
        self.touch("surface", level.id)

    def drop_level(self, level: Level) -> None:
        self.level_index.discard(level)
        if self.surfaces.pop(level.id, None):
            for landmark in self.object_index.near(level.bounds):
                if landmark.surface == level.id:
                    landmark.surface, landmark.settled_update = None, 0
                    self.touch("object", landmark.id)
            self.touch("surface", level.id)

    def record(self, kind: Change, landmark: Landmark, into: int | None = None) -> None:
        self.last_event += 1
        self.labels.add(landmark.label)
        self.history[self.last_event] = WorldEvent(
            kind, landmark.id, landmark.label, landmark.position, self.stamp_ns, into
        )
        if into:
            self.merged[landmark.id] = into
        self.touch("event", self.last_event)
        self.touch("object", landmark.id)
        if oldest := self.history.pop(self.last_event - MAX_HISTORY, None):
            self.touch("event", self.last_event - MAX_HISTORY)
            if oldest.into:
                self.merged.pop(oldest.object, None)

    def resolve(self, number: int) -> Landmark | None:
        """The object that an id stands for, even after a merge."""
        while number in self.merged:
            number = self.merged[number]
        return self.objects.get(number)
