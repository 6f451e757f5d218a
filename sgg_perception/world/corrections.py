"""Moves the world with a correction of the robot's localisation."""

from __future__ import annotations

import numpy as np

from sgg_perception.geometry.projection import Array
from sgg_perception.tracking.pose_check import Correction
from sgg_perception.tracking.registration import transformed
from sgg_perception.world.contents import Contents
from sgg_perception.world.observation import Observation
from sgg_perception.world.support import settle

_LEAST_SHIFT = 0.08
"""A smaller correction is as likely an error of its own, and fusion evens it out."""
_FOCUS = np.array([0, 0, 1.5, 1])


def follow(contents: Contents, view: Observation, correction: Correction) -> Array:
    """Each camera notices a jump for itself, and so moves only what it has placed.

    What an earlier run placed stays: a jump after a restart is the robot finding that map again.
    Returns the shift by which the world falls behind the map, if the correction is too small.
    """
    focus = (view.camera.pose @ _FOCUS)[:3]
    shift: Array = transformed(correction.transform, focus) - focus
    if np.linalg.norm(shift) < _LEAST_SHIFT:
        return shift
    _move(contents, view, correction)
    return np.zeros(3)


def _move(contents: Contents, view: Observation, correction: Correction) -> None:
    levels = [each for each in contents.surfaces.values() if each.placed_by == view.source]
    around = contents.object_index.near(view.bounds)
    landmarks = [
        each
        for each in (*contents.objects.values(), *(each for each in around if not each.id))
        if each.placed_by == view.source and each.status == "present"
    ]
    if not levels and not landmarks:
        return
    placed_at = [each.placed_at for each in levels] + [each.placed_at for each in landmarks]
    parts, times = correction.shares(np.array(placed_at))
    moves = zip(parts, times.tolist(), strict=True)
    for level, (part, time) in zip(levels, moves, strict=False):
        level.placed_at = time
        level.move(part)
        contents.put_level(level)
    for landmark, (part, time) in zip(landmarks, moves, strict=True):
        landmark.shape.points, landmark.placed_at = transformed(part, landmark.shape.points), time
        landmark.refit()
        contents.put(landmark)
        contents.touch("points", landmark.id)
    for landmark in landmarks:
        if landmark.id:
            settle(contents, landmark)
