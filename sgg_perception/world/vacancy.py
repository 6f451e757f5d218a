"""Whether a view shows an object's place without the object."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from sgg_perception.geometry.free_space import are_vacant, look_along_rays
from sgg_perception.geometry.projection import Array
from sgg_perception.tracking.colours import OTHER_COLOUR, SAME_COLOUR, colour_gap, palettes
from sgg_perception.world.landmark import Landmark
from sgg_perception.world.observation import REACH, Observation
from sgg_perception.world.upright_box import corners, top_of

_MOST_DRIFT = 0.04
"""How many metres an old position is allowed to be off, where the camera cannot vouch for it."""
_LEAST_SEEN = 0.7
"""The share of an object's points that must be in view, not hidden and not in holes."""
_FLAT = 0.04
_LEAST_FLAT_WIDTH = 0.06


def seen_empty(view: Observation, landmarks: Sequence[Landmark]) -> Array:
    """A flag for each. A place that is hidden, out of view or without depth is not empty."""
    if not landmarks:
        return np.zeros(0, bool)
    probes = np.array([landmark.probes for landmark in landmarks])
    placed_at = [each.placed_at if each.placed_by == view.source else -1e9 for each in landmarks]
    drift = view.update.verdict.drift(np.array(placed_at), view.update.tick.now)
    empty = are_vacant(probes, view.camera, np.minimum(drift, _MOST_DRIFT))
    empty &= np.linalg.norm(probes[:, 0] - view.camera.origin, axis=1) < REACH
    for row in np.flatnonzero(empty).tolist():
        # A black chair gives few readings, and some of those are of what lies behind it.
        rays = look_along_rays(landmarks[row].shape.points, view.camera)
        empty[row] = (rays.passed | rays.met).mean() > _LEAST_SEEN
    flat = [
        row
        for row, landmark in enumerate(landmarks)
        if landmark.contrast > OTHER_COLOUR
        and landmark.box[5] < _FLAT
        and landmark.box[4] > _LEAST_FLAT_WIDTH
    ]
    if flat:
        empty[flat] |= _show_bare_surface(view, [landmarks[row] for row in flat], probes[flat])
    return empty


def _show_bare_surface(view: Observation, landmarks: Sequence[Landmark], probes: Array) -> Array:
    """Depth cannot tell a sheet of paper from the table, but its colour stood out from it."""
    tops = [np.column_stack([corners(each.box), [top_of(each.box)] * 4]) for each in landmarks]
    columns, rows, _ = view.camera.project(np.array(tops))
    boxes = np.column_stack([columns.min(1), rows.min(1), columns.max(1), rows.max(1)])
    size = view.frame.width, view.frame.height
    in_view = (boxes[:, :2] > 0).all(1) & (boxes[:, 2:] < size).all(1)
    in_view &= (boxes[:, 2:] - boxes[:, :2]).min(1) > min(size) / 40
    if not in_view.any():
        return np.asarray(in_view)
    in_view &= look_along_rays(probes, view.camera).met.mean(1) > 0.8
    inside, around = palettes(view.frame.rgb, boxes.clip(0, max(size)))
    colours = np.array([landmark.look.rgb for landmark in landmarks])
    has_changed = abs(inside - colours[..., None]).min(2).max(1) > SAME_COLOUR
    return np.asarray(in_view & has_changed & (colour_gap(inside, around) < SAME_COLOUR / 2))
