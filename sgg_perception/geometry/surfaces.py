"""The level surfaces that objects stand on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from sgg_perception.geometry.projection import Array, DepthCamera
from sgg_perception.geometry.solids import enclose, noise

_COLUMNS = 64
_MAX_LEVELS = 6
_SAME_LEVEL, _WELL_UNDER = 0.04, 0.15
_LEAST_CELLS = 12
_SQUARE = np.ones((3, 3), np.uint8)


class Surface(NamedTuple):
    """A connected level patch."""

    box: Array
    solid: Array
    """One `SOLID`, whose `support_z` is the patch's height."""
    holds: Array
    """Indices of the objects that stand on it."""
    cells: Array
    """Which cells of a coarse grid over `box` show it."""
    is_lowest: bool
    """Whether the view shows nothing well below it, as with the floor."""

    def soft_mask(self, side: int) -> Array:
        whole = cv2.morphologyEx(self.cells, cv2.MORPH_CLOSE, _SQUARE)  # Depth has holes.
        return cv2.resize(whole.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA)


class LevelGrid(NamedTuple):
    """The whole depth image, sampled once in each square of `cell` pixels."""

    cell: int
    depth: Array
    offsets: Array
    heights: Array
    """NaN where there is no reading."""
    level: Array

    def level_at(self, columns: Array, rows: Array) -> Array:
        cells = rows // self.cell * self.level.shape[1] + columns // self.cell
        return np.asarray(self.level.take(cells, mode="clip"))

    def has_readings_under(self, height: float) -> bool:
        """Well under it, and more of them than reflections and noise account for."""
        return bool((self.heights < height - _WELL_UNDER).sum() > 0.02 * self.heights.size)


def level_grid(camera: DepthCamera, cells_across: int) -> LevelGrid:
    height, width = camera.depth.shape
    cell = max(1, max(width, height) // cells_across)
    columns = np.arange(cell // 2, width, cell, dtype=np.int32)[None]
    rows = np.arange(cell // 2, height, cell, dtype=np.int32)[:, None]
    depth = camera.read(columns, rows)
    offsets = camera.offsets(columns, rows, depth)
    heights = np.where(depth > 0, offsets[2] + np.float32(camera.origin[2]), np.float32(np.nan))
    return LevelGrid(cell, depth, offsets, heights, _is_level(offsets, heights, noise(depth) / 2))


def find_surfaces(camera: DepthCamera, boxes: Array, ground: Array) -> list[Surface]:
    """The surfaces under n boxes, given the height that each stands at (NaN for none)."""
    levels = sorted(_levels(ground), key=len, reverse=True)[:_MAX_LEVELS]
    if not levels:
        return []
    height, width = camera.depth.shape
    cell, depth, offsets, heights, level = view = level_grid(camera, _COLUMNS)
    tolerance = 2 * noise(depth)

    surfaces = []
    for objects in levels:
        z = float(ground[objects].mean())
        on_level, is_lowest = (
            level & (np.abs(heights - z) < tolerance),
            not view.has_readings_under(z),
        )
        for cells, holds in _patches(on_level, boxes[objects] / cell):
            points = offsets.reshape(3, 1, -1)[..., cells]
            solid = enclose(camera, points, depth.take(cells)[None], np.ones((1, len(cells)), bool))
            solid["support_z"] = ground[objects[holds]].mean()
            y, x = np.divmod(cells, depth.shape[1])
            box = np.array([x.min(), y[0], x.max() + 1, y[-1] + 1], np.float32) * cell
            box = np.minimum(box, (width, height) * 2)
            grid = np.zeros((np.ptp(y) + 1, np.ptp(x) + 1), np.uint8)
            grid[y - y[0], x - x.min()] = 1
            surfaces.append(Surface(box, solid, objects[holds], grid, is_lowest))
    return surfaces


def _levels(ground: Array) -> list[Array]:
    """Indices of the objects, grouped by the height that they stand at."""
    order = np.argsort(ground)[: np.isfinite(ground).sum()]
    breaks = np.flatnonzero(np.diff(ground[order]) > _SAME_LEVEL) + 1
    return np.split(order, breaks) if len(order) else []


def _is_level(offsets: Array, heights: Array, least: Array) -> Array:
    """Cells with no steep rise beside them. A wall crosses every height, but is not level."""
    level = np.ones(heights.shape, bool)
    for first, second in (np.s_[:-1], np.s_[1:]), (np.s_[:, :-1], np.s_[:, 1:]):
        run = sum(abs(axis[first] - axis[second]) for axis in offsets[:2])
        climb, steep = heights[second] - heights[first], 0.7 * run + least[first]
        level[first] &= ~(climb > steep)
        level[second] &= ~(climb < -steep)
    return level


def _patches(on_level: Array, boxes: Array) -> Iterator[tuple[Array, Array]]:
    """Each connected patch that holds some boxes: its flat cell indices, and those boxes'."""
    mask = on_level.view(np.uint8)
    # Lone cells are noise. Holes in the depth, and the objects themselves, do not part a surface.
    mask = mask & (cv2.boxFilter(mask, -1, (3, 3), normalize=False) >= 3)
    joined = cv2.dilate(mask, _SQUARE)
    feet = []
    for x0, y0, x1, y1 in boxes.clip(min=0).astype(int).tolist():
        joined[(y0 + y1) // 2 : y1 + 1, x0 : x1 + 1] = 1
        feet.append(min(y1, mask.shape[0] - 1) * mask.shape[1] + min(x0, mask.shape[1] - 1))
    labels: Array = cv2.connectedComponents(joined)[1]
    under = labels.take(feet)
    labels *= mask
    for label in set(under.tolist()) - {0}:
        cells = np.flatnonzero(labels == label)
        if len(cells) >= _LEAST_CELLS:
            yield cells, np.flatnonzero(under == label)
