"""Finds level surfaces in each view, and keeps the known ones up to date."""

from __future__ import annotations

import cv2
import numpy as np

from sgg_perception.geometry.projection import Array
from sgg_perception.world.contents import Contents
from sgg_perception.world.level import LEAST_AREA, SAME_HEIGHT, Level
from sgg_perception.world.observation import REACH, Observation
from sgg_perception.world.support import choose_owner

_CELL, _FLOOR_CELL = 0.025, 0.05
_LEAST_SAMPLES = 25
_LEAST_VIEWS = 2
_TRIES = 4
_BAND = 0.02
_STEEPEST = 0.12
"""The greatest slope of a patch that counts as level."""
_SHARED_AREA = 0.05
"""Two surfaces of one height are one if this share of the smaller lies on the other."""


def fuse_levels(contents: Contents, view: Observation) -> None:
    """The work of a frame is bounded: surfaces take turns, and at most one is new."""
    levels = contents.level_index.near(view.bounds)
    # Searches are unevenly spaced, so that no camera of a rig always misses its turn.
    is_searching = view.is_trusted and (not levels or contents.updates % 5 in (0, 2))
    seed = _new_level(view, levels, contents.updates) if is_searching else None
    if seed is not None:
        levels.append(seed)
        _update(contents, seed, view, levels)
        return
    x0, y0, x1, y1 = view.bounds
    for level in sorted(levels, key=lambda each: -_urgency(contents, each))[:_TRIES]:
        left, near, right, far = level.bounds
        level.fused_update = contents.updates
        is_close = left < x1 and near < y1 and right > x0 and far > y0
        if is_close and _update(contents, level, view, levels):
            return


def _urgency(contents: Contents, level: Level) -> float:
    """Things are put on a table more often than on the floor, or on a box."""
    worth = 1 if level.is_floor else 1 + 2 * min(level.area, 1)
    return (contents.updates - level.fused_update) * (worth if level.id else 4)


def _update(contents: Contents, level: Level, view: Observation, levels: list[Level]) -> bool:
    """Returns whether it is in view."""
    views = level.views
    if not level.observe(view):
        return False
    level.fused_update = contents.updates
    if level.views > views:
        level.placed_by, level.placed_at = view.source, view.update.tick.now
    level.trace()
    has_failed = level.id or level.views == views or level.views > 3 * _LEAST_VIEWS
    if level.area < LEAST_AREA / 2 and has_failed:
        contents.drop_level(level)
        return True
    if not level.id and level.area >= LEAST_AREA and level.views >= _LEAST_VIEWS:
        level.id = contents.last_surface = contents.last_surface + 1
        contents.surfaces[level.id] = level
    if level.id:
        choose_owner(contents, level)
    contents.put_level(level)
    _merge(contents, level, levels)
    return True


def _merge(contents: Contents, level: Level, levels: list[Level]) -> None:
    for other in levels:
        if other is not level and abs(other.height - level.height) < SAME_HEIGHT:
            keeper, lost = sorted((level, other), key=lambda each: each.id or np.inf)
            spots = lost.spots()
            shared = (keeper.evidence_at(spots) > 0).sum() * lost.cell**2
            is_one = shared > _SHARED_AREA * max(min(keeper.area, lost.area), LEAST_AREA)
            if is_one and keeper.include(spots, lost.evidence_at(spots)):
                keeper.trace()
                contents.drop_level(lost)
                contents.put_level(keeper)
                return


def _new_level(view: Observation, levels: list[Level], turn: int) -> Level | None:
    """The largest level patch in view that is no part of a known surface."""
    grid, origin = view.grid, view.camera.origin
    free = grid.level & (grid.heights < origin[2] - 0.15) & (grid.depth < REACH)
    cells = np.flatnonzero(free)
    heights, spots = grid.heights.take(cells), grid.offsets[:2].reshape(2, -1).T[cells] + origin[:2]
    is_new = np.ones(len(cells), bool)
    for level in levels:
        close = np.flatnonzero(abs(heights - level.height) < SAME_HEIGHT)
        if len(close):
            is_new[close[level.evidence_at(spots[close]) != 0]] = False
    if is_new.sum() < _LEAST_SAMPLES:
        return None
    cells, heights, spots = cells[is_new], heights[is_new], spots[is_new]
    bands = ((heights - heights.min()) / _BAND).astype(np.intp)
    counts = np.convolve(np.bincount(bands), (1, 1))
    # Heights take turns, so that one patch that never qualifies cannot hide the others.
    peaks = [band for band in _peaks(counts) if counts[band] >= _LEAST_SAMPLES][:3]
    if not peaks:
        return None
    band = peaks[turn // 2 % len(peaks)]
    mask: Array = np.zeros(free.shape, np.uint8)
    mask.flat[cells[(bands == band) | (bands == band - 1)]] = 1
    mask = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    pieces = cv2.connectedComponents(mask, connectivity=4)[1].take(cells)
    sizes = np.bincount(pieces, pieces > 0)
    patch = pieces == sizes.argmax()
    if sizes.max() < _LEAST_SAMPLES or not _is_surface(spots[patch], heights[patch]):
        return None
    height = float(np.median(heights[patch]))
    cell = _CELL if grid.has_readings_under(height) else _FLOOR_CELL
    level = Level(height, cell, spots[patch].mean(0))
    # Far cells are sparse, and a long patch may not fit at once. The surface grows from its middle.
    level.include(spots[patch & (abs(spots - level.origin).max(1) < 2)])
    return level


def _peaks(counts: Array) -> list[int]:
    padded = np.concatenate([[0], counts, [0]])
    peaks = np.flatnonzero((counts >= padded[:-2]) & (counts > padded[2:]))
    return list(peaks[np.argsort(-counts[peaks])].tolist())


def _is_surface(spots: Array, heights: Array) -> bool:
    """Whether a patch is wide both ways, and does not slope."""
    spread = np.cov(np.vstack([spots.T, heights]))
    narrow, wide = np.sqrt(12 * np.linalg.eigvalsh(spread[:2, :2]).clip(0))
    if narrow < 0.12 or narrow * wide < LEAST_AREA:
        return False
    return bool(np.hypot(*np.linalg.solve(spread[:2, :2], spread[:2, 2])) < _STEEPEST)
