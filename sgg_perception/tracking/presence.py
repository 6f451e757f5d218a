"""What a frame shows at the place of an object that was not detected in it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sgg_perception.boxes import area
from sgg_perception.geometry.free_space import are_vacant
from sgg_perception.geometry.projection import Array, DepthCamera, grid_spots, pixels_in
from sgg_perception.tracking.colours import OTHER_COLOUR, SAME_COLOUR, colour_gap, palettes
from sgg_perception.tracking.state import WELL_COVERED, clipped, sides

_IN_VIEW_SHARE = 0.7
"""A place is in view if this share of its box is in the image..."""
_OCCLUDED_SHARE = 0.4
"""...and less than this share of its middle has something in front."""
_CARRIED_SIDES = 0.25
"""A box that the camera's motion has carried further may simply have missed its object."""
_LARGE_SHARE = 0.15
"""A truncated object is measured well enough if its box spans this share of the image."""
_MIDDLE = grid_spots(3, margin=0.1)


class Presence(NamedTuple):
    """One flag for each object."""

    in_view: Array
    """Its place is in the image, and nothing is known to stand in front."""
    unchanged: Array
    """Its place looks as it did, and unlike the background."""
    changed: Array
    empty: Array
    """The background shows where it was."""


def look_for(
    state: Array, rgb: Array, camera: DepthCamera | None, is_recent: Array, drift: Array
) -> Presence:
    """Look at each object's expected place. Colours count only where `is_recent`.

    `drift` is how many metres each place may be off; it is infinite for one not to be trusted.
    """
    boxes, solids = state["box"], state["solid"]
    shortest = sides(boxes).min(1)
    in_view = area(clipped(boxes, rgb.shape[1], rgb.shape[0])) > _IN_VIEW_SHARE * area(boxes)
    inside, around = palettes(rgb, boxes)
    change, backdrop = colour_gap(inside, state["inside"]), colour_gap(around, state["around"])
    stood_out = colour_gap(state["inside"], state["around"])

    empty = is_recent & (change > SAME_COLOUR) & (backdrop < SAME_COLOUR / 2)
    empty &= colour_gap(inside, around) < np.minimum(change / 2, SAME_COLOUR)
    empty &= state["carried"] < _CARRIED_SIDES * shortest
    looks_the_same = is_recent & (change < np.minimum(stood_out / 2, SAME_COLOUR))
    if camera is not None and not looks_the_same.all():
        placed = solids["valid"]
        in_view &= ~(placed & _is_occluded(boxes, solids, camera))
        # Depth cannot tell a sheet of paper from the table, so there the colours decide.
        is_flat = (solids["high"] - solids["low"]).min(1) < solids["tolerance"]
        # A sliver at the border or between holes is too poorly measured to be looked for.
        is_large = shortest > _LARGE_SHARE * min(rgb.shape[:2])
        is_sound = placed & (state["whole"] | (is_large & (solids["coverage"] > WELL_COVERED)))
        is_free = are_vacant(solids["points"], camera, np.where(is_sound, drift, np.inf))
        empty = is_free | (empty & (is_flat | ~placed))
    empty &= in_view & ~looks_the_same
    changed = is_recent & in_view & (change - backdrop > OTHER_COLOUR)
    return Presence(in_view, in_view & looks_the_same, changed, empty)


def _is_occluded(boxes: Array, solids: Array, camera: DepthCamera) -> Array:
    nearest = camera.project(solids["points"])[2].min(1) - 2 * solids["tolerance"]
    depth = camera.read(*pixels_in(boxes, _MIDDLE))
    return np.asarray(((depth > 0) & (depth < nearest[:, None])).mean(1) > _OCCLUDED_SHARE)
