"""Two videos through `sgg run`: in turn, in two processes, and on a local Dask cluster.

scripts/env python -m benchmarks.jobs [--set NAME=VALUE]
"""

import tempfile
from functools import partial
from pathlib import Path

import click
from distributed import LocalCluster

from benchmarks.offline import SIZES, make_input
from benchmarks.speed import SGG, median_seconds, run


@click.command(help=__doc__)
@click.option("--set", "setting", default="quality=fast")
@click.option("--frames", default=30, help="In each video.")
def main(setting, frames):
    pages = dict.fromkeys(("dashboard_address", "worker_dashboard_address"), "127.0.0.1:0")
    with (
        tempfile.TemporaryDirectory() as name,
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **pages) as cluster,
    ):
        folder = Path(name)
        videos = [
            make_input(folder, "video", SIZES["640x480"], frames).rename(folder / f"{number}.mp4")
            for number in range(2)
        ]
        ways = ["--jobs", 1], ["--jobs", 2], ["--scheduler", cluster.scheduler_address]
        for number, way in enumerate(ways):
            command = *SGG, "run", *videos, *way, "--jsonl", folder / f"{number}.jsonl"
            seconds = median_seconds(partial(run, *command, "--set", setting), 1)
            print(*way, f"{seconds:.1f} s", flush=True)


if __name__ == "__main__":
    main()
