"""Steadiness on a recording where nothing moves: `python -m benchmarks.scene_kitchen DATA CACHE`.

Flips are counted without ids, in the same way with and without tracking. Each visible node is
carried into the next frame by the recording's own depth and pose, and paired by IoU.
"""

import argparse
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.tracking.recordings import CachedModel
from sgg_perception import Pipeline
from sgg_perception.boxes import iou
from sgg_perception.io.inputs import read_frames
from tests.tracking.scripts import builder

MUGS = {"near mug": (0.24, 1.63, 0.80), "far mug": (-0.72, 1.75, 0.81)}


def carried(box, frame, following):
    """Where a box's contents are in the following frame."""
    x0, y0, x1, y1 = box
    patch = frame.depth[int(y0) : int(y1) + 1, int(x0) : int(x1) + 1]
    depth = np.median(patch[patch > 0]) if patch.any() else 3.0
    fx, fy, cx, cy = frame.intrinsics
    x, y = (x0 + x1) / 2, (y0 + y1) / 2
    point = frame.pose @ ((x - cx) / fx * depth, (y - cy) / fy * depth, depth, 1)
    u, v, z, _ = np.linalg.solve(following.pose, point)
    moved = np.add(box, (u / z * fx + cx - x, v / z * fy + cy - y) * 2)
    return moved.clip(0, (frame.width, frame.height) * 2)


def count_flips(graphs, frames):
    flips = Counter()
    for (first, frame), (second, following) in pairwise(zip(graphs, frames, strict=True)):
        old, new = ([node for node in graph.nodes if node.visible] for graph in (first, second))
        expected = np.reshape([carried(node.box, frame, following) for node in old], (-1, 4))
        overlap = iou(expected, np.reshape([node.box for node in new], (-1, 4)))
        matched = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
        pairs = [(old[i], new[j]) for i, j in matched if overlap[i, j] > 0.5]
        flips["labels"] += sum(a.label != b.label for a, b in pairs)
        flips["nodes coming or going"] += len(old) + len(new) - 2 * len(pairs)
        before = facts(first, {a.id: b.id for a, b in pairs})
        after = facts(second, {b.id: b.id for _, b in pairs})
        for *_, kind in before ^ after:
            flips[kind] += 1
    return flips


def facts(graph, ids):
    return {
        (ids[e.subject], e.predicate, ids[e.object], f"{e.basis} relations from {e.source}")
        for e in graph.edges
        if e.subject in ids and e.object in ids
    }


def report_flips(tracked, untracked, frames):
    steady, raw = count_flips(tracked, frames), count_flips(untracked, frames)
    for flips in (steady, raw):
        flips["labels and relations"] = flips.total() - flips["nodes coming or going"]
    for kind in sorted(raw):
        fewer = raw[kind] / max(steady[kind], 1)
        print(f"  {kind:32} {raw[kind]:6} untracked {steady[kind]:6} tracked  {fewer:.1f}x fewer")
    visible = sum(node.visible for graph in tracked for node in graph.nodes)
    print(f"  visible nodes: {visible / sum(len(graph.nodes) for graph in untracked):.0%} as many")
    events = Counter(event.kind for graph in tracked for event in graph.events)
    print(f"  events: {dict(events)}")


def report_mug(name, place, graphs):
    """The mug is whichever visible `cup` is drawn nearest its known place."""
    ids, positions, on_table = Counter(), [], []
    for graph, frame in graphs:
        x, y, z, _ = np.linalg.solve(frame.pose, (*place, 1))
        fx, fy, cx, cy = frame.intrinsics
        pixel = x / z * fx + cx, y / z * fy + cy
        visible = [node for node in graph.nodes if node.visible]
        cups = {np.hypot(*np.subtract(n.centroid, pixel)): n for n in visible if n.label == "cup"}
        if z > 0 and min(cups, default=np.inf) < 0.12 * fx / z:
            mug = cups[min(cups)]
            ids[mug.id] += 1
            positions += [mug.position] * bool(mug.position)
            tables = {node.id for node in visible if node.label == "dining table"}
            on = {e.object for e in graph.edges if e[:2] == (mug.id, "on") and e.basis == "metric"}
            on_table += [bool(on & tables)] * bool(tables)
    spread = np.sqrt(np.var(positions, 0).sum()) if positions else np.nan
    print(
        f"  {name}: frames by id {dict(ids)}, standard deviation {spread * 100:.1f} cm, "
        f"on the table in {sum(on_table)} of {len(on_table)} frames"
    )


def report(detections, frames):
    for title, stride, lacks in [
        ("6 Hz, depth and pose", 1, {}),
        ("6 Hz, colour only", 1, {"depth": None, "pose": None}),
        ("1 Hz, depth and pose", 6, {}),
    ]:
        print(title)
        shots = list(zip(detections, frames, strict=True))[::stride]
        tracked, untracked = (
            [scene(seen, replace(frame, **lacks)) for seen, frame in shots]
            for scene in (builder(), builder(tracking=False))
        )
        report_flips(tracked, untracked, frames[::stride])
        if not lacks:
            for name, place in MUGS.items():
                report_mug(name, place, zip(tracked, frames[::stride], strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("cache", type=Path, help="a folder for the model's regions")
    arguments = parser.parse_args()
    pipeline = Pipeline(builder(target_frame="map").config, model=CachedModel(arguments.cache))
    read = read_frames(arguments.data / "bags" / "kitchen", pipeline.config)
    frames = [replace(frame, stream="kitchen") for frame in read]
    report([pipeline.detect(frame) for frame in frames], frames)


if __name__ == "__main__":
    main()
