"""Finds what is near a place, at a cost that does not depend on how much is elsewhere."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import product
from math import floor
from typing import Generic, TypeVar

Item = TypeVar("Item", bound=Hashable)
Bounds = tuple[float, float, float, float]
"""The least x and y, then the greatest."""


def around(x: float, y: float, reach: float) -> Bounds:
    return x - reach, y - reach, x + reach, y + reach


class GridIndex(Generic[Item]):
    """Its answers come in an order that depends only on what was put in."""

    def __init__(self, cell: float) -> None:
        self._cell = cell
        self._items: dict[tuple[int, int], dict[Item, None]] = {}
        self._cells: dict[Item, list[tuple[int, int]]] = {}

    def put(self, item: Item, bounds: Bounds) -> None:
        cells = self._cells_in(bounds)
        if cells != self._cells.get(item):
            self.discard(item)
            self._cells[item] = cells
            for cell in cells:
                self._items.setdefault(cell, {})[item] = None

    def discard(self, item: Item) -> None:
        for cell in self._cells.pop(item, ()):
            del self._items[cell][item]
            if not self._items[cell]:
                del self._items[cell]

    def near(self, bounds: Bounds) -> list[Item]:
        """All that overlap `bounds`, and some that come close."""
        found: dict[Item, None] = {}
        for cell in self._cells_in(bounds):
            found.update(self._items.get(cell, ()))
        return list(found)

    def _cells_in(self, bounds: Bounds) -> list[tuple[int, int]]:
        x0, y0, x1, y1 = (floor(side / self._cell) for side in bounds)
        return list(product(range(x0, x1 + 1), range(y0, y1 + 1)))
