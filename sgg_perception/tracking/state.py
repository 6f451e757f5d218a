"""What is known of each tracked object, as one array row, so that all are compared at once."""

from __future__ import annotations

import numpy as np

from sgg_perception.boxes import area, intersection
from sgg_perception.detections import SOLID, Detections
from sgg_perception.geometry.projection import Array, DepthCamera, grid_spots, pixels_in, ring_spots
from sgg_perception.geometry.solids import centres
from sgg_perception.tracking.clock import DEADLINE, Tick

_SPOTS = np.concatenate([grid_spots(5, margin=0.15), ring_spots(7, margin=0.2)[:25]])
_PALETTE = (3, len(_SPOTS) // 2)
_BORDER, _COVERAGE = 0.01, 0.6
VELOCITY_SECONDS = 0.3

STATE = np.dtype(
    [
        ("box", np.float64, 4),  # Where it is expected. This may lie outside the image.
        ("velocity", np.float64, 2),  # Pixels a second, beyond the whole picture's motion.
        ("carried", np.float64),  # Pixels that the picture has moved the box since it was seen.
        ("inside", np.float32, _PALETTE),  # Each channel's sorted values, within the box...
        ("around", np.float32, _PALETTE),  # ...and just outside it.
        ("solid", SOLID),
        ("face", np.float64, 2),  # The box's width and height in metres.
        ("whole", bool),  # Whether the solid was measured clear of the image's border and of holes.
        ("seen_at", np.float64),
        ("doubted_since", np.float64),  # When its place was last not seen to be empty.
        ("moving_until", np.float64),  # It counts as moving for a moment after it has stopped.
        ("missed_for", np.float64),  # Time in plain view, undetected, since it was last seen.
    ],
    align=True,
)


def describe(seen: Detections, rgb: Array, camera: DepthCamera | None, now: float) -> Array:
    """The state that each sighting would start a track with."""
    state = np.zeros(len(seen), STATE)
    state["box"], state["solid"] = seen.box, seen.solid
    state["inside"], state["around"] = palettes(rgb, seen.box)
    state["seen_at"] = state["doubted_since"] = now
    if camera is not None:
        sides = seen.box[:, 2:] - seen.box[:, :2]
        state["face"] = sides * seen.solid["depth"][:, None] / camera.intrinsics[:2]
        size = np.array(rgb.shape[1::-1])
        clearance = np.minimum(seen.box[:, :2], size - seen.box[:, 2:]) / size
        state["whole"] = (clearance.min(1) > _BORDER) & (seen.solid["coverage"] > _COVERAGE)
    return state


def palettes(rgb: Array, boxes: Array) -> tuple[Array, Array]:
    """The colours in and around each box. Sorting them makes a small misplacement harmless."""
    columns, rows = pixels_in(boxes, _SPOTS)
    height, width = rgb.shape[:2]
    colours = rgb[rows.clip(0, height - 1), columns.clip(0, width - 1)].astype(np.float32)
    ordered = np.sort(colours.reshape(len(boxes), 2, _PALETTE[1], 3).transpose(1, 0, 3, 2))
    return ordered[0], ordered[1]


def colour_gap(first: Array, second: Array) -> Array:
    """How far apart palettes are, in grey levels, in the channel that differs most."""
    return np.asarray(np.abs(first - second).sum(-1).max(-1) / _PALETTE[1])


def projected_boxes(state: Array, camera: DepthCamera) -> Array:
    """Where each solid appears to this camera. Rows without a solid are meaningless."""
    columns, rows, depth = camera.project(centres(state["solid"]))
    middles = np.column_stack([columns, rows])
    halves = state["face"] * camera.intrinsics[:2] / (2 * np.maximum(depth, 0.05)[:, None])
    return np.hstack([middles - halves, middles + halves])


def merged(
    old: Array, new: Array, camera: DepthCamera | None, is_anchored: bool, tick: Tick
) -> Array:
    """The states of tracks after the sightings that continue them. `new` is changed in place."""
    surprise = new["box"] - old["box"]
    # Only what both sides of a box agree on is motion: one side moves as it is covered.
    first, second = surprise[:, :2], surprise[:, 2:]
    shift = np.where(abs(first) < abs(second), first, second) * (first * second > 0)
    pace = np.maximum(tick.now - old["seen_at"], tick.step) + VELOCITY_SECONDS / 2
    new["velocity"] = old["velocity"] + shift / pace[:, None]
    sides = new["box"][:, 2:] - new["box"][:, :2]
    is_moving = np.hypot(*new["velocity"].T) > 1.5 * sides.max(1)
    if is_anchored:  # Parallax moves a box too, but not its place.
        travel = np.linalg.norm(centres(new["solid"]) - centres(old["solid"]), axis=1)
        is_placed = old["solid"]["valid"] & new["solid"]["valid"]
        is_moving &= ~is_placed | (travel > new["face"].max(1) * tick.step)
    new["moving_until"] = np.where(is_moving, tick.now + 2 * DEADLINE, old["moving_until"])
    if camera is None:
        _take_solids(new, old, np.ones(len(new), bool))
    elif is_anchored:
        _merge_solids(old, new, camera)
    return new


def _merge_solids(old: Array, new: Array, camera: DepthCamera) -> None:
    was, now = old["solid"], new["solid"]
    both = was["valid"] & now["valid"]
    # A surface is only looked for under detected objects, and stays when they go.
    bare = (
        both & np.isnan(now["support_z"]) & (was["support_z"] > now["low"][:, 2] - now["tolerance"])
    )
    bare &= was["support_z"] < now["high"][:, 2] + now["tolerance"]
    now["support_z"][bare] = was["support_z"][bare]
    if new["whole"].all():
        return
    # A table that runs out of the image goes on where it was seen before.
    goes_on = both & ~new["whole"] & (abs(was["support_z"] - now["support_z"]) < now["tolerance"])
    for side, further in ("low", np.minimum), ("high", np.maximum):
        now[side][goes_on, :2] = further(now[side], was[side])[goes_on, :2]

    # What is left of an object at the border, or between holes, says less than the whole did.
    lesser = was["valid"] & (~now["valid"] | (old["whole"] & ~new["whole"] & ~goes_on))
    if lesser.any():
        expected = projected_boxes(old, camera)
        # A pose that is a little off would put the last sliver of an object outside the image.
        margin = np.tile(expected[:, 2:] - expected[:, :2], 2) * (-1, -1, 1, 1) / 2
        expected = clipped(expected + margin, *camera.depth.shape[::-1])
        shared = intersection(expected[:, None], new["box"][:, None])[:, 0, 0]
        stayed = shared > 0.3 * np.minimum(area(expected), area(new["box"]))
        separation = np.maximum(was["low"] - now["high"], now["low"] - was["high"]).max(1)
        # The camera has moved since, so the old solid's front and back are measured anew.
        middle = (centres(was) - camera.origin) @ camera.forward
        half = (was["back"] - was["front"]) / 2
        was["front"], was["back"] = middle - half, middle + half
        _take_solids(
            new, old, lesser & stayed & (~now["valid"] | (separation < 2 * was["tolerance"]))
        )


def _take_solids(new: Array, old: Array, rows: Array) -> None:
    for name in ("solid", "face", "whole"):
        new[name][rows] = old[name][rows]


def clipped(boxes: Array, width: int, height: int) -> Array:
    """The part of each box that lies in the image."""
    return np.asarray(np.minimum(np.maximum(boxes, 0), (width, height, width, height)))
