"""Which object of the world each sighting shows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from sgg_perception.geometry.class_facts import FLOOR_STANDING, PARTS, SECTIONAL
from sgg_perception.graph import UNKNOWN
from sgg_perception.world.landmark import Landmark
from sgg_perception.world.observation import Sighting
from sgg_perception.world.upright_box import diagonal, outside_by

_POSE_ERROR, _POSE_ERROR_A_METRE = 0.02, 0.015
_FURNITURE_MARGIN = 0.15
"""Another side of a piece of furniture may lie this far from all that was seen of it."""
_LEAST_SHARE, _LEAST_SHARE_IF_KNOWN = 0.5, 0.25
"""Of a sighting's points, that must lie in the object's box."""
_SAME_SIZE, _SAME_SIZE_IF_KNOWN = 0.55, 0.25
_FILLED = 0.6
_THICKEST_DOOR = 0.2


def match(
    sightings: Sequence[Sighting], landmarks: Sequence[Landmark], links: Mapping[int, Landmark]
) -> tuple[dict[int, Landmark], set[Landmark]]:
    """The object of each sighting that has one, by index; and those whose place another has taken.

    `links` gives the object that each of the camera's nodes showed last.
    """
    if not sightings or not landmarks:
        return {}, set()
    solids = np.array([sighting.solid for sighting in sightings])
    boxes = np.array([landmark.box for landmark in landmarks])
    centres, spans = (solids["low"] + solids["high"]) / 2, solids["high"] - solids["low"]
    own, theirs = np.linalg.norm(spans, axis=1) + 0.02, np.linalg.norm(boxes[:, 3:6], axis=1) + 0.02
    apart = np.linalg.norm(centres[:, None] - boxes[:, :3], axis=2) / (own[:, None] + theirs)
    rows, columns = np.nonzero(apart < 0.75)
    errors = _POSE_ERROR + _POSE_ERROR_A_METRE * solids["depth"][rows, None]
    beyond = outside_by(boxes[columns], solids["points"][rows]) - errors
    pairs = zip(
        rows.tolist(),
        columns.tolist(),
        (beyond < 0).mean(1).tolist(),
        (beyond < _FURNITURE_MARGIN).mean(1).tolist(),
        (own[rows] / theirs[columns]).tolist(),
        apart[rows, columns].tolist(),
        strict=True,
    )

    ranked, replaced = [], set()
    for row, column, share, loose_share, ratio, distance in pairs:
        if not loose_share:
            continue
        sighting, landmark = sightings[row], landmarks[column]
        label = sighting.node.label
        is_linked = links.get(sighting.node.id) is landmark
        is_namesake = label != UNKNOWN and label == landmark.label
        is_furniture = is_namesake and label in FLOOR_STANDING
        if is_furniture:
            share = (share + loose_share) / 2
        # What the image's edge cuts may be any part of the whole.
        is_part = not sighting.is_whole if ratio < 1 else not landmark.was_whole
        size = min(ratio, 1 / ratio)
        if is_linked or is_namesake:
            fits = share >= _LEAST_SHARE_IF_KNOWN and (size > _SAME_SIZE_IF_KNOWN or is_part)
        else:
            fits = share >= _LEAST_SHARE and size > _SAME_SIZE / (1 + is_part / 2)
        if not fits or _is_front_of(label, landmark):
            continue
        if sighting.is_whole and not is_furniture and landmark.look.is_unlike(sighting.look):
            if share > _FILLED and size > _SAME_SIZE and landmark.was_whole:
                replaced.add(landmark)
            continue
        worth = share + size - 2 * distance + (landmark.look.cosine(sighting.look) or 0.0)
        worth += 0.5 * (is_linked + is_namesake + bool(landmark.id))
        ranked.append((-worth, row, column))

    matched: dict[int, Landmark] = {}
    taken = set()
    for _, row, column in sorted(ranked):
        if row not in matched and column not in taken:
            matched[row] = landmarks[column]
            taken.add(column)
    return matched, replaced


def overlapping(landmark: Landmark, others: Sequence[Landmark]) -> list[Landmark]:
    """Those of `others` that fill the same room, and may be the same object seen otherwise."""
    found, size = [], diagonal(landmark.box) + 0.02
    x, y, z = landmark.box[:3].tolist()
    for other in others:
        its_x, its_y, its_z = other.box[:3].tolist()
        its_size = diagonal(other.box) + 0.02
        if max(abs(its_x - x), abs(its_y - y), abs(its_z - z)) > max(size, its_size) / 2:
            continue
        small, large = (landmark, other) if size < its_size else (other, landmark)
        if _is_front_of(small.label, large):
            continue
        is_namesake = landmark.label == other.label != UNKNOWN
        least = _SAME_SIZE_IF_KNOWN if is_namesake or not small.was_whole else _SAME_SIZE
        if small.label in FLOOR_STANDING and not is_namesake:  # A chair fits under its table.
            least = 0.75
        if min(size, its_size) > least * max(size, its_size):
            margin = _FURNITURE_MARGIN if is_namesake and small.label in SECTIONAL else _POSE_ERROR
            within = outside_by(large.box, small.shape.points[::4]) < margin
            if within.mean() > (_LEAST_SHARE if is_namesake else 0.7):
                found.append(other)
    return found


def _is_front_of(label: str, landmark: Landmark) -> bool:
    """A door may be as large as its cabinet, which must not take the door's name."""
    return label in PARTS and landmark.label not in PARTS and landmark.measured[4] > _THICKEST_DOOR
