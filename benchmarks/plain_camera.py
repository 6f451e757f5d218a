"""What a plain camera's frame costs around the network, against release 0.1, in CPU time.

    mkdir OLD && git archive 158494f | tar -x -C OLD
    python benchmarks/plain_camera.py BAG OLD CACHE.npz

The models differ, so both releases replay what 0.1 found in the bag, which CACHE.npz keeps. All
else is timed: reading, decoding, checks, inference, 3D, tracking and relations. This file runs in
either release, and so uses only what both have.
"""

import json
import logging
import os
import subprocess
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path
from time import process_time

import cv2
import numpy as np

FRAMES, ROUNDS = 24, 4
CAMERAS = {
    "colour": {},
    "colour and depth": {},
    "colour, depth and a pose": {"target_frame": "map"},
}


class Replay:
    """A model that is sure of the saved objects, so that both releases publish the same ones."""

    predicates = ()

    def __init__(self, saved):
        self._saved, self.classes = saved, tuple(saved["classes"].tolist())

    def __call__(self, frame):
        from sgg_perception.models.protocol import Regions

        boxes, kinds, looks = (self._saved[f"{part} {frame.stamp_ns}"] for part in "bkl")
        probs, count = 0.95 * np.eye(len(self.classes))[kinds], len(boxes)
        return Regions(boxes, probs, np.zeros((count, count, 0)), probs.max(1), appearance=looks)


def frames_of(bag, config, has_depth=True):
    from sgg_perception.io.inputs import EVERYTHING, read_frames

    selection = EVERYTHING if has_depth else replace(EVERYTHING, depth_topic="none")
    return islice(read_frames(bag, config, selection), FRAMES)


def save_objects(bag, cache):
    from sgg_perception import Config, Pipeline

    pipeline, saved, seconds = Pipeline(Config(threads=1, tracking=False)), {}, []
    classes = list(pipeline.model.classes)
    for frame in list(frames_of(bag, pipeline.config, has_depth=False)):
        start, nodes = process_time(), pipeline(frame).nodes
        seconds.append(process_time() - start)
        saved[f"b {frame.stamp_ns}"] = [node.box for node in nodes]
        saved[f"k {frame.stamp_ns}"] = [classes.index(node.nearest_class) for node in nodes]
        saved[f"l {frame.stamp_ns}"] = [node.appearance for node in nodes]
    np.savez(cache, classes=classes, photograph_ms=1e3 * np.median(seconds), **saved)


def time_cameras(bag, cache):
    from sgg_perception import Config, Pipeline

    model, costs = Replay(dict(np.load(cache))), {}
    for _ in range(ROUNDS):
        for camera, settings in CAMERAS.items():
            config = Config(threads=1, **settings)
            pipeline, frames = (
                Pipeline(config, model=model),
                frames_of(bag, config, "depth" in camera),
            )
            pipeline(next(frames))  # Opening the bag is no part of a frame.
            start, counts = process_time(), [len(pipeline(frame).nodes) for frame in frames]
            cost = 1e3 * (process_time() - start) / len(counts), np.mean(counts)
            costs[camera] = min(cost, costs.get(camera, cost))
    return costs


def in_release(root, *arguments):
    environment = os.environ | {"PYTHONPATH": str(root)}
    command = [sys.executable, __file__, *arguments]
    return json.loads(subprocess.check_output(command, env=environment))


def main(bag, old, cache):
    if not Path(cache).exists():
        in_release(old, "save_objects", bag, cache)
    before, now = (
        in_release(root, "time_cameras", bag, cache) for root in (old, Path(__file__).parents[1])
    )
    photograph = float(np.load(cache)["photograph_ms"])
    print(f"0.1 takes {photograph:.0f} ms for one of these pictures, with its network.")
    for camera in CAMERAS:
        (was, nodes_before), (is_now, nodes) = before[camera], now[camera]
        print(
            f"{camera:25} {was:5.1f} -> {is_now:5.1f} ms, {(is_now - was) / photograph:+.1%} of "
            f"that; {nodes_before:.1f} -> {nodes:.1f} nodes"
        )


if __name__ == "__main__":
    step = {"save_objects": save_objects, "time_cameras": time_cameras}.get(sys.argv[1])
    if step is None:
        main(*sys.argv[1:])
    else:
        cv2.setNumThreads(1)
        logging.disable(logging.WARNING)
        print(json.dumps(step(*map(Path, sys.argv[2:]))))
