"""Which sighting is which track."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from sgg_perception.boxes import area, iou
from sgg_perception.geometry.projection import Array
from sgg_perception.geometry.solids import centres, gaps
from sgg_perception.graph import Node
from sgg_perception.tracking.presence import OTHER_COLOUR, SAME_COLOUR
from sgg_perception.tracking.state import colour_gap

_SAME_SUPPORT_Z = 0.06


class Side(NamedTuple):
    """Tracks or sightings, row for row."""

    nodes: Sequence[Node]
    appearances: Sequence[Array | None]
    state: Array


class Matcher:
    """Compares n tracks with m sightings. Each matrix is n x m."""

    def __init__(self, tracks: Side, sightings: Side) -> None:
        self._old, self._new = tracks.state, sightings.state
        codes: dict[str, int] = {}
        old, new = (
            np.array([codes.setdefault(node.label, len(codes)) for node in side.nodes])
            for side in (tracks, sightings)
        )
        self._same_label = old[:, None] == new
        self._likeness = _likeness(tracks.appearances, sightings.appearances)
        named_old, named_new = (
            np.array([not n.unknown for n in s.nodes]) for s in (tracks, sightings)
        )
        self._other_class = named_old[:, None] & named_new & ~self._same_label
        self._is_surface = np.array([node.source == "surface" for node in sightings.nodes])

    def by_place(
        self,
        expected: Sequence[Array],
        is_fresh: Array,
        priority: Array,
        sure: Array,
        margin: float,
    ) -> tuple[Array, Array]:
        """Pair the tracks with sightings near their place; returns the rows of both.

        `expected` holds guesses of each track's box, which may be `margin` pixels off. They count
        where `is_fresh`, or where there is no position to go by. `priority` favours a track.
        """
        old, new = self._old["solid"], self._new["solid"]
        grow = np.array([-margin, -margin, margin, margin])
        overlap = iou(np.array(expected) + grow, self._new["box"] + grow)
        overlap = (overlap * (area(np.array(expected)) > 0)[..., None]).max(0)
        fit = overlap
        placed = old["valid"][:, None] & new["valid"]
        if placed.any():
            gap = gaps(old, new)
            touching = gap < old["tolerance"][:, None] + new["tolerance"]
            # In the image a far object lines up with a near one; only fast motion explains that.
            level = abs(old["depth"][:, None] - new["depth"]) < 0.15 * new["depth"]
            fit = overlap * np.where(touching | ~placed, 1, is_fresh[:, None] * (0.6 + 0.4 * level))
            fit = np.maximum(fit, _closeness(self._old, self._new) * placed)
            # The corner of a table at the image's border is nothing like the table, but lies in it.
            is_part = placed & (gap == 0) & self._same_label & ~self._new["whole"]
            fit = np.maximum(fit, 0.35 * is_part)
            same_support = (
                placed
                & touching
                & (abs(old["support_z"][:, None] - new["support_z"]) < _SAME_SUPPORT_Z)
            )
            fit = np.where(same_support, 0.5 + fit / 2, fit * ~(self._is_surface & (overlap < 0.5)))

        need = (
            0.35
            + 0.15 * self._other_class
            - 0.15 * self._same_label
            + 0.15 * ~sure
            - 0.2 * self._likeness
        )
        rows, columns = np.nonzero(fit > need)
        same, likeness = self._same_label[rows, columns], self._likeness[rows, columns]
        # A change of light shows around the object too.
        recoloured = self._colour_gap("inside", rows, columns)
        relit = self._colour_gap("around", rows, columns)
        replaced = recoloured - relit > OTHER_COLOUR * (1 + 0.5 * same + likeness.clip(min=0))
        replaced &= ~self._is_surface[columns]
        worth = (
            fit[rows, columns]
            + 0.2 * same
            - 0.2 * self._other_class[rows, columns]
            + 0.3 * likeness
            + 0.3 * sure[columns]
        )
        worth += priority[rows] + 0.2 * (1 - np.minimum(recoloured / 100, 1))
        # Squared, so that one good pair is not broken up to make two poor ones.
        return self._assign(rows, columns, worth.clip(min=0) ** 2 * ~replaced)

    def by_look(self, vacated: Array, unclaimed: Array) -> tuple[Array, Array]:
        """Pair tracks that have left their place with sightings that look the same elsewhere."""
        sizes = np.sqrt((area(self._old["box"])[:, None] + 1) / (area(self._new["box"]) + 1))
        possible = vacated[:, None] & unclaimed & self._same_label & (self._likeness > -0.1)
        rows, columns = np.nonzero(possible & (sizes > 0.4) & (sizes < 2.5))
        tolerance = SAME_COLOUR * (1 + self._likeness[rows, columns])
        return self._assign(rows, columns, tolerance - self._colour_gap("inside", rows, columns))

    def _colour_gap(self, part: str, rows: Array, columns: Array) -> Array:
        return colour_gap(self._old[part][rows], self._new[part][columns])

    def _assign(self, rows: Array, columns: Array, worth: Array) -> tuple[Array, Array]:
        table = np.zeros(self._same_label.shape)
        table[rows, columns] = np.maximum(worth, 0)
        rows, columns = linear_sum_assignment(table, maximize=True)
        made = table[rows, columns] > 0
        return rows[made], columns[made]


def _closeness(old: Array, new: Array) -> Array:
    """Like the IoU of boxes, but in 3D, where only the side of an object that is seen counts."""
    offsets = centres(old["solid"]).T[:, :, None] - centres(new["solid"]).T[:, None]
    first, second = old["face"].max(1)[:, None] + 0.01, new["face"].max(1) + 0.01
    reach = (first + second) / 4 + old["solid"]["tolerance"][:, None] + new["solid"]["tolerance"]
    alike = np.minimum(first, second) / np.maximum(first, second)
    return np.asarray(0.8 * alike * np.exp(-(offsets**2).sum(0) / (reach**2 + 1e-9)))


def _likeness(old: Sequence[Array | None], new: Sequence[Array | None]) -> Array:
    """From -1 (no more alike than any two objects) to 1 (the same); 0 where it cannot be told.

    Models scale their cosines differently, so most pairs, being different objects, set the scale.
    """
    likeness = np.zeros((len(old), len(new)))
    known_old, known_new = ([v for v in side if v is not None] for side in (old, new))
    if min(len(known_old), len(known_new)) < 3:
        return likeness
    cosines = np.array(known_old) @ np.array(known_new).T
    usual = np.partition(cosines.ravel(), cosines.size // 2)[cosines.size // 2]
    known = np.ix_([v is not None for v in old], [v is not None for v in new])
    # Among objects that all look alike, small differences stay small.
    likeness[known] = (cosines - (1 + usual) / 2) / max((1 - usual) / 2, 0.35)
    return np.maximum(likeness, -1)
