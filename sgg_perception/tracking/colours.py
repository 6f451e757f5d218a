"""The colours in and around a box: a cue that needs nothing of the model."""

from __future__ import annotations

import numpy as np

from sgg_perception.geometry.projection import Array, grid_spots, pixels_in, ring_spots

SAME_COLOUR, OTHER_COLOUR = 20, 45
"""Palettes are alike under the first `colour_gap`, and unlike over the second."""
PALETTE = (3, 25)
"""Each channel's sorted values. Sorting them makes a small misplacement harmless."""
_SPOTS = np.concatenate([grid_spots(5, margin=0.15), ring_spots(7, margin=0.2)[: PALETTE[1]]])


def palettes(rgb: Array, boxes: Array) -> tuple[Array, Array]:
    """The colours within each box, and those just outside it."""
    columns, rows = pixels_in(boxes, _SPOTS)
    height, width = rgb.shape[:2]
    colours = rgb[rows.clip(0, height - 1), columns.clip(0, width - 1)].astype(np.float32)
    ordered = np.sort(colours.reshape(len(boxes), 2, PALETTE[1], 3).transpose(1, 0, 3, 2))
    return ordered[0], ordered[1]


def colour_gap(first: Array, second: Array) -> Array:
    """How far apart palettes are, in grey levels, in the channel that differs most."""
    return np.asarray(np.abs(first - second).sum(-1).max(-1) / PALETTE[1])
