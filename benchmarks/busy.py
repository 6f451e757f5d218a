"""A frame's time beside other programs, with default threads and with one.

scripts/env python -m benchmarks.busy
"""

import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import click
import cv2
import numpy as np

from benchmarks.speed import SGG, median_seconds, photographs, run
from sgg_perception import Config, Pipeline
from sgg_perception.cores import usable_cores

SPIN = "print(flush=True)\nwhile True: pass"
PIPELINE = """
from sgg_perception import Config, Pipeline
from sgg_perception.models.runtime.self_check import check_picture
pipeline, picture = Pipeline(Config(**{settings})), check_picture()
print(flush=True)
while True: pipeline(picture)
"""
VIDEO_FRAMES = 60


@contextmanager
def beside(programs):
    """Each is Python code, which prints a line once it is at work."""
    started = [
        subprocess.Popen([sys.executable, "-c", p], stdout=subprocess.PIPE) for p in programs
    ]
    try:
        for process in started:
            process.stdout.readline()
        yield
    finally:
        for process in started:
            process.kill()
            process.communicate()


def frame_times(pipelines, image, frames):
    """Each pipeline's milliseconds, in two turns. A turn's first frame finds the load changed."""
    times = [[] for _ in pipelines]
    for _ in range(2):
        for pipeline, own in zip(pipelines, times, strict=True):
            pipeline(image)
            for _ in range(frames // 2):
                start = time.perf_counter()
                pipeline(image)
                own.append((time.perf_counter() - start) * 1e3)
    return times


def time_jobs(images, quality):
    with tempfile.TemporaryDirectory() as name:
        videos = [Path(name, f"{number}.avi") for number in range(2)]
        for video in videos:
            writer = cv2.VideoWriter(str(video), cv2.VideoWriter_fourcc(*"MJPG"), 10, (640, 480))
            for index in range(VIDEO_FRAMES):
                writer.write(images[index % len(images)])
            writer.release()
        for jobs in (1, 2):
            command = [*SGG, "run", *videos, "--jobs", jobs, "--jsonl", Path(name, f"{jobs}.jsonl")]
            seconds = median_seconds(lambda c=command: run(*c, f"--set=quality={quality}"), 1)
            print(f"two videos of {VIDEO_FRAMES} frames, --jobs {jobs}: {seconds:.1f} s")


@click.command(help=__doc__)
@click.option("--runtime", "runtimes", multiple=True, default=["auto", "onnx", "torch"])
@click.option("--quality", default="fast")
@click.option("--frames", default=10)
@click.option("--jobs/--no-jobs", default=True, help="Also time `sgg run --jobs`.")
def main(runtimes, quality, frames, jobs):
    images = photographs()
    print(
        "| runtime | beside | default threads, ms | one thread, ms | ratio |\n" + "| --- " * 5 + "|"
    )
    for runtime in runtimes:
        settings = {"device": "cpu", "runtime": runtime, "quality": quality}
        pipelines = [Pipeline(Config(**settings, threads=threads)) for threads in (0, 1)]
        loads = {
            "nothing": [],
            "one busy process": [SPIN],
            "another pipeline": [PIPELINE.format(settings=settings)],
            "two busy processes for each core": [SPIN] * 2 * usable_cores(),
        }
        for load, programs in loads.items():
            with beside(programs):
                default, one = map(np.median, frame_times(pipelines, images[0], frames))
            figures = f"{default:.0f} | {one:.0f} | {default / one:.2f}"
            print(f"| {pipelines[0].device} | {load} | {figures} |", flush=True)
    if jobs:
        time_jobs(images, quality)


if __name__ == "__main__":
    main()
