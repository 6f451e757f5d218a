"""Data association: which detection is which track."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from sgg_perception.boxes import area, iou
from sgg_perception.geometry.projection import Array
from sgg_perception.geometry.solids import centres, gaps
from sgg_perception.graph import Node
from sgg_perception.tracking.colours import OTHER_COLOUR, SAME_COLOUR, colour_gap
from sgg_perception.tracking.state import sides

# A pair's affinity is its overlap, from 0 to 1, plus these weights times its other cues.
_LABEL_WEIGHT = 0.15
_APPEARANCE_WEIGHT = 0.2
_COLOUR_WEIGHT = 0.4
_GATE = 0.3
"""The least affinity of a match."""
_LEAST_OVERLAP = 0.05
# Where several matches pass the gate, looks count for more in deciding among them, as an
# object looks different from another side, but still more like itself than like its neighbour.
_RIVAL_APPEARANCE_WEIGHT, _RIVAL_COLOUR_WEIGHT = 0.6, 0.6
_WEAK_SHARE = 0.5
"""What a match with a detection under its threshold is worth."""
_NEUTRAL_GAP = 35
"""Bands of colour that differ by this many grey levels speak neither for a pair nor against it."""
_SAME_VIEW = 0.25
"""They count for less once the camera has carried a box by this share of its side."""

_CENTRE_OVERLAP = 0.8
"""The overlap that two solids of one size and centre count as."""
_PART_OVERLAP = 0.35
"""The same for a truncated detection that lies in a track's solid."""
_SAME_LEVEL = 0.06
"""Metres between the heights of two patches of one surface."""
_LEAST_SPREAD = 0.35
"""Among objects that all look alike, cosines are not stretched further than by this."""
_SIZE_RATIO = 2.5
"""The most by which an object that is found elsewhere may have grown or shrunk."""


class Side(NamedTuple):
    """Tracks or detections, row for row."""

    nodes: Sequence[Node]
    appearances: Sequence[Array | None]
    state: Array


class Matcher:
    """Compares n tracks with m detections. Each matrix is n x m."""

    def __init__(self, tracks: Side, detections: Side) -> None:
        self._old, self._new = tracks.state, detections.state
        codes: dict[str, int] = {}
        old, new = (
            np.array([codes.setdefault(node.label, len(codes)) for node in side.nodes])
            for side in (tracks, detections)
        )
        self._same_label = old[:, None] == new
        self._similarity = _similarity(tracks.appearances, detections.appearances)
        named_old, named_new = (
            np.array([not node.unknown for node in side.nodes]) for side in (tracks, detections)
        )
        self._other_class = named_old[:, None] & named_new & ~self._same_label
        self._is_surface = np.array([node.source == "surface" for node in detections.nodes])

    def by_place(
        self, expected: Array, buffer: float, is_recent: Array, is_shown: Array, is_sure: Array
    ) -> tuple[Array, Array]:
        """Pair the tracks with detections near their place; returns the rows of both.

        The `expected` boxes may be `buffer` pixels off. A detection that is not sure can only
        continue a track that is shown, and gives way to one that is sure.
        """
        grow = np.array([-buffer, -buffer, buffer, buffer])
        old, new = expected + grow, self._new["box"] + grow
        overlap = iou(old, new) * _height_ratio(old, new) * (area(expected) > 0)[:, None]
        overlap = self._in_3d(overlap, is_recent)
        rows, columns = pairs = np.nonzero(overlap > _LEAST_OVERLAP)
        same, similarity = self._same_label[pairs], self._similarity[pairs]
        likeness = self._likeness(rows, columns, is_recent)
        affinity = overlap[pairs] + _APPEARANCE_WEIGHT * similarity + _COLOUR_WEIGHT * likeness
        affinity += _LABEL_WEIGHT * (1.0 * same - self._other_class[pairs])
        # A change of light shows around the object too.
        recoloured = self._colour_gap("inside", *pairs) - self._colour_gap("around", *pairs)
        replaced = recoloured > OTHER_COLOUR * (1 + same / 2 + similarity.clip(min=0))
        allowed = (affinity > _GATE) & (self._is_surface[columns] | ~replaced)
        worth = affinity + _RIVAL_APPEARANCE_WEIGHT * (1 + similarity)
        worth += _RIVAL_COLOUR_WEIGHT * (1 + likeness)
        worth *= np.where(is_sure[columns], 1, _WEAK_SHARE * is_shown[rows])
        return self._assign(rows, columns, allowed * worth)

    def by_look(self, vacated: Array, unclaimed: Array) -> tuple[Array, Array]:
        """Re-identify tracks that have left their place, among detections anywhere."""
        growth = (area(self._old["box"])[:, None] + 1) / (area(self._new["box"]) + 1)
        possible = vacated[:, None] & unclaimed & self._same_label & (self._similarity >= 0)
        rows, columns = pairs = np.nonzero(
            possible & (np.maximum(growth, 1 / growth) < _SIZE_RATIO**2)
        )
        tolerance = SAME_COLOUR * (1 + self._similarity[pairs])
        return self._assign(rows, columns, tolerance - self._colour_gap("inside", *pairs))

    def _in_3d(self, overlap: Array, is_recent: Array) -> Array:
        """The overlap of the boxes, mended by the solids where both have one."""
        old, new = self._old["solid"], self._new["solid"]
        placed = old["valid"][:, None] & new["valid"]
        if not placed.any():
            return overlap
        gap = gaps(old, new)
        touching = placed & (gap < old["tolerance"][:, None] + new["tolerance"])
        # In the image a far object lines up with a near one; only fast motion explains that.
        overlap = overlap * (touching | ~placed | is_recent[:, None])
        overlap = np.maximum(overlap, _CENTRE_OVERLAP * placed * _nearness(self._old, self._new))
        # The corner of a table at the image's border is nothing like the table, but lies in it.
        is_part = placed & (gap == 0) & self._same_label & ~self._new["whole"]
        overlap = np.maximum(overlap, _PART_OVERLAP * is_part)
        # A surface is its level, whatever part of it is in view and whatever it is called.
        is_level = touching & (abs(old["support_z"][:, None] - new["support_z"]) < _SAME_LEVEL)
        return np.where(
            is_level, (1 + overlap) / 2, overlap * ~(self._is_surface & (overlap < 0.5))
        )

    def _likeness(self, rows: Array, columns: Array, is_recent: Array) -> Array:
        """From -1 to 1, by the bands of colour. It fades as the camera's view changes."""
        gap = self._colour_gap("bands", rows, columns).mean(1)
        reach = _SAME_VIEW * sides(self._old["box"]).min(1) + 1
        trust = is_recent * np.exp(-self._old["carried"] / reach)
        return np.asarray((1 - gap / _NEUTRAL_GAP).clip(min=-1) * trust[rows])

    def _colour_gap(self, part: str, rows: Array, columns: Array) -> Array:
        return colour_gap(self._old[part][rows], self._new[part][columns])

    def _assign(self, rows: Array, columns: Array, worth: Array) -> tuple[Array, Array]:
        table = np.zeros(self._same_label.shape)
        table[rows, columns] = np.maximum(worth, 0)
        rows, columns = linear_sum_assignment(table, maximize=True)
        made = table[rows, columns] > 0
        return rows[made], columns[made]


def _height_ratio(old: Array, new: Array) -> Array:
    """Heights tell a near object from a far one, and change less than widths as things turn."""
    first, second = (old[:, 3] - old[:, 1])[:, None], new[:, 3] - new[:, 1]
    return np.asarray(np.minimum(first, second) / np.maximum(first, second))


def _nearness(old: Array, new: Array) -> Array:
    """Like the IoU of boxes, but in 3D, where only the side of an object that is seen counts."""
    offsets = centres(old["solid"]).T[:, :, None] - centres(new["solid"]).T[:, None]
    first, second = old["face"].max(1)[:, None], new["face"].max(1)
    reach = (first + second) / 4 + old["solid"]["tolerance"][:, None] + new["solid"]["tolerance"]
    alike = np.minimum(first, second) / (np.maximum(first, second) + 1e-9)
    return np.asarray(alike * np.exp(-(offsets**2).sum(0) / (reach**2 + 1e-9)))


def _similarity(old: Sequence[Array | None], new: Sequence[Array | None]) -> Array:
    """From -1 (no more alike than any two objects) to 1 (the same); 0 where it cannot be told.

    Models scale their cosines differently, so most pairs, being different objects, set the scale.
    """
    similarity = np.zeros((len(old), len(new)))
    known_old, known_new = ([v for v in side if v is not None] for side in (old, new))
    if min(len(known_old), len(known_new)) < 3:
        return similarity
    cosines = np.array(known_old) @ np.array(known_new).T
    usual = np.partition(cosines.ravel(), cosines.size // 2)[cosines.size // 2]
    known = np.ix_([v is not None for v in old], [v is not None for v in new])
    similarity[known] = (cosines - (1 + usual) / 2) / max((1 - usual) / 2, _LEAST_SPREAD)
    return np.maximum(similarity, -1)
