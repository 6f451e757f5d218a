"""What is known of each tracked object, as one array row, so that all are compared at once."""

from __future__ import annotations

import numpy as np

from sgg_perception.detections import SOLID, Detections
from sgg_perception.geometry.projection import Array, DepthCamera, pixels_in, ring_spots
from sgg_perception.geometry.solids import centres
from sgg_perception.tracking.colours import BANDS, PALETTE, bands, palettes
from sgg_perception.tracking.picture import SAME_GREY

_BORDER = 0.01
"""A box within this share of the image's edge is truncated by it."""
_OUTLINE = ring_spots(3, margin=0)
WELL_COVERED = 0.6
"""An object is measured well if this share of it has depth."""
_NEAREST = 0.05
"""Metres. It keeps the box of something at the lens finite."""

STATE = np.dtype(
    [
        ("box", np.float64, 4),  # Where it is expected. This may lie outside the image.
        ("velocity", np.float64, 2),  # Pixels a second, beyond the whole picture's motion.
        ("carried", np.float64),  # Pixels that the picture has moved the box since it was seen.
        ("inside", np.float32, PALETTE),  # The colours within the box...
        ("around", np.float32, PALETTE),  # ...and just outside it.
        ("bands", np.float32, BANDS),  # Its colours from top to bottom, averaged over time.
        ("solid", SOLID),
        ("face", np.float64, 2),  # The box's width and height in metres.
        ("whole", bool),  # Whether the solid was measured clear of the image's border and of holes.
        ("placed_at", np.float64),  # The time whose map the solid is in.
        ("seen_at", np.float64),
        ("doubted_since", np.float64),  # When its place was last not seen to be empty.
        ("moving_until", np.float64),  # It counts as moving for a moment after it has stopped.
        ("missed_for", np.float64),  # Time in plain view, undetected, since it was last seen.
    ],
    align=True,
)


def describe(seen: Detections, rgb: Array, camera: DepthCamera | None, now: float) -> Array:
    """The state that each detection would start a track with."""
    state = np.zeros(len(seen), STATE)
    state["box"], state["solid"] = seen.box, seen.solid
    state["inside"], state["around"] = palettes(rgb, seen.box)
    state["bands"] = bands(rgb, seen.box)
    state["seen_at"] = state["placed_at"] = state["doubted_since"] = now
    if camera is not None:
        state["face"] = sides(seen.box) * seen.solid["depth"][:, None] / camera.intrinsics[:2]
        state["whole"] = are_whole(seen, rgb, camera)
    return state


def are_whole(seen: Detections, rgb: Array, camera: DepthCamera) -> Array:
    """Whether each was measured clear of the picture's border and of holes in the depth.

    A fisheye's picture, or a rectified one, may end in black before the image does.
    """
    size = np.array(rgb.shape[1::-1])
    grown = seen.box + _BORDER * np.r_[-size, size]
    is_inside = (grown[:, :2] > 0).all(1) & (grown[:, 2:] < size).all(1)
    columns, rows = pixels_in(clipped(grown, *size - 1), _OUTLINE)
    is_void = (rgb[rows, columns].max(2) < SAME_GREY) & (camera.read(columns, rows) == 0)
    is_cut = is_void.reshape(len(seen), 4, len(_OUTLINE) // 4).all(2).any(1)
    return np.asarray(is_inside & ~is_cut & (seen.solid["coverage"] > WELL_COVERED))


def projected_boxes(state: Array, camera: DepthCamera) -> Array:
    """Where each solid appears to this camera. Rows without a solid are meaningless."""
    columns, rows, depth = camera.project(centres(state["solid"]))
    middles = np.column_stack([columns, rows])
    halves = state["face"] * camera.intrinsics[:2] / (2 * np.maximum(depth, _NEAREST)[:, None])
    return np.hstack([middles - halves, middles + halves])


def sides(boxes: Array) -> Array:
    """n x 2: widths and heights."""
    return np.asarray(boxes[:, 2:] - boxes[:, :2])


def clipped(boxes: Array, width: int, height: int) -> Array:
    """The part of each box that lies in the image."""
    return np.asarray(np.minimum(np.maximum(boxes, 0), (width, height, width, height)))
