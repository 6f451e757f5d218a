"""Notices an object that moves too slowly for the tracker, and would smear as it is fused."""

from __future__ import annotations

from sgg_perception.geometry.free_space import look_along_rays
from sgg_perception.world.landmark import Landmark, Watch
from sgg_perception.world.observation import Observation, Sighting

_STILL = 0.01
"""Metres and radians."""
_LEAST_PASSED = 0.05


def creep(landmark: Landmark, sighting: Sighting, view: Observation) -> complex:
    """How far it has gone, as x + iy, once a still camera is sure of that; and 0 until then.

    A camera that moves cannot be: its pose errs by as much.
    """
    if not sighting.is_whole:
        return 0
    solid, camera, name = sighting.solid, view.camera, view.source[0]
    sides = (*solid["low"].tolist()[:2], *solid["high"].tolist()[:2])
    known = landmark.watched.get(name)
    if known is None or abs(known.pose - camera.pose).max() > _STILL:
        landmark.watched[name] = Watch(camera.pose, sides, sighting.offsets[::3].copy())
        return 0
    steps = [now - before for now, before in zip(sides, known.sides, strict=True)]
    # Only what both sides agree on is motion: one side moves as it is covered.
    shift = complex(*(min(a, b, key=abs) * (a * b > 0) for a, b in (steps[::2], steps[1::2])))
    if abs(shift) < solid["tolerance"]:
        return 0
    # A mask may wander too, but then the depth stays as it was.
    points = known.offsets[known.offsets.any(1)] + camera.origin
    if look_along_rays(points, camera).passed.sum() <= _LEAST_PASSED * len(points):
        return 0
    landmark.watched = {name: Watch(camera.pose, sides, sighting.offsets[::3].copy())}
    return shift
