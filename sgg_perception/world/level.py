"""A level surface as a raster: where it is, where it is not, and where it was last seen bare."""

from __future__ import annotations

from dataclasses import dataclass, field
from math import atan2

import cv2
import numpy as np

from sgg_perception.geometry.projection import Array
from sgg_perception.geometry.solids import noise
from sgg_perception.world.grid_index import Bounds
from sgg_perception.world.landmark import as_polygon
from sgg_perception.world.observation import REACH, Observation
from sgg_perception.world.upright_box import fit_box, turn
from sgg_perception.world_state import WorldSurface

SAME_HEIGHT = 0.05
HEADROOM = 0.35
"""What is less than this many metres over a spot keeps it from being free."""
LEAST_AREA = 0.06
_MOST_CELLS = 256
"""Along a side. A floor that is wider becomes several surfaces."""
_GROWTH = 0.6
"""How far beyond its known part a surface is looked for, in metres."""
_HIDDEN_GAP = 0.35
"""A gap that was never seen into belongs to the outline, if it is narrower than this."""
_FIRM, _MOST_EVIDENCE = 2, 5
_SQUARE, _WIDE_SQUARE = np.ones((3, 3), np.uint8), np.ones((5, 5), np.uint8)


@dataclass(eq=False)
class Level:
    height: float
    cell: float
    origin: Array
    """The x and y of the first cell's centre."""
    yaw: float = 0.0
    evidence: Array = field(default_factory=lambda: np.zeros((1, 1), np.int8))
    """Rows along y: the views that showed the surface, less those that saw through it."""
    bare: Array = field(default_factory=lambda: np.zeros((1, 1), bool))
    id: int = 0
    owner: int | None = None
    views: int = 0
    is_raised: bool = False
    """Whether anything was ever seen well below it."""

    outline: Array = field(default_factory=lambda: np.zeros((0, 2)))
    area: float = 0.0
    placed_by: tuple[str, int] | None = None
    placed_at: float = 0.0
    fused_update: int = 0

    @property
    def is_floor(self) -> bool:
        return not self.is_raised and self.owner is None

    @property
    def firm(self) -> Array:
        return np.asarray(self.evidence >= _FIRM)

    @property
    def bounds(self) -> Bounds:
        rows, columns = self.evidence.shape
        ends = self.to_world(np.array([(0, 0), (columns, 0), (0, rows), (columns, rows)]))
        (x0, y0), (x1, y1) = ends.min(0).tolist(), ends.max(0).tolist()
        return x0, y0, x1, y1

    def to_world(self, cells: Array) -> Array:
        """... x 2 columns and rows as x and y."""
        return np.asarray(cells @ (self.cell * turn(self.yaw).T) + self.origin)

    def to_cells(self, spots: Array) -> Array:
        return np.array(np.rint((spots - self.origin) @ (turn(self.yaw) / self.cell)), np.intp)

    def evidence_at(self, spots: Array) -> Array:
        cells, inside = self._within(self.to_cells(spots))
        evidence = np.zeros(len(spots), np.int8)
        evidence[inside] = self.evidence[cells]
        return evidence

    def spots(self) -> Array:
        """The x and y of each cell that has shown the surface."""
        return self.to_world(np.argwhere(self.evidence > 0)[:, ::-1])

    def inset(self, x: float, y: float) -> float:
        """How many metres a spot lies within the outline; negative outside it."""
        outline = (self.outline - (x, y)).astype(np.float32)
        return float(cv2.pointPolygonTest(outline, (0, 0), True)) if len(outline) else -np.inf

    def include(self, spots: Array, evidence: Array | int = 1) -> bool:
        """Add spots of the surface, unless they would make the raster too large."""
        if not self._make_room(self.to_cells(spots)):
            return False
        cells, _ = self._within(self.to_cells(spots))
        self.evidence[cells] = np.maximum(self.evidence[cells], evidence)
        return True

    def observe(self, view: Observation) -> bool:
        """Follow the ray to each cell in view. It ends there, goes further, or is stopped short.

        Returns whether any of the surface is in view.
        """
        camera, grid = view.camera, view.grid
        drop = self.height - camera.origin[2]
        x0, y0, x1, y1 = view.bounds
        ends = self.to_cells(np.array([(x0, y0), (x0, y1), (x1, y0), (x1, y1)]))
        (left, top), (right, bottom) = ends.min(0).clip(0), (ends.max(0) + 1).clip(0)
        window = np.s_[top:bottom, left:right]
        evidence, bare = self.evidence[window], self.bare[window]
        if drop > -0.1 or not evidence.size:
            return False
        across = np.arange(left, left + evidence.shape[1])
        down = np.arange(top, top + len(evidence))[:, None]
        steps, first = self.cell * turn(self.yaw), self.origin - camera.origin[:2]
        offsets = np.full((3, *evidence.shape), drop, np.float32)
        for axis in (0, 1):
            offsets[axis] = first[axis] + steps[axis, 0] * across + steps[axis, 1] * down
        columns, rows, expected = camera.project_offsets(offsets)
        height, width = camera.depth.shape
        shown = (columns >= 0) & (columns < width - 1) & (rows >= 0) & (rows < height - 1)
        shown &= expected < REACH
        if not (shown & (evidence > 0)).any():
            return False
        columns, rows = ((axis[shown] + 0.5).astype(np.int32) for axis in (columns, rows))
        depth = camera.read(columns, rows)
        travel = depth / expected[shown]
        rise = np.where(depth > 0, drop * (travel - 1), np.nan)
        is_level = grid.level_at(columns, rows)

        # A pose that tilts a little lifts or lowers the whole surface in this view.
        known = is_level & (evidence[shown] > 0) & (abs(rise) < SAME_HEIGHT)
        if known.sum() * self.cell**2 > LEAST_AREA / 4:
            offset = float(np.sort(rise[known])[known.sum() // 2])
            self.views += 1
            self.height += offset / min(self.views, 30)
            rise -= offset
        tolerance = 1.5 * noise(depth)
        lies, passes = np.zeros((2, *evidence.shape), bool)
        lies[shown] = is_level & (abs(rise) < tolerance)
        passes[shown] = rise < -tolerance - SAME_HEIGHT / 2
        lies &= _joined(lies, evidence > 0, passes)
        evidence += lies.view(np.int8) - passes.view(np.int8)
        evidence.clip(-_FIRM, _MOST_EVIDENCE, out=evidence)
        bare |= lies
        bare &= ~passes
        stopped = (rise > tolerance) & (rise < HEADROOM)
        obstacles = (offsets[:2, shown][:, stopped] * travel[stopped]).T + camera.origin[:2]
        self.bare[self._within(self.to_cells(obstacles))[0]] = False
        self.is_raised |= grid.has_readings_under(self.height)
        x, y, w, h = cv2.boundingRect((self.evidence > 0).view(np.uint8))
        self._make_room(np.array([(x, y), (x + w - 1, y + h - 1)]))
        return True

    def trace(self) -> None:
        """Find the outline of its largest piece."""
        firm = cv2.morphologyEx(self.firm.view(np.uint8), cv2.MORPH_CLOSE, _SQUARE)
        gap = np.ones((round(_HIDDEN_GAP / self.cell) | 1,) * 2, np.uint8)
        whole: Array = np.where(
            self.evidence < 0, firm, cv2.morphologyEx(firm, cv2.MORPH_CLOSE, gap)
        )
        whole = cv2.morphologyEx(whole, cv2.MORPH_OPEN, _WIDE_SQUARE)
        contours, _ = cv2.findContours(whole, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        self.outline, self.area = np.zeros((0, 2)), 0.0
        if contours:
            largest = cv2.approxPolyDP(max(contours, key=cv2.contourArea), 1.0, True)
            self.area = cv2.contourArea(largest) * self.cell**2
            self.outline = self.to_world(largest[::-1, 0])

    def box(self) -> Array:
        """The flat box around its outline."""
        shares = np.linspace(0, 1, 8, endpoint=False)[:, None, None]
        sides = np.roll(self.outline, -1, 0) - self.outline
        spots = (self.outline + shares * sides).transpose(1, 0, 2).reshape(-1, 2)
        points = np.column_stack([spots, np.full(len(spots), self.height)])
        return fit_box(points, np.hypot(*sides.T).repeat(len(shares)))

    def move(self, transform: Array) -> None:
        """Follow a rigid motion, as far as a level thing can."""
        middle = np.array(self.evidence.shape[::-1]) / 2
        centre = transform @ (*self.to_world(middle), self.height, 1)
        self.yaw += atan2(transform[1, 0], transform[0, 0])
        self.origin = self.origin + centre[:2] - self.to_world(middle)
        self.height = float(centre[2])
        self.trace()

    def state(self) -> WorldSurface:
        height, polygon = round(self.height, 4), as_polygon(self.outline)
        return WorldSurface(self.id, height, self.owner, self.is_floor, polygon)

    def _within(self, cells: Array) -> tuple[tuple[Array, Array], Array]:
        """The index of those of n x 2 cells that lie on the raster, and which they are."""
        (columns, rows), (height, width) = cells.T, self.evidence.shape
        inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
        return (rows[inside], columns[inside]), inside

    def _make_room(self, cells: Array) -> bool:
        margin, size = round(_GROWTH / self.cell), np.array(self.evidence.shape[::-1])
        before = (margin - cells.min(0)).clip(0)
        after = (cells.max(0) + margin + 1 - size).clip(0)
        fits = size + before + after <= _MOST_CELLS
        before, after = before * fits, after * fits
        if before.any() or after.any():
            pads = (before[1], after[1]), (before[0], after[0])
            self.evidence, self.bare = np.pad(self.evidence, pads), np.pad(self.bare, pads)
            self.origin = self.to_world(-before)
        return bool(fits.all())


def _joined(lies: Array, known: Array, passes: Array) -> Array:
    """The cells that hang together with the known ones. A gap parts two tables of one height."""
    # The rim of a chair's back crosses the height in a line, which is no surface.
    wide: Array = np.asarray(cv2.dilate(lies.view(np.uint8), _SQUARE), np.uint8) & ~passes
    wide = cv2.morphologyEx(np.asarray(wide | known, np.uint8), cv2.MORPH_OPEN, _WIDE_SQUARE)
    count, pieces = cv2.connectedComponents(wide, connectivity=4)
    is_joined = np.zeros(count, bool)
    is_joined[pieces[known]] = True
    is_joined[0] = False
    return np.asarray(is_joined[pieces] | known)
