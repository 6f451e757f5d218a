"""What `sgg run` costs besides the model: time a frame and peak memory, by input and output.

    scripts/env python -m benchmarks.offline [--frames 200 2000] [--only REGEX]

Each case is a real `sgg run` process with a model that costs nothing and reports 22 objects, which
makes about a thousand edges a frame. Tracking and geometry run as usual. The open-set inference is
done only once, since it runs on the GPU where there is one.
"""

import argparse
import atexit
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from skimage import data

from benchmarks.speed import SGG
from sgg_perception.io.bags import BagWriter, typestore
from sgg_perception.io.messages import image_to_message, make_header
from sgg_perception.models.protocol import Regions

OBJECTS, UNKNOWN = 22, 4
SIZES = {"640x480": (640, 480), "1080p": (1920, 1080), "4K": (3840, 2160)}
OUTPUTS = ("jsonl", "pictures", "bag", "report")
WARM_UP = 10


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
        self._more, self._clock = (), []
        free_inference()
        atexit.register(self._report)

    def _report(self):
        print(f"{1e3 * np.diff(self._clock[WARM_UP:]).mean()} ms of CPU", file=sys.stderr)

    def __call__(self, frame):
        self._clock.append(time.process_time())
        boxes = (self._boxes * np.tile((frame.width, frame.height), 2)).astype(np.float32)
        objectness = np.full(OBJECTS, 0.99, np.float32)
        return Regions(boxes, self._classes, self._relations, objectness, None, *self._more)


class MaskedModel(FreeModel):
    """It also gives appearances and masks, as the default model does."""

    def __init__(self, config):
        super().__init__(config)
        disc = (1.5 - np.hypot(*np.mgrid[-1:1:28j, -1:1:28j])).clip(0, 1).astype(np.float32)
        self._more = np.eye(OBJECTS, 1024, dtype=np.float32), np.tile(disc, (OBJECTS, 1, 1))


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


def measure(source, output, masks):
    """Frames a second once the model is loaded, CPU milliseconds a frame, and peak MB."""
    with TemporaryDirectory() as folder:
        command = [*SGG, "run", source, f"--{output}", f"{folder}/out"]
        command += ["--set", f"model=benchmarks.offline.{'Masked' if masks else 'Free'}Model"]
        search = os.pathsep.join([str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH", "")])
        environment = {**os.environ, "PYTHONPATH": search}
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment)
        said = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(said)
    rate, cpu = (float(re.search(rf"([\d.]+) {unit}", said)[1]) for unit in ("a second", "ms of"))
    return rate, cpu, usage.ru_maxrss / 1024


def cases(usual, long):
    """The input, its size and frames, whether the model gives masks, and the outputs."""
    yield "JPEG bag", "640x480", usual, False, ["jsonl", "bag"]
    yield "JPEG bag", "640x480", usual, True, OUTPUTS
    yield "images", "640x480", usual, True, ["jsonl"]
    yield "video", "640x480", usual, True, ["jsonl"]
    yield "JPEG bag", "1080p", usual // 4, True, ["jsonl"]
    yield "JPEG bag", "4K", usual // 4, True, ["jsonl", "bag"]
    yield "JPEG bag", "640x480", long, True, ["jsonl", "report"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--frames", type=int, nargs=2, default=[200, 2000])
    parser.add_argument("--only", default="", help="run the rows in which this pattern is found")
    arguments = parser.parse_args()

    print("| input | size | frames | masks | output | frames a second | CPU ms a frame | peak MB |")
    print("| --- " * 8 + "|")
    for kind, size, frames, masks, outputs in cases(*arguments.frames):
        start = f"| {kind} | {size} | {frames:,} | {'yes' if masks else 'no'} |"
        if wanted := [one for one in outputs if re.search(arguments.only, f"{start} {one} |")]:
            with TemporaryDirectory() as folder:
                source = make_input(Path(folder), kind, SIZES[size], frames)
                for output in wanted:
                    rate, cpu, megabytes = measure(source, output, masks)
                    print(
                        f"{start} {output} | {rate:.0f} | {cpu:.1f} | {megabytes:.0f} |", flush=True
                    )


if __name__ == "__main__":
    main()
