"""Changes that the real recordings lack, put into them."""

from dataclasses import replace

import cv2
import numpy as np

from sgg_perception.boxes import iou, node_boxes
from sgg_perception.evaluation.identity import Tracked

BOARD_METRES = 0.4
PILLARS = (0.25, 0.37), (0.63, 0.75)
SWAPPED = " (swapped)"


def behind_a_board(recording):
    """In each 8 s, a board hides the left half of the view for the last 4."""
    frames, detections, truth = [], [], []
    for frame, seen, true in zip(
        recording.frames, recording.detections, recording.truth, strict=True
    ):
        if (frame.stamp_ns - recording.frames[0].stamp_ns) / 1e9 % 8 > 4:
            edge, rgb, depth = frame.width // 2, frame.rgb.copy(), frame.depth.copy()
            rgb[:, :edge], depth[:, :edge] = 128, BOARD_METRES
            frame = replace(frame, rgb=rgb, depth=depth)
            seen = replace(seen, nodes=tuple(n for n in seen.nodes if n.centroid[0] > edge))
            true = true.where(true.boxes[:, ::2].mean(1) > edge)
        frames.append(frame)
        detections.append(seen)
        truth.append(true)
    return replace(recording, frames=frames, detections=detections, truth=truth)


def behind_pillars(recording):
    """Two pillars, each wider than a person, cut off whatever passes behind them."""
    width = recording.frames[0].width
    pillars = [(round(a * width), round(b * width)) for a, b in PILLARS]

    def uncovered(node):
        x0, y0, x1, y1 = node.box
        for left, right in pillars:
            x0, x1 = (right if left < x0 < right else x0), (left if left < x1 < right else x1)
        is_seen = x1 - x0 > (node.box[2] - node.box[0]) / 3
        return [replace(node, box=(x0, y0, x1, y1))] * is_seen

    def covered(frame):
        rgb = frame.rgb.copy()
        for left, right in pillars:
            rgb[:, left:right] = 128
        return replace(frame, rgb=rgb)

    detections = [
        replace(seen, nodes=tuple(part for node in seen.nodes for part in uncovered(node)))
        for seen in recording.detections
    ]
    return replace(recording, frames=list(map(covered, recording.frames)), detections=detections)


def with_stand_ins(recording):
    """Small things are seen every 4 s. Each other time, a nearer look-alike hides each."""
    frames, detections, truth = [], [], []
    for frame, seen, true in zip(
        recording.frames, recording.detections, recording.truth, strict=True
    ):
        turn, seconds = divmod((frame.stamp_ns - recording.frames[0].stamp_ns) / 1e9, 4)
        small = [node for node in seen.nodes if _is_small(node, frame) and seconds < 1.5]
        depth = frame.depth.copy()
        for node in small * int(turn % 2):
            depth[_cells(node.box)] = 0.6 * frame.depth[_cells(node.box)]
        frames.append(replace(frame, depth=depth))
        detections.append(replace(seen, nodes=tuple(small)))
        true = true.where((iou(true.boxes, node_boxes(small)) > 0.99).any(1))
        truth.append(Tracked([(track, turn % 2) for track in true.tracks], true.boxes))
    return replace(recording, frames=frames, detections=detections, truth=truth)


def with_moves(recording, held=8):
    """The camera stops at some frames, and halfway one small object is put somewhere else."""
    frames, detections = [], []
    for first in range(0, len(recording.frames) - held + 1, held):
        frame, seen = recording.frames[first], recording.detections[first]
        nodes = [node for node in seen.nodes if _is_small(node, frame)][:1]
        rgb, moved = frame.rgb.copy(), []
        for node in nodes:
            shift = frame.width // 3 * (1 if node.centroid[0] < frame.width / 2 else -1)
            moved.append(replace(node, box=tuple(np.add(node.box, (shift, 0, shift, 0)))))
            hole = np.zeros(rgb.shape[:2], np.uint8)
            hole[_cells(node.box)] = 1
            rgb = cv2.inpaint(rgb, hole, 3, cv2.INPAINT_TELEA)
            rgb[np.roll(hole, shift, 1) > 0] = frame.rgb[hole > 0]
        for step, own in enumerate(recording.frames[first : first + held]):
            picture, shown = (frame.rgb, nodes) if step < held / 2 else (rgb, moved)
            frames.append(replace(own, rgb=picture))
            detections.append(replace(seen, nodes=tuple(shown)))
    truth = [
        Tracked([number // held] * len(seen.nodes), node_boxes(seen.nodes))
        for number, seen in enumerate(detections)
    ]
    return type(recording)(frames, detections, truth, [np.empty((0, 4))] * len(frames))


def _is_small(node, frame):
    return node.box[2] - node.box[0] < frame.width / 6


def _cells(box):
    x0, y0, x1, y1 = map(round, box)
    return slice(y0, y1), slice(x0, x1)


def swapped(recording, with_appearance):
    """Halfway, each object gives way to one of its colour and size, but of another class."""

    def changed(node, is_swapped):
        appearance = np.roll(node.appearance, int(is_swapped)) if with_appearance else None
        return replace(node, label=node.label + SWAPPED * is_swapped, appearance=appearance)

    half = len(recording.frames) / 2
    detections = [
        replace(seen, nodes=tuple(changed(node, number >= half) for node in seen.nodes))
        for number, seen in enumerate(recording.detections)
    ]
    return replace(recording, detections=detections)
