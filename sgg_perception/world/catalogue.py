"""What a planner asks for objects by, as columns, so that a search goes through all at once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from sgg_perception.geometry.projection import Array
from sgg_perception.spelling import snake_case
from sgg_perception.world.landmark import Landmark
from sgg_perception.world.look import COLOURS, SKETCH

_ROW = np.dtype(
    [
        *((name, np.int64) for name in ("id", "label", "colour", "on", "part_of")),
        ("gone", bool),
        ("position", np.float64, 3),
        ("rgb", np.float32, 3),
    ],
    align=True,
)
_MOST_STALE = 64


class Catalogue:
    """It follows `objects`, given the ids of those that have changed. A free row has the id 0."""

    def __init__(self, objects: Mapping[int, Landmark]) -> None:
        self.stale: set[int] = set()
        self._objects = objects
        self._table: Array = np.zeros(0, _ROW)
        self._sketches: Array = np.zeros((0, SKETCH), np.float32)
        self._rows: dict[int, int] = {}
        self._free: list[int] = []
        self._labels: dict[str, int] = {}

    def find(
        self,
        *,
        label: str,
        colour: str,
        on: int,
        part_of: int,
        like: Landmark | None,
        near: Sequence[float],
        radius: float,
        gone: bool,
        limit: int,
    ) -> list[Landmark]:
        """Those that are present come first. A `near` without z measures on the floor plan."""
        self.refresh()
        table = self._table
        offsets = table["position"][:, : len(near)] - near
        distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        fits = (table["id"] > 0) & (gone | ~table["gone"]) & (distances <= (radius or np.inf))
        if label:
            fits &= table["label"] == self._labels.get(label, -1)
        if colour:
            fits &= table["colour"] == COLOURS.index(colour)
        if on:
            fits &= table["on"] == on
        if like:
            fits &= table["id"] != like.id
            fits &= like.look.are_like(self._sketches @ like.look.sketch, table["rgb"])
        # A part is found by its name, its whole or another part, and is no thing to tidy away.
        if part_of or not (label or (like and like.part_of)):
            fits &= table["part_of"] == part_of
        rows = np.flatnonzero(fits)
        ranks = distances[rows] + table["gone"][rows] * (distances.max(initial=0) + 1)
        if len(rows) > limit:
            is_early = ranks <= np.partition(ranks, limit - 1)[limit - 1]
            rows, ranks = rows[is_early], ranks[is_early]
        ids = table["id"][rows]
        return [self._objects[each] for each in ids[np.lexsort((ids, ranks))[:limit]].tolist()]

    def keep_up(self) -> None:
        """Call this after each frame, so that no search has much to catch up on."""
        if len(self.stale) > _MOST_STALE:
            self.refresh()

    def refresh(self) -> None:
        for number in self.stale:
            if (landmark := self._objects.get(number)) is not None:
                self._write(landmark)
            elif number in self._rows:
                self._free.append(self._rows.pop(number))
                self._table["id"][self._free[-1]] = 0
        self.stale.clear()

    def _write(self, landmark: Landmark) -> None:
        if (row := self._rows.get(landmark.id)) is None:
            row = self._rows[landmark.id] = self._free_row()
        look = landmark.look
        self._table[row] = (
            landmark.id,
            self._labels.setdefault(snake_case(landmark.label), len(self._labels)),
            COLOURS.index(look.colour),
            landmark.on or 0,
            landmark.part_of or 0,
            landmark.status == "gone",
            landmark.box[:3],
            look.rgb,
        )
        self._sketches[row] = look.sketch

    def _free_row(self) -> int:
        if not self._free:
            count, more = len(self._table), len(self._table) // 4 + 64
            self._table = np.concatenate([self._table, np.zeros(more, _ROW)])
            self._sketches = np.pad(self._sketches, ((0, more), (0, 0)))
            self._free += range(count, count + more)
        return self._free.pop()
