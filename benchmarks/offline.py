"""What `sgg run` costs besides the model: time a frame and peak memory, by input and output.

    scripts/env python benchmarks/offline.py [--frames 100 10000] [--only TEXT]

Each case is a real `sgg run` process with a model that costs nothing and reports 22 objects, which
makes about a thousand edges a frame. Tracking and geometry run as usual. The open-set inference is
done only once, since it runs on the GPU where there is one.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from skimage import data

from sgg_perception.io.bags import BagWriter, typestore
from sgg_perception.io.messages import image_to_message, make_header
from sgg_perception.models.protocol import Regions

OBJECTS, UNKNOWN = 22, 4
SIZES = {"320x240": (320, 240), "640x480": (640, 480), "1080p": (1920, 1080), "4K": (3840, 2160)}
OUTPUTS = ("jsonl", "pictures", "bag", "report")


def free_inference():
    """Its tensors are still gathered, and its table is still read."""
    from sgg_perception.detection import weighing

    weigh, tables = weighing._weigh, []

    def once(*given):
        tables[:] = tables or [weigh(*given)]
        return tables[0]

    weighing._weigh = once


class FreeModel:
    classes = tuple(f"class {number}" for number in range(OBJECTS - UNKNOWN))
    predicates = ("next_to",)

    def __init__(self, config):
        corners = np.array([(number % 6 / 6, number // 6 / 4) for number in range(OBJECTS)])
        self._boxes = np.hstack([corners + 0.02, corners + np.array((0.14, 0.2))])
        self._classes = 0.95 * np.eye(OBJECTS, OBJECTS - UNKNOWN, dtype=np.float32)
        self._relations = 0.8 * np.eye(OBJECTS, k=1, dtype=np.float32)[..., None]
        free_inference()

    def __call__(self, frame):
        boxes = (self._boxes * np.tile((frame.width, frame.height), 2)).astype(np.float32)
        return Regions(boxes, self._classes, self._relations, np.full(OBJECTS, 0.99, np.float32))


def make_input(folder, kind, size, frames):
    rgb = cv2.resize(data.coffee(), size, interpolation=cv2.INTER_CUBIC)
    message = image_to_message(rgb, 0, "camera", typestore().types, jpeg=True)
    if kind == "images":
        (path := folder / "images").mkdir()
        for number in range(frames):
            (path / f"{number}.jpg").write_bytes(message.data)
    elif kind == "video":
        path = folder / "video.mp4"
        video = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"mp4v"), 30, size)
        for _ in range(frames):
            video.write(rgb[..., ::-1])
        video.release()
    else:
        with BagWriter(path := folder / "recording") as bag:
            for number in range(frames):
                stamp_ns = (number + 1) * 10**9 // 30
                message.header = make_header(stamp_ns, "camera", typestore().types)
                bag.write("/camera/image/compressed", message, stamp_ns)
    return path


def measure(source, output):
    """Frames a second once the model is loaded, and the whole process's CPU seconds and peak MB."""
    with TemporaryDirectory() as folder:
        command = [shutil.which("sgg"), "run", source, f"--{output}", f"{folder}/out"]
        command += ["--set", "model=offline.FreeModel"]
        search = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
        environment = {**os.environ, "PYTHONPATH": search}
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment)
        said = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(said)
    rate = float(re.search(r"([\d.]+) a second", said)[1])
    return rate, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def cases(short, *longer):
    yield "images", "640x480", short, ["jsonl", "pictures"]
    yield "video", "640x480", short, ["jsonl"]
    for size in SIZES:
        yield "JPEG bag", size, short, OUTPUTS if size in ("640x480", "4K") else ["jsonl"]
    for frames in longer:
        yield "JPEG bag", "640x480", frames, OUTPUTS


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, nargs="+", default=[100, 10_000])
    parser.add_argument("--only", default="", help="run the rows that hold this text")
    arguments = parser.parse_args()

    print("| input | size | frames | output | frames a second | CPU seconds in all | peak MB |")
    print("| --- " * 7 + "|")
    for kind, size, frames, outputs in cases(*arguments.frames):
        rows = {output: f"| {kind} | {size} | {frames:,} | {output} |" for output in outputs}
        if rows := {output: row for output, row in rows.items() if arguments.only in row}:
            with TemporaryDirectory() as folder:
                source = make_input(Path(folder), kind, SIZES[size], frames)
                for output, row in rows.items():
                    rate, seconds, megabytes = measure(source, output)
                    print(f"{row} {rate:.0f} | {seconds:.1f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
