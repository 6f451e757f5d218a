"""Changes that the real recordings lack, put into them."""

from dataclasses import replace

import numpy as np

BOARD_METRES = 0.4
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
