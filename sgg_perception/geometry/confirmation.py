"""Whether depth shows that a doubtful region is an object: one thing on a level surface."""

from __future__ import annotations

import numpy as np

from sgg_perception.boxes import share_inside, suppress
from sgg_perception.detections import Detections
from sgg_perception.geometry.measurement import Measurement
from sgg_perception.geometry.projection import Array, DepthCamera
from sgg_perception.geometry.sampling import GRID, IN_BOX, IN_RING
from sgg_perception.geometry.solids import noise

_LEAST_HEIGHT = 3
"""In multiples of the depth's noise: about 3 cm at a distance of 1 m."""
_LONGEST_SIDE = 1.0
"""Metres. What is larger is furniture, which the model sees well enough, or a part of the room."""
_LEAST_RING_SEEN, _MOST_RING_JOINED = 0.6, 0.1
_LEAST_SPAN = 0.7
_NESTED = 0.6


def confirmed_by_depth(camera: DepthCamera, seen: Detections, measured: Measurement) -> Array:
    """Which of the `plausible` objects stand free, and are not published in some other way."""
    found = seen.plausible & ~seen.sure
    if found.any():
        found &= _stands_on_level(camera, measured) & _is_whole(measured)
    if found.any():
        found &= ~_repeats_another(seen, measured.solids, found)
    return np.asarray(found)


def _stands_on_level(camera: DepthCamera, measured: Measurement) -> Array:
    solids, normals = measured.solids, measured.planes.normals
    # Without gravity, a level plane is one that faces up the picture, as no wall does.
    is_level = -normals @ camera.pose[2, :3] > 0.9 if camera.has_gravity else normals[:, 1] > 0.4
    clearance = measured.planes.clearance[IN_BOX]
    foot = np.where(measured.kept, clearance, np.inf).min(1)
    is_raised = measured.kept & (clearance > _LEAST_HEIGHT * noise(solids["depth"])[:, None])
    rises = is_raised.sum(1) >= 0.25 * measured.kept.sum(1)
    is_small = (solids["high"] - solids["low"]).max(1) < _LONGEST_SIDE
    return np.asarray(is_level & (abs(foot) < solids["tolerance"]) & rises & is_small)


def _is_whole(measured: Measurement) -> Array:
    """It fills its box and ends there, unlike the foot of a wall or the leg of a chair."""
    grid = measured.kept.reshape(-1, GRID, GRID)
    fills = np.minimum(grid.any(1).mean(1), grid.any(2).mean(1)) >= _LEAST_SPAN
    depth, ring = measured.samples.depth[IN_BOX], measured.samples.depth[IN_RING]
    margin = measured.solids["tolerance"][:, None]
    nearest = np.where(measured.kept, depth, np.inf).min(1, keepdims=True) - margin
    furthest = (measured.kept * depth).max(1, keepdims=True) + margin
    is_raised = measured.planes.clearance[IN_RING] > 2 * noise(ring)
    joined = is_raised & (ring > nearest) & (ring < furthest)
    is_seen = (ring > 0).mean(1) >= _LEAST_RING_SEEN
    return np.asarray(fills & is_seen & (joined.mean(1) <= _MOST_RING_JOINED))


def _repeats_another(seen: Detections, solids: Array, found: Array) -> Array:
    """A part of a better object, or a group around one. What it stands on is neither."""
    rows = np.concatenate([np.flatnonzero(seen.sure), np.flatnonzero(found)])
    inside = share_inside(seen.box[rows], seen.box[rows])
    sizes = ((solids["high"] - solids["low"]).max(1) * solids["valid"])[rows]
    is_support = sizes[:, None] > 2.5 * sizes
    repeats = (np.maximum(inside, inside.T) > _NESTED) & ~is_support & ~seen.sure[rows]
    dropped = np.zeros(len(seen), bool)
    dropped[rows] = ~suppress(repeats)
    return dropped
