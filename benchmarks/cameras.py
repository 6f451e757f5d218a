"""What each kind of camera costs before the model, in CPU time on one thread.

    scripts/env python -m benchmarks.cameras [WIDTH]

A rendered recording is rewritten with each fault, read as a bag, and prepared for the model.
"""

import logging
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from sgg_perception import Config
from sgg_perception.io.inputs import read_frames
from sgg_perception.sensors.preparation import FramePreparer
from tests.geometry.rendering import FLOOR, WALL, table
from tests.sensors.faults import mixed, rendered

FRAMES, ROUNDS = 20, 3
KINDS = (
    "plain",
    "on its side",
    "plumb_bob lens",
    "separate depth camera",
    "RVL depth",
    "10 bits with a hot pixel",
    "cloud",
    "unordered cloud",
    "H.264",
)


def milliseconds(path: Path) -> float:
    config = Config(target_frame="map")
    prepare, start = FramePreparer(config), time.process_time()
    for frame in read_frames(path, config):
        prepare(frame)
    return (time.process_time() - start) / FRAMES * 1e3


def main(width: int = 640) -> None:
    cv2.setNumThreads(1)
    logging.disable(logging.WARNING)
    eyes = [(0.01 * number, 0.2, 1.4) for number in range(FRAMES)]
    recording = rendered([FLOOR, WALL, table()], eyes, width=width, noise=0.002, holes=0.2)
    costs = {}
    with TemporaryDirectory() as folder:
        for kind in KINDS:
            path = mixed(recording, [kind]).write(Path(folder, "a.mcap"))
            costs[kind] = min(milliseconds(path) for _ in range(ROUNDS))
            print(f"{kind:26} {costs[kind]:6.1f} ms {costs[kind] / costs['plain']:5.1f}x")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
