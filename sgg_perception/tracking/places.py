"""Where tracks are in 3D: what a new measurement changes, and what a correction of the map does."""

from __future__ import annotations

import numpy as np

from sgg_perception.boxes import area, intersection
from sgg_perception.geometry.projection import Array, DepthCamera
from sgg_perception.geometry.solids import centres
from sgg_perception.graph import UNKNOWN
from sgg_perception.tracking.pose_check import Correction
from sgg_perception.tracking.state import clipped, projected_boxes, sides

_STAYED_OVERLAP = 0.3
"""An object has stayed if this share of its box is where its old place projects to."""
_FILLED_SHARE = 0.4
"""One solid fills another's room if they share this much of its volume."""


def fuse_places(old: Array, new: Array, camera: DepthCamera) -> None:
    """Keep in `new` what the tracks' `old` solids knew better."""
    was, now = old["solid"], new["solid"]
    both = was["valid"] & now["valid"]
    # A surface is only looked for under detected objects, and stays when they go.
    level, tolerance = was["support_z"], now["tolerance"]
    bare = both & np.isnan(now["support_z"]) & (level > now["low"][:, 2] - tolerance)
    bare &= level < now["high"][:, 2] + tolerance
    now["support_z"][bare] = level[bare]
    if new["whole"].all():
        return
    # A table that runs out of the image goes on where it was seen before.
    goes_on = both & ~new["whole"] & (abs(level - now["support_z"]) < tolerance)
    for side, further in ("low", np.minimum), ("high", np.maximum):
        now[side][goes_on, :2] = further(now[side], was[side])[goes_on, :2]

    # What is left of an object at the border, or between holes, says less than the whole did.
    truncated = was["valid"] & (~now["valid"] | (old["whole"] & ~new["whole"] & ~goes_on))
    if truncated.any():
        expected = projected_boxes(old, camera)
        # A pose that is a little off would put the last sliver of an object outside the image.
        margin = np.tile(sides(expected), 2) * (-1, -1, 1, 1) / 2
        expected = clipped(expected + margin, *camera.depth.shape[::-1])
        shared = intersection(expected[:, None], new["box"][:, None])[:, 0, 0]
        stayed = shared > _STAYED_OVERLAP * np.minimum(area(expected), area(new["box"]))
        gap = np.maximum(was["low"] - now["high"], now["low"] - was["high"]).max(1)
        # The camera has moved since, so the old solid's front and back are measured anew.
        middle = (centres(was) - camera.origin) @ camera.forward
        half = (was["back"] - was["front"]) / 2
        was["front"], was["back"] = middle - half, middle + half
        keep_places(old, new, truncated & stayed & (~now["valid"] | (gap < 2 * was["tolerance"])))


def keep_places(old: Array, new: Array, rows: Array | slice) -> None:
    for name in ("solid", "face", "whole", "placed_at"):
        new[name][rows] = old[name][rows]


def correct_places(state: Array, correction: Correction) -> None:
    """Move the solids with the scene. They stay aligned to the axes."""
    if not len(state):
        return
    solids = state["solid"]
    parts, state["placed_at"] = correction.shares(state["placed_at"])
    turns, shifts = parts[:, :3, :3], parts[:, :3, 3]
    before = centres(solids)
    after = (turns @ before[..., None])[..., 0] + shifts
    # The box around a turned box would grow with each correction. This one keeps its diagonal.
    halves = np.sqrt(turns**2 @ (solids["high"] - before)[..., None] ** 2)[..., 0]
    solids["low"], solids["high"] = after - halves, after + halves
    solids["support_z"] += (after - before)[:, 2]
    solids["points"] = solids["points"] @ turns.transpose(0, 2, 1) + shifts[:, None]


def are_taken(solids: Array, labels: Array, unseen: Array, visible: Array) -> Array:
    """For each unseen track, whether a visible one fills its room. One object is one node."""
    visible = visible & solids["valid"]
    own, others = solids[unseen], solids[visible]
    pad = own["tolerance"][:, None, None] / 2
    low, high = own["low"][:, None] - pad, own["high"][:, None] + pad
    other_low, other_high = others["low"] - pad, others["high"] + pad
    shared = np.maximum(np.minimum(high, other_high) - np.maximum(low, other_low), 0).prod(-1)
    volume, other_volume = (high - low).prod(-1), (other_high - other_low).prod(-1)
    # A part of a chair is that chair; an unknown thing on its seat is not.
    same_class = (labels[unseen, None] == labels[visible]) & (labels[visible] != UNKNOWN)
    fills = shared > _FILLED_SHARE * np.where(same_class, volume, np.maximum(volume, other_volume))
    is_level = abs(own["support_z"][:, None] - others["support_z"]) < own["tolerance"][:, None]
    return np.asarray(own["valid"] & (fills | (is_level & (shared > 0))).any(1))
