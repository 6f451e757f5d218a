"""Model-labelled identities for a recording in which nothing moves, from its depth and poses.

The objects are the model's own detections. Each becomes a set of points in the map, and two are
one object if the points of each fall in the other's box. No tracker, colour, label or appearance
takes part, and time does not: a detection is compared with all earlier ones alike.
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from sgg_perception.boxes import iou, node_boxes
from sgg_perception.config.scene import DepthSettings
from sgg_perception.evaluation.identity import Tracked
from sgg_perception.geometry.projection import DepthCamera

GRID = np.stack(np.meshgrid(*[np.linspace(0.08, 0.92, 8)] * 2), -1).reshape(-1, 2)
LEAST_POINTS = 12
LEAST_AGREEMENT = 0.5
POSE_ERROR = 0.02
"""Boxes are grown by this many radians."""
LEAST_DETECTIONS = 3
"""Fewer detections above the threshold than this are false ones."""
IN_VIEW = 0.8
"""An object is in a frame that did not detect it if this share of its points is seen there."""


def lift(frame, boxes):
    """n x 64 x 3 points in the map: NaN for holes, and for what lies far from the box's middle."""
    camera = DepthCamera.of(frame, DepthSettings())
    sides = boxes[:, 2:] - boxes[:, :2]
    u, v = (boxes[:, None, :2] + GRID * sides[:, None]).transpose(2, 0, 1)
    z = np.ma.masked_equal(camera.read(u.astype(int), v.astype(int)), 0)
    middle = np.ma.median(z[:, (abs(GRID - 0.5) < 0.31).all(1)], 1)[:, None]
    reach = middle * (0.03 + camera.spans(boxes)[:, None] / 2)
    z = np.ma.masked_where((abs(z - middle) > reach).filled(True), z).filled(np.nan)
    return np.moveaxis(camera.offsets(u, v, z), 0, -1) + camera.origin


def project(frame, points):
    """The points' pixels, which are NaN outside the image and where the depth disagrees."""
    u, v, z = DepthCamera.of(frame, DepthSettings()).project(points)
    inside = (z > 0) & (u >= 0) & (u < frame.width) & (v >= 0) & (v < frame.height)
    depth = frame.depth[np.where(inside, v, 0).astype(int), np.where(inside, u, 0).astype(int)]
    is_seen = inside & ((depth == 0) | (depth > 0.9 * z - 0.05))
    return np.where(is_seen[..., None], np.stack([u, v], -1), np.nan)


def share_in_boxes(frame, points, boxes):
    """n x m: of each set's points that the frame sees, the share in each box. NaN for too few."""
    pixels = project(frame, points)
    seen, placed = np.isfinite(pixels[..., 0]).sum(1), np.isfinite(points[..., 0]).sum(1)
    rows = np.flatnonzero(seen >= np.maximum(LEAST_POINTS / 2, placed / 4))
    u, v = pixels[rows, None, :, 0], pixels[rows, None, :, 1]
    x0, y0, x1, y1 = (boxes + POSE_ERROR * frame.intrinsics.fx * np.array([-1, -1, 1, 1])).T[
        ..., None
    ]
    shares = np.full((len(points), len(boxes)), np.nan, np.float32)
    shares[rows] = ((u >= x0) & (u <= x1) & (v >= y0) & (v <= y1)).sum(2) / seen[rows, None]
    return shares


def group(agreement, frame_of, is_sure):
    """Each detection's object, or -1. An object has at most one detection in a frame."""
    objects = np.full(len(frame_of), -1)
    for frame in np.unique(frame_of):
        own = np.flatnonzero(frame_of == frame)
        members = (objects[:, None] == np.arange(objects.max() + 1)).astype(np.float32)
        judged = np.isfinite(agreement[own]) @ members
        mean = np.nan_to_num(agreement[own]) @ members / judged.clip(min=1)
        # An object that many frames have seen outweighs a stray double of it.
        worth = (mean > LEAST_AGREEMENT) * (mean + 0.1 * np.log1p(judged) + is_sure[own, None])
        for row, column in zip(*linear_sum_assignment(worth, maximize=True), strict=True):
            objects[own[row]] = column if worth[row, column] else -1
        new = own[(objects[own] < 0) & is_sure[own] & ~(mean > LEAST_AGREEMENT).any(1)]
        objects[new] = objects.max() + 1 + np.arange(len(new))
    counts = np.bincount(objects[is_sure & (objects >= 0)], minlength=1)
    return np.where((objects >= 0) & (counts[objects] >= LEAST_DETECTIONS), objects, -1)


def carried_box(box, points, source, target):
    """A detection's box in another frame, or None if that frame does not have it in view."""
    before, after = project(source, points), project(target, points)
    is_seen = np.isfinite(before + after)[:, 0]
    if is_seen.sum() < IN_VIEW * np.isfinite(points[:, 0]).sum():
        return None
    before, after = before[is_seen], after[is_seen]
    scale = (after.std(0) + 1) / (before.std(0) + 1)
    corners = (box.reshape(2, 2) - before.mean(0)) * scale + after.mean(0)
    return corners.clip(0, (target.width, target.height)).ravel()


def label_static_scene(frames, detections, config):
    """For each frame the true tracks, and the boxes that have too little depth to be judged."""
    nodes = [node for seen in detections for node in seen.nodes]
    frame_of = np.repeat(np.arange(len(frames)), [len(seen.nodes) for seen in detections])
    boxes = node_boxes(nodes)
    is_sure = np.array([node.score >= config.threshold(node.unknown) for node in nodes])
    points = np.concatenate([lift(f, boxes[frame_of == i]) for i, f in enumerate(frames)])
    has_depth = np.isfinite(points[..., 0]).sum(1) >= LEAST_POINTS
    points[~has_depth] = np.nan
    shares = np.hstack(
        [share_in_boxes(f, points, boxes[frame_of == i]) for i, f in enumerate(frames)]
    )
    objects = group(np.minimum(shares, shares.T), frame_of, is_sure & has_depth)

    truth, ignored = [], []
    for index, frame in enumerate(frames):
        here = frame_of == index
        shown = dict(zip(objects[here], boxes[here], strict=True))
        shown.pop(-1, None)
        for missed in sorted(set(objects) - {-1} - set(shown)):
            members = np.flatnonzero(objects == missed)
            row = members[abs(frame_of[members] - index).argmin()]
            box = carried_box(boxes[row], points[row], frames[frame_of[row]], frame)
            others = np.reshape(list(shown.values()), (-1, 4))
            if box is not None and not (iou(box[None], others) > 0.5).any():
                shown[missed] = box
        truth.append(Tracked(list(shown), np.reshape(list(shown.values()), (-1, 4))))
        ignored.append(boxes[here & is_sure & ~has_depth])
    return truth, ignored
