"""A frame's detections, placed in 3D beside the surfaces that hold them."""

from __future__ import annotations

import numpy as np

from sgg_perception.boxes import iou, share_inside
from sgg_perception.config.scene import DepthSettings
from sgg_perception.detections import Detections
from sgg_perception.geometry.measurement import Measurement, measure
from sgg_perception.geometry.projection import Array, DepthCamera
from sgg_perception.geometry.solids import centres
from sgg_perception.geometry.surfaces import Surface, find_surfaces

SURFACE = "surface"
"""The label of a level surface that has no other name."""


def place(seen: Detections, camera: DepthCamera | None, settings: DepthSettings) -> Detections:
    """Measure the objects, add surfaces, and drop what is out of range."""
    if camera is None or not seen:
        return seen
    measured = measure(camera, seen.box, seen.sure)
    seen = seen.updated(solid=measured.solids)
    if camera.has_gravity:
        ground = np.where(_in_range(seen.solid, camera, settings), measured.ground, np.nan)
        seen = _with_surfaces(seen, measured, find_surfaces(camera, seen.box, ground), settings)
    if settings.min_range or settings.max_range:
        seen = seen[_in_range(seen.solid, camera, settings)]
    return seen


def _in_range(solids: Array, camera: DepthCamera, settings: DepthSettings) -> Array:
    """An object without a position may be anywhere, so it stays."""
    ranges = np.linalg.norm(centres(solids) - camera.origin, axis=1)
    within = (ranges >= settings.min_range) & (ranges <= (settings.max_range or np.inf))
    return np.asarray(within | ~solids["valid"])


def _with_surfaces(
    seen: Detections, measured: Measurement, surfaces: list[Surface], settings: DepthSettings
) -> Detections:
    """Give each surface to the detection that it is the top of, or else a node of its own."""
    nameless, keep = [], np.ones(len(seen), bool)
    for surface in surfaces:
        fit = _fit_to_detections(surface, seen.box, measured)
        if (fit * seen.sure).any():
            _give_support(seen.solid, int((fit * seen.sure).argmax()), surface.solid[0])
        elif settings.surfaces:
            keep &= fit == 0
            nameless.append(surface)
    if not nameless:
        return seen
    count = len(nameless)
    return (seen if keep.all() else seen[keep]) + Detections(
        box=np.array([surface.box for surface in nameless], np.float32),
        id=seen.id.max() + 1 + np.arange(count),
        label=np.full(count, SURFACE, object),
        score=np.array([seen.score[surface.holds].max() for surface in nameless]),
        source=np.full(count, "surface", object),
        last_seen_ns=np.full(count, seen.last_seen_ns[0]),
        sure=np.array([seen.sure[surface.holds].any() for surface in nameless]),
        solid=np.concatenate([surface.solid for surface in nameless]),
    )


def _fit_to_detections(surface: Surface, boxes: Array, measured: Measurement) -> Array:
    """How well each detection matches a surface; 0 for those that it is no part of."""
    overlap = iou(surface.box[None], boxes)[0]
    covers = (share_inside(surface.box[None], boxes)[0] > 0.7) | (overlap > 0.4)
    covers[surface.holds] = False
    if covers.any():
        heights = measured.heights[covers]
        at_level = np.abs(heights - surface.solid["support_z"]) < surface.solid["tolerance"]
        covers[covers] = at_level.sum(1) > 0.2 * np.isfinite(heights).sum(1)
    return np.asarray(overlap * covers)


def _give_support(solids: Array, index: int, top: Array) -> None:
    """The patch is also the better footprint, as a table's box takes in the chairs around it."""
    solid = solids[index]
    solid["support_z"] = top["support_z"]
    # The patch is sampled coarsely, so the detection's own points may add a little to it.
    solid["low"][:2] = np.clip(solid["low"], top["low"] - 2 * top["tolerance"], top["low"])[:2]
    solid["high"][:2] = np.clip(solid["high"], top["high"], top["high"] + 2 * top["tolerance"])[:2]
