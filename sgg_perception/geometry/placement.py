"""A frame's detections, placed in 3D beside the surfaces that hold them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from sgg_perception.boxes import iou, node_boxes, share_inside
from sgg_perception.config import Config
from sgg_perception.geometry.measurement import Measurement, measure
from sgg_perception.geometry.projection import Array, DepthCamera
from sgg_perception.geometry.solids import SOLID, centres
from sgg_perception.geometry.surfaces import Surface, find_surfaces
from sgg_perception.graph import Node

SURFACE = "surface"
"""The label of a level surface that has no other name."""


class Sightings(NamedTuple):
    """What one frame shows, row for row."""

    nodes: list[Node]
    boxes: Array
    solids: Array
    sure: Array
    """Whether each reaches its threshold. The others can only keep a track alive."""

    def where(self, keep: Array) -> Sightings:
        nodes = list(compress(self.nodes, keep.tolist()))
        return Sightings(nodes, self.boxes[keep], self.solids[keep], self.sure[keep])


def is_sure(node: Node, score: float, config: Config) -> bool:
    """Whether a score reaches a node's threshold. Only the model's own labels have one each."""
    if node.source == "model":
        return score >= config.threshold(node.unknown)
    return score >= min(config.known_threshold, config.unknown_threshold)


def place(nodes: Sequence[Node], camera: DepthCamera | None, config: Config) -> Sightings:
    """Measure the nodes, add surfaces, and drop what is out of range."""
    boxes = node_boxes(nodes)
    sure = np.array([is_sure(node, node.score, config) for node in nodes], bool)
    if camera is None or not nodes:
        return Sightings(list(nodes), boxes, np.zeros(len(nodes), SOLID), sure)
    measured = measure(camera, boxes, sure)
    seen = Sightings(list(nodes), boxes, measured.solids, sure)
    if camera.has_gravity:
        ground = np.where(_in_range(seen.solids, camera, config), measured.ground, np.nan)
        seen = _with_surfaces(seen, measured, find_surfaces(camera, boxes, ground), config)
    if config.min_range or config.max_range:
        seen = seen.where(_in_range(seen.solids, camera, config))
    return seen


def _in_range(solids: Array, camera: DepthCamera, config: Config) -> Array:
    """An object without a position may be anywhere, so it stays."""
    ranges = np.linalg.norm(centres(solids) - camera.origin, axis=1)
    within = (ranges >= config.min_range) & (ranges <= (config.max_range or np.inf))
    return np.asarray(within | ~solids["valid"])


def _with_surfaces(
    seen: Sightings, measured: Measurement, surfaces: list[Surface], config: Config
) -> Sightings:
    """Give each surface to the detection that it is the top of, or else a node of its own."""
    nodes, boxes, solids, sure = seen
    keep = [True] * len(nodes)
    for surface in surfaces:
        fit = _fit_to_detections(surface, seen.boxes, measured)
        if (fit * seen.sure).any():
            _give_deck(solids, int((fit * seen.sure).argmax()), surface.solid[0])
        elif config.surfaces:
            for doubtful in np.flatnonzero(fit).tolist():
                keep[doubtful] = False
            held = surface.holds.tolist()
            score = max(seen.nodes[index].score for index in held)
            x0, y0, x1, y1 = surface.box.tolist()
            node_id = max(node.id for node in nodes) + 1
            nodes = [*nodes, Node(node_id, SURFACE, score, (x0, y0, x1, y1), source="surface")]
            boxes = np.vstack([boxes, surface.box], dtype=np.float32)
            solids = np.append(solids, surface.solid)
            sure = np.append(sure, seen.sure[held].any())
            keep.append(True)
    seen = Sightings(nodes, boxes, solids, sure)
    return seen if all(keep) else seen.where(np.array(keep))


def _fit_to_detections(surface: Surface, boxes: Array, measured: Measurement) -> Array:
    """How well each detection matches a surface; 0 for those that it is no part of."""
    overlap = iou(surface.box[None], boxes)[0]
    covers = (share_inside(surface.box[None], boxes)[0] > 0.7) | (overlap > 0.4)
    covers[surface.holds] = False
    if covers.any():
        heights = measured.heights[covers]
        at_level = np.abs(heights - surface.solid["deck"]) < surface.solid["slack"]
        covers[covers] = at_level.sum(1) > 0.2 * np.isfinite(heights).sum(1)
    return np.asarray(overlap * covers)


def _give_deck(solids: Array, index: int, top: Array) -> None:
    """The patch is also the better footprint, as a table's box takes in the chairs around it."""
    solid = solids[index]
    solid["deck"] = top["deck"]
    # The patch is sampled coarsely, so the detection's own points may add a little to it.
    solid["low"][:2] = np.clip(solid["low"], top["low"] - 2 * top["slack"], top["low"])[:2]
    solid["high"][:2] = np.clip(solid["high"], top["high"], top["high"] + 2 * top["slack"])[:2]
