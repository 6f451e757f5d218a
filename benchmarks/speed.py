"""The whole pipeline beside YOLOv8m, YOLOv8m-seg and stock DETR, on the same images and threads.

The peers need an environment of their own:

    python3 -m venv /tmp/peers
    /tmp/peers/bin/pip install ultralytics openvino nncf transformers timm
    scripts/env python benchmarks/speed.py --peers /tmp/peers/bin/python
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import click
import cv2
import numpy as np
from huggingface_hub.constants import HF_HUB_CACHE
from skimage import data

from sgg_perception.models.runtime.device import choose_device
from sgg_perception.models.runtime.threads import thread_limit

SGG = [sys.executable, "-c", "from sgg_perception.cli import main; main()"]
OURS = "quality=best", "quality=fast", "runtime=onnx", "runtime=torch"
PEERS = {
    "YOLOv8m-seg as users run it (torch)": "yolov8m-seg:torch",
    "YOLOv8m-seg at its best (OpenVINO int8, network alone)": "yolov8m-seg:openvino",
    "YOLOv8m as users run it (torch)": "yolov8m:torch",
    "YOLOv8m at its best (OpenVINO int8, network alone)": "yolov8m:openvino",
    "DETR as users run it (transformers)": "detr",
}


def run(*command, **environment):
    command = list(map(str, command))
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if done.returncode:
        raise click.ClickException(done.stderr)
    return done.stdout


def photographs():
    photos = data.coffee(), data.astronaut(), data.chelsea(), data.stereo_motorcycle()[0]
    return np.stack([cv2.resize(photo, (640, 480)) for photo in photos])


def median_seconds(action, repeats):
    times = []
    for _ in range(repeats):
        start = perf_counter()
        action()
        times.append(perf_counter() - start)
    return np.median(times)


def start_up(folder, settings):
    """Times `sgg run` on one photograph: with nothing prepared, and then again."""
    command = [*SGG, "run", folder / "0.png", "--jsonl", folder / "out.jsonl", "--force", *settings]
    empty_cache = {"XDG_CACHE_HOME": str(folder / "cache"), "HF_HUB_CACHE": HF_HUB_CACHE}
    first, later = (median_seconds(lambda: run(*command, **empty_cache), n) for n in (1, 3))
    print(f"sgg run on one photograph: {first:.1f} s the first time, then {later:.1f} s")
    print(f"sgg --help: {median_seconds(lambda: run(*SGG, '--help'), 5):.2f} s")


@click.command(help=__doc__)
@click.option("--peers", type=click.Path(exists=True), help="The Python that has the peers.")
@click.option("--device", default="auto")
@click.option("--frames", default=16, help="For each contender in each round.")
@click.option("--rounds", default=3, help="Contenders take turns, so that noise hits all alike.")
@click.option("--ours", multiple=True, default=OURS, help="A contender's settings, with commas.")
@click.option("--only", default="", help="Time only the peers with this in their title.")
@click.option("--start-up/--no-start-up", "time_start", default=True, help="Also time the start.")
def main(peers, device, frames, rounds, ours, only, time_start):
    device, images = choose_device(device), photographs()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "images.npy", images)
        for number, image in enumerate(images):
            cv2.imwrite(str(folder / f"{number}.png"), image[..., ::-1])
        settings = {
            one: [f"--set={s}" for s in (f"device={device}", *one.split(","))] for one in ours
        }
        bench = [*SGG, "bench", folder, "--json", "--frames", frames]
        contenders = {f"sgg {one}": [*bench, *options] for one, options in settings.items()}
        given = folder / "images.npy", device, thread_limit(), frames
        for title, peer in PEERS.items() if peers else ():
            if only in title and (device.type == "cpu" or not peer.endswith("openvino")):
                contenders[title] = [peers, Path(__file__).with_name("peers.py"), peer, *given]
        results = {name: [] for name in contenders}
        for _ in range(rounds):
            for name, command in contenders.items():
                results[name].append(json.loads(run(*command).splitlines()[-1]))
        if time_start:
            start_up(folder, settings[ours[0]])

    typical = {n: sorted(r, key=lambda x: x["median_ms"])[len(r) // 2] for n, r in results.items()}
    base = next(iter(typical.values()))
    print("| | median ms | against the first | peak MB |\n| --- | --- | --- | --- |")
    for name, result in typical.items():
        title, ms = (
            f"{name}: {result['device']}" if "device" in result else name,
            result["median_ms"],
        )
        memory = min(one["peak_memory_mb"] for one in results[name])  # the first run also compiles
        print(f"| {title} | {ms:.1f} | {ms / base['median_ms']:.2f} | {memory:.0f} |")
    print(*(f"{k} {v:.1f}" for k, v in base.items() if k.endswith("_ms")), sep=", ")


if __name__ == "__main__":
    main()
