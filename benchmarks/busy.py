"""The median and the worst frame beside other programs, with default threads and with one.

scripts/env python -m benchmarks.busy
"""

import signal
import subprocess
import sys
from contextlib import contextmanager

import click
import numpy as np

from benchmarks.speed import median_seconds, photographs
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
ONSETS = 3


@contextmanager
def paused(programs):
    """Each is Python code, which prints a line once it is at work. It is then held still."""
    started = [
        subprocess.Popen([sys.executable, "-c", p], stdout=subprocess.PIPE) for p in programs
    ]
    try:
        for process in started:
            process.stdout.readline()
            process.send_signal(signal.SIGSTOP)
        yield started
    finally:
        for process in started:
            process.kill()
            process.communicate()


def frame_times(pipeline, image, frames, load):
    """Milliseconds for each frame. The load begins with the first, after one without it."""
    pipeline(image)
    for process in load:
        process.send_signal(signal.SIGCONT)
    times = [1e3 * median_seconds(lambda: pipeline(image), 1) for _ in range(frames)]
    for process in load:
        process.send_signal(signal.SIGSTOP)
    return times


def compare(pipelines, image, frames, load):
    """The table's cells. The pipelines take turns, so that noise hits both alike."""
    turns = [[frame_times(p, image, frames, load) for p in pipelines] for _ in range(ONSETS)]
    for statistic in (np.median, np.max):
        default, one = statistic(turns, axis=(0, 2))
        yield from (f"{default:.0f}; {one:.0f}", f"{default / one:.2f}")


@click.command(help=__doc__)
@click.option("--runtime", "runtimes", multiple=True, default=["auto", "onnx", "torch"])
@click.option("--quality", default="fast")
@click.option("--frames", default=4, help="After each onset of a load.")
def main(runtimes, quality, frames):
    images = photographs()
    print("| runtime | beside | median ms | ratio | worst ms | ratio |\n" + "| --- " * 6 + "|")
    for runtime in runtimes:
        settings = {"device": "cpu", "runtime": runtime, "quality": quality}
        pipelines = [Pipeline(Config(**settings, threads=threads)) for threads in (0, 1)]
        loads = {
            "nothing": [],
            "one busy process": [SPIN],
            "another pipeline": [PIPELINE.format(settings=settings)],
            "two busy processes for each core": [SPIN] * 2 * usable_cores(),
        }
        for name, programs in loads.items():
            with paused(programs) as load:
                cells = " | ".join(compare(pipelines, images[0], frames, load))
            print(f"| {pipelines[0].device} | {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
