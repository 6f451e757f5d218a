"""A frame's detections, placed in 3D beside the surfaces that hold them."""

from __future__ import annotations

import numpy as np

from sgg_perception.boxes import iou, share_inside
from sgg_perception.config.scene import DepthSettings
from sgg_perception.config.stages import SceneSettings
from sgg_perception.detections import Detections
from sgg_perception.geometry.confirmation import confirmed_by_depth
from sgg_perception.geometry.measurement import Measurement, measure
from sgg_perception.geometry.object_points import masks_from_depth
from sgg_perception.geometry.projection import Array, DepthCamera
from sgg_perception.geometry.sampling import IN_BOX
from sgg_perception.geometry.solids import centres
from sgg_perception.geometry.surfaces import Surface, find_surfaces
from sgg_perception.graph import UNKNOWN

SURFACE = "surface"
"""The label of a level surface that has no other name."""


def place(seen: Detections, camera: DepthCamera | None, settings: SceneSettings) -> Detections:
    """Measure the objects and add surfaces. Drop what is out of range, or too faint to track."""
    thresholds = np.array(
        list(map(settings.threshold, seen.unknown.tolist(), seen.source.tolist()))
    )
    seen, keep = seen.updated(sure=seen.score >= thresholds), seen.score >= thresholds / 2
    if camera is None or not seen:
        return seen if keep.all() else seen[keep]
    measured = measure(camera, seen)
    seen = seen.updated(solid=measured.solids)
    if camera.has_gravity:
        offsets = measured.samples.offsets[IN_BOX] * measured.kept
        seen = seen.updated(offsets=offsets.transpose(1, 2, 0))
    if not seen.soft_mask.size:
        depth = measured.samples.depth[IN_BOX]
        seen = seen.updated(soft_mask=masks_from_depth(measured.kept, depth))
    if (confirmed := confirmed_by_depth(camera, seen, measured)).any():
        seen, keep = _lifted(seen, confirmed, settings.unknown_threshold), keep | confirmed
    if camera.has_gravity:
        seen = _with_surfaces(camera, seen, keep, measured, settings)
    elif not keep.all():
        seen = seen[keep]
    if settings.min_range or settings.max_range:
        seen = seen[_in_range(seen.solid, camera, settings)]
    return seen


def _lifted(seen: Detections, confirmed: Array, threshold: float) -> Detections:
    """Depth shows that they are objects, but not that the model's guess of a class is right."""
    nameless = confirmed & (seen.source == "model")
    return seen.updated(
        label=np.where(nameless, UNKNOWN, seen.label),
        unknown=seen.unknown | nameless,
        score=np.maximum(seen.score, confirmed * threshold),
        sure=seen.sure | confirmed,
    )


def _in_range(solids: Array, camera: DepthCamera, settings: DepthSettings) -> Array:
    """An object without a position may be anywhere, so it stays."""
    ranges = np.linalg.norm(centres(solids) - camera.origin, axis=1)
    within = (ranges >= settings.min_range) & (ranges <= (settings.max_range or np.inf))
    return np.asarray(within | ~solids["valid"])


def _with_surfaces(
    camera: DepthCamera,
    seen: Detections,
    keep: Array,
    measured: Measurement,
    settings: DepthSettings,
) -> Detections:
    """Give each surface to the detection that it is the top of, or else a node of its own."""
    nameless = []
    ground = np.where(keep & _in_range(seen.solid, camera, settings), measured.ground, np.nan)
    for surface in find_surfaces(camera, seen.box, ground):
        fit = _fit_to_detections(camera, surface, seen.box, measured)
        if surface.is_lowest:  # A nameless outline of some legs and the floor would own the floor.
            fit[seen.sure & seen.unknown] = 0
        if (fit * seen.sure).any():
            _give_support(seen.solid, int((fit * seen.sure).argmax()), surface.solid[0])
        elif settings.surfaces:
            keep = keep & (fit == 0)
            nameless.append(surface)
    kept = seen if keep.all() else seen[keep]
    if not nameless:
        return kept
    count = len(nameless)
    return kept + Detections(
        box=np.array([surface.box for surface in nameless], np.float32),
        id=seen.id.max() + 1 + np.arange(count),
        label=np.full(count, SURFACE, object),
        score=np.array([seen.score[surface.holds].max() for surface in nameless]),
        source=np.full(count, "surface", object),
        last_seen_ns=np.full(count, seen.last_seen_ns[0]),
        soft_mask=np.array([surface.soft_mask(seen.soft_mask.shape[-1]) for surface in nameless]),
        sure=np.array([seen.sure[surface.holds].any() for surface in nameless]),
        solid=np.concatenate([surface.solid for surface in nameless]),
    )


def _fit_to_detections(
    camera: DepthCamera, surface: Surface, boxes: Array, measured: Measurement
) -> Array:
    """How well each detection matches a surface; 0 for those that it is no part of."""
    overlap = iou(surface.box[None], boxes)[0]
    covers = (share_inside(surface.box[None], boxes)[0] > 0.7) | (overlap > 0.4)
    covers[surface.holds] = False
    if covers.any():
        kept, heights = measured.kept[covers], measured.samples.offsets[2][IN_BOX][covers]
        level = surface.solid["support_z"] - camera.origin[2]
        at_level = kept & (np.abs(heights - level) < surface.solid["tolerance"])
        covers[covers] = at_level.sum(1) > 0.2 * kept.sum(1)
    return np.asarray(overlap * covers)


def _give_support(solids: Array, index: int, top: Array) -> None:
    """The patch is also the better footprint, as a table's box takes in the chairs around it."""
    solid = solids[index]
    solid["support_z"] = top["support_z"]
    # The patch is sampled coarsely, so the detection's own points may add a little to it.
    solid["low"][:2] = np.clip(solid["low"], top["low"] - 2 * top["tolerance"], top["low"])[:2]
    solid["high"][:2] = np.clip(solid["high"], top["high"], top["high"] + 2 * top["tolerance"])[:2]
