"""The colours in and around a box: a cue that needs nothing of the model."""

from __future__ import annotations

import numpy as np

from sgg_perception.geometry.projection import Array, grid_spots, pixels_in, ring_spots

SAME_COLOUR, OTHER_COLOUR = 20, 45
"""Palettes are alike under the first `colour_gap`, and unlike over the second."""
PALETTE = (3, 25)
"""Each channel's sorted values. Sorting them makes a small misplacement harmless."""
_SPOTS = np.concatenate([grid_spots(5, margin=0.15), ring_spots(7, margin=0.2)[: PALETTE[1]]])
BANDS = (3, *PALETTE)
"""A palette each for the top, the middle and the bottom of a box."""
_BAND_SPOTS = np.stack(np.meshgrid(np.linspace(0.3, 0.7, 5), np.linspace(0.15, 0.85, 15)), -1)


def palettes(rgb: Array, boxes: Array) -> tuple[Array, Array]:
    """The colours within each box, and those just outside it."""
    both = _sample(rgb, boxes, _SPOTS)
    return both[:, 0], both[:, 1]


def bands(rgb: Array, boxes: Array) -> Array:
    """They tell things of one class apart, such as people, far better than one palette does."""
    return _sample(rgb, boxes, _BAND_SPOTS.reshape(-1, 2))


def colour_gap(first: Array, second: Array) -> Array:
    """How far apart palettes are, in grey levels, in the channel that differs most."""
    return np.asarray(np.abs(first - second).sum(-1).max(-1) / PALETTE[1])


def _sample(rgb: Array, boxes: Array, spots: Array) -> Array:
    """For each box, the palette of each successive group of spots."""
    columns, rows = pixels_in(boxes, spots)
    height, width = rgb.shape[:2]
    colours = rgb[rows.clip(0, height - 1), columns.clip(0, width - 1)].astype(np.float32)
    groups = colours.reshape(len(boxes), len(spots) // PALETTE[1], PALETTE[1], 3)
    return np.sort(groups.swapaxes(2, 3))
