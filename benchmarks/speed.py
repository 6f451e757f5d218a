"""The whole pipeline beside stock DETR and YOLOv8m, on the same images, threads and device.

The peers need an environment of their own:

    python3 -m venv /tmp/peers && /tmp/peers/bin/pip install transformers timm ultralytics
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
import torch
from skimage import data

from sgg_perception import Config
from sgg_perception.models.runtime.cuda_graph import Graphed
from sgg_perception.models.runtime.device import choose_device
from sgg_perception.openset.methods import decide

SGG = [sys.executable, "-c", "from sgg_perception.cli import main; main()"]


def run(*command):
    environment = os.environ | {"YOLO_OFFLINE": "true"}
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment)
    if done.returncode:
        raise click.ClickException(done.stderr)
    return done.stdout


def median_seconds(action, repeats):
    times = []
    for _ in range(repeats):
        start = perf_counter()
        action()
        times.append(perf_counter() - start)
    return np.median(times)


@torch.inference_mode()
def inference_ms(device, iterations):
    config = Config(iterations=iterations)
    inputs = torch.rand(32, 81, device=device).softmax(1)[:, :80], torch.rand(32, 32, device=device)
    infer = Graphed(lambda classes, relations: decide(classes, relations, None, config))
    return 1e3 * median_seconds(lambda: infer(*inputs)[0].cpu(), 50)


@click.command(help=__doc__)
@click.option("--peers", type=click.Path(exists=True), help="The Python that has the peers.")
@click.option("--device", default="auto")
@click.option("--frames", default=60, help="For each contender in each round.")
@click.option("--rounds", default=3, help="Contenders take turns, so that noise hits all alike.")
@click.option("--precision", "precisions", multiple=True, default=["auto"])
def main(peers, device, frames, rounds, precisions):
    device, threads = choose_device(device), torch.get_num_threads()
    photos = data.coffee(), data.astronaut(), data.chelsea(), data.stereo_motorcycle()[0]
    images = np.stack([cv2.resize(photo, (640, 480)) for photo in photos])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "images.npy", images)
        for number, image in enumerate(images):
            cv2.imwrite(str(folder / f"{number}.png"), image[..., ::-1])
        ours = [*SGG, "bench", folder, "--json", "--frames", frames, "--set", f"device={device}"]
        contenders = {f"sgg {p}": [*ours, "--set", f"precision={p}"] for p in precisions}
        script = Path(__file__).with_name("peers.py")
        for peer in ("detr", "yolov8m") if peers else ():
            contenders[peer] = [peers, script, peer, folder / "images.npy", device, threads, frames]
        results = {name: [] for name in contenders}
        for _ in range(rounds):
            for name, command in contenders.items():
                results[name].append(json.loads(run(*command).splitlines()[-1]))
        first = [*SGG, "run", folder / "0.png", "--jsonl", folder / "out.jsonl", "--force"]
        start_up = median_seconds(lambda: run(*first), 3)

    typical = {n: sorted(r, key=lambda x: x["median_ms"])[len(r) // 2] for n, r in results.items()}
    base = next(iter(typical.values()))["median_ms"]
    for name, result in typical.items():
        figures = (
            f"{k} {v:.1f}" if isinstance(v, float) else f"{k} {v}" for k, v in result.items()
        )
        print(f"{name}: {result['median_ms'] / base:.2f} x the first; {', '.join(figures)}")
    print(f"open-set inference, 32 regions, 100 iterations: {inference_ms(device, 100):.2f} ms")
    print(f"sgg run on one photograph, start to exit: {start_up:.2f} s")
    print(f"sgg --help: {median_seconds(lambda: run(*SGG, '--help'), 5):.2f} s")


if __name__ == "__main__":
    main()
