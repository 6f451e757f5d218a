"""What a frame shows at the place of an object that was not detected in it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sgg_perception.boxes import area
from sgg_perception.geometry.projection import Array, DepthCamera, grid_spots, pixels_in
from sgg_perception.geometry.solids import noise
from sgg_perception.tracking.state import clipped, colour_gap, palettes

SAME_COLOUR = 20
OTHER_COLOUR = 45
_AIM = 0.01
"""How far a pose may misdirect a ray, in radians."""
_CROSS = np.array([[0, 1, -1, 0, 0], [0, 0, 0, 1, -1]])
_CENTRE = grid_spots(3, margin=0.1)


class Presence(NamedTuple):
    """One flag for each object."""

    in_view: Array
    """Its place is in the image, and nothing is known to stand in front."""
    unchanged: Array
    """Its place looks as it did, and unlike the background."""
    changed: Array
    empty: Array
    """The background shows where it was."""


def look_for(state: Array, rgb: Array, camera: DepthCamera | None, is_fresh: Array) -> Presence:
    """Look at each object's expected place. Colours count only where `is_fresh`."""
    boxes, solids = state["box"], state["solid"]
    in_view = area(clipped(boxes, rgb.shape[1], rgb.shape[0])) > 0.7 * area(boxes)
    inside, around = palettes(rgb, boxes)
    change, backdrop = colour_gap(inside, state["inside"]), colour_gap(around, state["around"])
    stood_out = colour_gap(state["inside"], state["around"])
    like_backdrop = colour_gap(inside, around)

    empty = is_fresh & (change > SAME_COLOUR) & (backdrop < SAME_COLOUR / 2)
    empty &= like_backdrop < np.minimum(change / 2, SAME_COLOUR)
    # Once the camera has moved, the box may simply have missed the object.
    empty &= state["carried"] < (boxes[:, 2:] - boxes[:, :2]).min(1) / 4
    looks_the_same = is_fresh & (change < np.minimum(stood_out / 2, SAME_COLOUR))
    if camera is not None and not looks_the_same.all():
        placed = solids["valid"]
        in_view &= ~(placed & _is_hidden(boxes, solids, camera))
        # Depth cannot tell a sheet of paper from the table, so there the colours decide.
        is_flat = (solids["high"] - solids["low"]).min(1) < solids["tolerance"]
        # A sliver at the border or between holes is too poorly measured to be looked for.
        is_large = (boxes[:, 2:] - boxes[:, :2]).min(1) > 0.15 * min(rgb.shape[:2])
        is_sound = placed & (state["whole"] | is_large)
        empty = (is_sound & _is_seen_through(solids, camera)) | (empty & (is_flat | ~placed))
    empty &= in_view & ~looks_the_same
    changed = is_fresh & in_view & (change - backdrop > OTHER_COLOUR)
    return Presence(in_view, in_view & looks_the_same, changed, empty)


def _is_hidden(boxes: Array, solids: Array, camera: DepthCamera) -> Array:
    nearest = camera.project(solids["points"])[2].min(1) - 2 * solids["tolerance"]
    depth = camera.read(*pixels_in(boxes, _CENTRE))
    return np.asarray(((depth > 0) & (depth < nearest[:, None])).mean(1) > 0.4)


def _is_seen_through(solids: Array, camera: DepthCamera) -> Array:
    """Whether the rays to most of an object's points, and those beside them, now go further."""
    columns, rows, expected = camera.project(solids["points"])
    reach = _CROSS * max(1, round(_AIM * camera.intrinsics.fx))
    depth = camera.read(
        np.rint(columns).clip(-1e6, 1e6).astype(np.int64)[..., None] + reach[0],
        np.rint(rows).clip(-1e6, 1e6).astype(np.int64)[..., None] + reach[1],
    )
    # A hole in the depth is no evidence: black and shiny things make them.
    nearest = np.where(depth > 0, depth, np.inf).min(-1)
    measured = np.isfinite(nearest)
    passed = measured & (nearest > expected * (1 + _AIM / 2) + 2 * noise(expected))
    return np.asarray((passed.mean(1) >= 0.4) & (passed.sum(1) >= 0.65 * measured.sum(1)))
