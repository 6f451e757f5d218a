"""Which objects are parts of others, as a handle is of its cabinet."""

from __future__ import annotations

from scipy.spatial.distance import cdist

from sgg_perception.geometry.class_facts import MOUNTED, PARTS, TABLES
from sgg_perception.geometry.projection import Array
from sgg_perception.graph import UNKNOWN
from sgg_perception.world.contents import Contents
from sgg_perception.world.landmark import Landmark
from sgg_perception.world.upright_box import between, diagonal, outside_by, top_of

_STANDS_OUT = 0.08
"""Metres. A part is this close to its whole, and a face is no thicker."""
_LEAST_SHARE = 0.7
FURNITURE_SIZE, _TABLE_SIZE = 0.6, 0.9


def whole_of(contents: Contents, landmark: Landmark) -> Landmark | None:
    """The largest object in whose outside it lies. That is never a part itself."""
    length, width, height = landmark.measured[3:6].tolist()
    if landmark.label in PARTS:
        belongs_to = _is_fitted_to
    elif landmark.label == UNKNOWN and width < _STANDS_OUT and min(length, height) > 2 * width:
        belongs_to = _is_face_of
    elif landmark.label == UNKNOWN and length > _TABLE_SIZE:
        belongs_to = _is_top_of
    else:
        return None
    points = landmark.shape.points[:: len(landmark.shape.points) // 16 + 1]
    for other in sorted(contents.near(landmark, margin=_STANDS_OUT), key=_rank, reverse=True):
        if _rank(other) <= _rank(landmark):
            break
        if not other.part_of and belongs_to(landmark, points, other):
            return other
    return None


def _rank(landmark: Landmark) -> tuple[bool, bool, float]:
    """A door may be measured a little larger than its cabinet, and a table's top than the table."""
    return landmark.label not in PARTS, landmark.label in TABLES, diagonal(landmark.measured)


def _is_top_of(part: Landmark, points: Array, whole: Landmark) -> bool:
    """A model also outlines a stretch of a table, clutter and all, as a nameless thing."""
    in_top = outside_by(between(whole.box, top_of(whole.box), top_of(whole.box)), points)
    return whole.label in TABLES and (in_top < _STANDS_OUT / 2).mean() > _LEAST_SHARE / 2


def _is_face_of(part: Landmark, points: Array, whole: Landmark) -> bool:
    """The same for a drawer. A leaflet or a book in a shelf has a colour of its own."""
    return (
        diagonal(whole.measured) > FURNITURE_SIZE
        and whole.look.has_colour_of(part.look)
        and _are_close(abs(outside_by(whole.measured, points)))
    )


def _is_fitted_to(part: Landmark, points: Array, whole: Landmark) -> bool:
    if part.label == "door" and whole.label in MOUNTED:  # That is the door under another name.
        return False
    # The box of a chair takes in much that the chair's points are far from.
    return _are_close(cdist(points, whole.shape.points).min(1) - whole.shape.voxel)


def _are_close(gaps: Array) -> bool:
    return bool((gaps < _STANDS_OUT).mean() >= _LEAST_SHARE)
