"""What one frame of one camera tells the world."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sgg_perception.boxes import share_inside
from sgg_perception.detections import Detections
from sgg_perception.frame import Frame
from sgg_perception.geometry.class_facts import PERSON, WIDEST
from sgg_perception.geometry.projection import Array, DepthCamera
from sgg_perception.geometry.surfaces import LevelGrid, level_grid
from sgg_perception.graph import Node
from sgg_perception.tracking.colours import colour_gap, palettes
from sgg_perception.tracking.state import are_whole
from sgg_perception.tracking.tracker import Update
from sgg_perception.world.grid_index import Bounds
from sgg_perception.world.look import Look

REACH = 5.0
"""Metres. Depth from further away is too rough to build on."""
_LONGEST_STEP = 0.35
"""A frame counts for at most this many seconds of evidence."""
_GRID_COLUMNS = 64
_WORN = 0.05
"""Metres by which what a person wears or holds may stand out from the person."""
_LARGEST_UNKNOWN = 2.2
"""Metres. Anything nameless that is longer is a stretch of wall or floor."""


class Sighting(NamedTuple):
    node: Node
    """As the camera's graph has it."""
    outline: Array
    solid: Array
    offsets: Array
    """Its depth samples less the camera's origin, with zeros for those that are not its own."""
    look: Look
    contrast: float
    """The `colour_gap` to its surroundings."""
    is_whole: bool
    is_moving: bool


@dataclass(frozen=True, eq=False)
class Observation:
    source: tuple[str, int]
    """The camera and its epoch, within which node ids and the clock hold."""
    frame: Frame
    camera: DepthCamera
    seen: Detections
    update: Update
    nodes: dict[int, Node]
    """Those of the camera's graph that this frame detected, by id."""

    @property
    def seconds(self) -> float:
        return min(self.update.tick.step, _LONGEST_STEP)

    @property
    def is_trusted(self) -> bool:
        """Whether the pose fits the picture. If not, nothing new starts and nothing is missed."""
        return self.update.verdict.is_trusted

    @cached_property
    def grid(self) -> LevelGrid:
        return level_grid(self.camera, _GRID_COLUMNS)

    @cached_property
    def bounds(self) -> Bounds:
        """Of the camera and all that it shows within reach."""
        flat, (x, y) = self.grid.offsets[:2].reshape(2, -1), self.camera.origin[:2].tolist()
        x0, y0 = (min(max(low, -REACH), 0) for low in flat.min(1).tolist())
        x1, y1 = (max(min(high, REACH), 0) for high in flat.max(1).tolist())
        return x + x0, y + y0, x + x1, y + y1

    @cached_property
    def sightings(self) -> list[Sighting]:
        """The measured objects of the graph, but for people and what they wear or carry."""
        seen, ids = self.seen, self.update.ids
        solids = seen.solid
        usable = solids["valid"] & (solids["depth"] < REACH) & (seen.source != "surface")
        sides = (solids["high"] - solids["low"]).T[:2]
        lengths = np.hypot(*sides)
        usable &= sides.max(0) <= [WIDEST.get(label, np.inf) for label in seen.label.tolist()]
        usable &= ~(seen.unknown & (lengths > _LARGEST_UNKNOWN)) & ~self._are_part_of_people()
        rows = [
            (row, node)
            for row in np.flatnonzero(usable).tolist()
            if (node := self.nodes.get(ids.get(seen.id[row], -1)))
            and node.label != PERSON
            and node.source != "surface"
        ]
        if not rows:
            return []
        inside, around = palettes(self.frame.rgb, seen.box)
        colours, contrasts = inside[..., inside.shape[-1] // 2], colour_gap(inside, around).tolist()
        whole = are_whole(seen, self.frame.rgb, self.camera).tolist()
        return [
            Sighting(
                node,
                seen.box[row],
                solids[row],
                seen.offsets[row],
                Look(colours[row].copy())
                if node.appearance is None
                else Look(colours[row].copy(), node.appearance[None]),
                contrasts[row],
                whole[row],
                node.id in self.update.moving,
            )
            for row, node in rows
        ]

    def points_of(self, sighting: Sighting) -> Array:
        return np.asarray(sighting.offsets[sighting.offsets.any(1)] + self.camera.origin)

    def _are_part_of_people(self) -> Array:
        seen = self.seen
        people = (seen.label == PERSON) & seen.sure & seen.solid["valid"]
        if not people.any():
            return np.asarray(people)
        points, bodies = seen.solid["points"][:, None], seen.solid[people]
        low, high = bodies["low"][:, None] - _WORN, bodies["high"][:, None] + _WORN
        within = (points >= low) & (points <= high)
        in_outline = share_inside(seen.box, seen.box[people]) > 0.8
        return np.asarray(people | (in_outline & (within.all(-1).mean(-1) > 0.7)).any(1))
