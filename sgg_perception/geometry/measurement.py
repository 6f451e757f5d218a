"""Each object's solid, what it stands on, and how much of it is hidden."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sgg_perception.detections import Detections
from sgg_perception.geometry.object_points import object_points, prior_weights
from sgg_perception.geometry.planes import Planes, surrounding_planes
from sgg_perception.geometry.projection import Array, DepthCamera
from sgg_perception.geometry.sampling import GRID, IN_BOX, IN_RING, Samples
from sgg_perception.geometry.solids import enclose, noise

_DROPS = np.array([0.015, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3], np.float32)
"""How far below an object something in front of it is looked for, in metres."""
_JUMP = 0.1


class Measurement(NamedTuple):
    """n objects in 3D."""

    solids: Array
    """n of `SOLID`."""
    ground: Array
    """n: the z of the level plane that each stands on, or NaN."""
    samples: Samples
    planes: Planes
    kept: Array
    """n x SAMPLES: which samples are each object's points."""


def measure(camera: DepthCamera, seen: Detections) -> Measurement:
    samples, prior = Samples.of(camera, seen.box), prior_weights(seen)
    planes = surrounding_planes(camera, seen.box, samples.depth)
    kept = object_points(camera, seen, samples, planes, prior)

    solids = enclose(camera, samples.offsets[IN_BOX], samples.depth[IN_BOX], kept)
    solids["tolerance"] += camera.spans(seen.box) * solids["depth"] / GRID
    solids["coverage"] = ((samples.depth[IN_BOX] > 0) * prior).sum(1)
    foot, bottom = planes.holds[IN_RING], solids["low"][:, 2]
    ground = (samples.offsets[2][IN_RING] * foot).sum(1) / foot.sum(1).clip(min=1)
    ground = ground + camera.origin[2]
    level = np.abs(planes.normals @ camera.pose[2, :3]) > 0.9
    stands = solids["valid"] & level & (np.abs(bottom - ground) < solids["tolerance"])
    # An object's lowest points were taken for the plane that it stands on.
    bottom[stands] = np.clip(ground, bottom - noise(solids["depth"]), bottom)[stands]
    if camera.has_gravity:
        solids["occluded"] = _occluded_heights(camera, samples, kept, solids)
    return Measurement(solids, np.where(stands, ground, np.nan), samples, planes, kept)


def _occluded_heights(camera: DepthCamera, samples: Samples, kept: Array, solids: Array) -> Array:
    """How far down each object may go on, behind something nearer.

    The camera looks at places straight below its lowest points. What it stands on hides those
    too, but neither rises above its foot nor begins well in front of it.
    """
    heights = np.where(kept, samples.offsets[2][IN_BOX], np.float32(np.inf))
    lowest = np.argpartition(heights, 3)[:, :3]
    feet = samples.offsets[:, np.arange(len(kept))[:, None], lowest].transpose(1, 2, 0)
    places = feet[:, :, None] + camera.origin - _DROPS[:, None] * (0, 0, 1)
    columns, rows, expected = camera.project(places)
    columns, rows = (np.rint(axis).clip(-1e6, 1e6).astype(np.int64) for axis in (columns, rows))
    depth = camera.read(columns, rows)
    margin = 2 * noise(expected)
    in_front = (depth > 0) & (depth < expected - margin)
    # The object ends above the first place that the camera sees through.
    hidden = np.logical_and.accumulate(depth < expected + margin, -1) & in_front
    rises = camera.offsets(columns, rows, depth)[2] - feet[..., 2:] > margin / 2
    jumps = (in_front & (depth < expected - _JUMP))[..., 0]
    is_occluded = ((hidden & rises).any(-1) | jumps).sum(1) >= 2
    return np.asarray(np.median((hidden * _DROPS).max(-1), 1) * is_occluded * solids["valid"])
