"""Which objects are parts of others, as a handle is of its cabinet."""

from __future__ import annotations

from scipy.spatial.distance import cdist

from sgg_perception.geometry.class_facts import MOUNTED, PARTS
from sgg_perception.geometry.projection import Array
from sgg_perception.graph import UNKNOWN
from sgg_perception.world.contents import Contents
from sgg_perception.world.landmark import Landmark
from sgg_perception.world.upright_box import diagonal, outside_by

_STANDS_OUT = 0.08
"""Metres. A part is this close to its whole, and a face is no thicker."""
_LEAST_SHARE = 0.7
FURNITURE_SIZE = 0.6


def whole_of(contents: Contents, landmark: Landmark) -> Landmark | None:
    """The largest object in whose outside it lies. That is never a part itself."""
    if landmark.label not in PARTS and not _may_be_a_face(landmark):
        return None
    belongs_to = _is_fitted_to if landmark.label in PARTS else _is_face_of
    points = landmark.shape.points[:: len(landmark.shape.points) // 16 + 1]
    for other in sorted(contents.near(landmark, margin=_STANDS_OUT), key=_rank, reverse=True):
        if _rank(other) <= _rank(landmark):
            break
        if not other.part_of and belongs_to(landmark, points, other):
            return other
    return None


def _rank(landmark: Landmark) -> tuple[bool, float]:
    """A door may be measured a little larger than its cabinet."""
    return landmark.label not in PARTS, diagonal(landmark.measured)


def _may_be_a_face(landmark: Landmark) -> bool:
    """A model also outlines a drawer as a nameless thing."""
    length, width, height = landmark.measured[3:6].tolist()
    return landmark.label == UNKNOWN and width < _STANDS_OUT and min(length, height) > 2 * width


def _is_face_of(face: Landmark, points: Array, whole: Landmark) -> bool:
    return (
        diagonal(whole.measured) > FURNITURE_SIZE
        and whole.look.has_colour_of(face.look)
        and _are_close(abs(outside_by(whole.measured, points)))
    )


def _is_fitted_to(part: Landmark, points: Array, whole: Landmark) -> bool:
    if part.label == "door" and whole.label in MOUNTED:  # That is the door under another name.
        return False
    # The box of a chair takes in much that the chair's points are far from.
    return _are_close(outside_by(whole.measured, points)) and _are_close(
        cdist(points, whole.shape.points).min(1) - whole.shape.voxel
    )


def _are_close(gaps: Array) -> bool:
    return bool((gaps < _STANDS_OUT).mean() >= _LEAST_SHARE)
