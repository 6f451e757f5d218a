"""Time that tracking and 3D add to a frame: `python -m benchmarks.scene_speed`.

A camera pans over a table of objects in a rendered 640x480 scene with noisy depth. The detections
jitter, one in ten is missed, and each has an appearance and a relation from the model.
"""

import argparse
import gc
from dataclasses import replace
from time import perf_counter, process_time

import cv2
import numpy as np

from sgg_perception.graph import Edge
from tests.geometry.rendering import FLOOR, WALL, render, standing, table
from tests.tracking.scripts import SENSORS, builder


def shots(objects, random):
    side = int(np.ceil(np.sqrt(objects - 1)))
    things = [FLOOR, WALL, table(size=(1.5, 1.0))]
    for index in range(objects - 1):
        x, y = 1.2 * (index % side + 0.5) / side - 0.6, 0.9 * (index // side + 0.5) / side + 1.05
        colour = tuple(random.integers(0, 255, 3))
        things.append(standing("cup", x, y, (0.4 / side,) * 3, colour=colour))
    sensor = {"width": 640, "noise": 0.002, "holes": 0.2}
    pan = [render(things, (0, 0.2, 1.9), (x / 40, 1.5, 0.8), seed=x, **sensor) for x in range(6)]
    return pan + pan[-2:0:-1]


def detected(seen, looks, random):
    nodes = tuple(
        replace(
            node,
            box=tuple((node.box + random.normal(0, 0.7, 4)).tolist()),
            appearance=looks[node.id],
        )
        for node in seen.nodes
        if random.random() > 0.1
    )
    edges = tuple(Edge(node.id, "on", seen.nodes[0].id, 0.8) for node in nodes[1:])
    return replace(seen, nodes=nodes, edges=edges)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--objects", type=int, default=30)
    parser.add_argument("--frames", type=int, default=1000)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    options = parser.parse_args()
    clock = process_time if options.cpu_time else perf_counter
    cv2.setNumThreads(1)
    random = np.random.default_rng(0)
    views = shots(options.objects, random)
    looks = random.normal(size=(options.objects + 2, 1024)).astype(np.float32)
    looks /= np.linalg.norm(looks, axis=1, keepdims=True)

    gc.freeze()  # As `sgg run` does: a full collection costs more than several frames.
    modes = {
        "image relations alone": (None, "colour"),
        "with tracking": ("camera", "colour"),
        "with 3D": (None, "pose"),
        "with tracking and 3D": ("camera", "pose"),
    }
    print(f"{options.objects} objects, ms a frame")
    for name, (stream, sensor) in modes.items():
        scene, times = builder(), []
        for index in range(options.frames):
            seen, frame = views[index % len(views)].at(index / 30, stream, **SENSORS[sensor])
            seen = detected(seen, looks, random)
            start = clock()
            graph = scene(seen, frame)
            times.append((clock() - start) * 1e3)
        median, slow = np.percentile(times, [50, 99])
        size = f"{len(graph.nodes)} nodes, {len(graph.edges)} edges"
        print(f"{name:22} median {median:.2f}  p99 {slow:.2f}  ({size})")


if __name__ == "__main__":
    main()
