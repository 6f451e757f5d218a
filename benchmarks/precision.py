"""What each runtime and precision costs in accuracy, against torch in float32 on the CPU.

scripts/env python benchmarks/precision.py DATA [--peers /tmp/peers/bin/python]
scripts/env python benchmarks/precision.py DATA --only pipeline --path auto:auto --images 40
"""

import json
import os
import subprocess
import tempfile
from itertools import chain
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np
import torch

from sgg_perception import Config, Node, Pipeline, SceneGraph
from sgg_perception.coco import CATEGORY_IDS, CLASSES
from sgg_perception.evaluation.aliases import Names
from sgg_perception.evaluation.bootstrap import interval
from sgg_perception.evaluation.objects import Unknowns, known_ap
from sgg_perception.io.annotations import read_annotations
from sgg_perception.models.backbone_statistics import Statistics
from sgg_perception.models.backbone_weights import load_detr, load_dinov2
from sgg_perception.models.hub import CHECKPOINTS
from sgg_perception.models.protocol import Regions
from sgg_perception.models.resize import network_input
from sgg_perception.models.runtime.engines import OnnxRuntimeEngine, TorchEngine
from sgg_perception.models.runtime.export import export_onnx
from sgg_perception.models.runtime.int8 import quantize
from sgg_perception.models.runtime.network_cache import NetworkCache
from sgg_perception.models.runtime.openvino_engine import OpenVinoEngine
from sgg_perception.models.runtime.prepare import cast_parameters
from sgg_perception.models.runtime.targets import OPENVINO, TORCH, candidate_targets
from sgg_perception.models.runtime.threads import thread_limit
from sgg_perception.sensors.encodings import decode_picture

COMPARED_MAPS = 32
# Run by the peers' Python on the very pixels that our network is given.
STOCK = """
import json, sys, numpy, torch
from transformers import AutoImageProcessor, DetrForObjectDetection
name = "facebook/detr-resnet-50"
processor = AutoImageProcessor.from_pretrained(name, do_resize=False)
model = DetrForObjectDetection.from_pretrained(name).eval().requires_grad_(False)
for rgb in numpy.load(sys.argv[1]).values():
    output = model(**processor(rgb, return_tensors="pt"))
    (found,) = processor.post_process_object_detection(output, 0, [(1, 1)])
    print(json.dumps([found[key].tolist() for key in ("labels", "scores", "boxes")]))
"""


def load(path, count):
    images = read_annotations(path).images
    if count and count < len(images):
        images = [images[index * len(images) // count] for index in range(count)]
    return images, [decode_picture(image.path.read_bytes(), 64) for image in images]


def detector_ap(detections, images):
    """`detections` holds each image's labels, scores and relative boxes."""
    graphs = []
    for found, image in zip(detections, images, strict=True):
        size = np.array([image.width, image.height] * 2)
        rows = zip(*found, strict=True)
        nodes = (Node(0, label, score, tuple(box * size)) for label, score, box in rows)
        graphs.append(SceneGraph(image.width, image.height, tuple(nodes)))
    return 100 * known_ap(graphs, images, Names(CLASSES))["ap"]


class Backbones(torch.nn.Module):
    """DETR's own detections and DINOv2's maps, dressed as `Regions` so that an engine runs them."""

    def __init__(self, target):
        super().__init__()
        self.detr, self.dinov2 = load_detr(), load_dinov2()
        for name, checkpoint in CHECKPOINTS.items() if target.precision == "int8" else ():
            ranges = Statistics.load().ranges[checkpoint.sha256]
            quantize(self.get_submodule(name), ranges, target)
        cast_parameters(self, target.dtype)

    def forward(self, images, sizes):
        found = self.detr.detect(self.detr.features(images)["detr.encoder"])
        block8, block12 = (grid.float() for grid in self.dinov2.features(images).values())
        return Regions(found.boxes, found.class_probs, sizes + 0, None, None, block8, block12)


@torch.inference_mode()
def run_backbones(target, pixels):
    """Each image's detections, and DINOv2's two maps of the first few."""
    with tempfile.TemporaryDirectory() as folder:
        if target.runtime == TORCH:
            engine = TorchEngine(Backbones(target), target)
        else:
            export_onnx(Backbones(target), graph := Path(folder, "backbones.onnx"))
            if target.runtime == OPENVINO:
                with patch.dict(os.environ, XDG_CACHE_HOME=folder):
                    files, usual = NetworkCache("backbones"), [(480, 640)]
                engine = OpenVinoEngine(lambda: graph, files, target, thread_limit(), usual)
            else:
                engine = OnnxRuntimeEngine(graph, target, thread_limit())
        detections, maps, device = [], [], engine.input_device
        for rgb in pixels:
            found = engine(network_input(rgb, 640, device), torch.ones(1, 2, device=device))
            scores, classes = found.class_probs[0].max(1)
            labels = [CLASSES[index] for index in classes]
            detections.append((labels, scores.tolist(), found.boxes[0].tolist()))
            if len(maps) < COMPARED_MAPS:
                maps.append(torch.cat([found.appearance, found.masks]).flatten(2).cpu())
    return detections, torch.cat(maps, 2)


def stock_detections(peers, pixels):
    names = {number: name for name, number in CATEGORY_IDS.items()}
    inputs = (network_input(rgb, 640, torch.device("cpu"))[0].permute(1, 2, 0) for rgb in pixels)
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, *(image.numpy() for image in inputs))
        lines = subprocess.check_output([peers, "-c", STOCK, file.name], text=True).splitlines()
    for labels, scores, boxes in map(json.loads, lines):
        yield [names.get(label, "unused") for label in labels], scores, boxes


def compare_backbones(configs, coco, pixels, peers):
    if peers:
        print(f"transformers: detector AP {detector_ap(stock_detections(peers, pixels), coco):.2f}")
    plain_maps = None
    for config in configs:
        target = candidate_targets(config)[0]
        detections, maps = run_backbones(target, pixels)
        plain_maps = maps if plain_maps is None else plain_maps
        figures = [f"detector AP {detector_ap(detections, coco):.2f}"]
        for block, cosines in zip((8, 12), torch.cosine_similarity(maps, plain_maps), strict=True):
            mean, worst = cosines.mean(), cosines.quantile(0.01)
            figures.append(f"DINOv2 block {block} cosine {mean:.4f} (1st percentile {worst:.3f})")
        print(f"{target}: {', '.join(figures)}", flush=True)


def compare_pipelines(configs, images, pixels):
    """Unknown objects in percent. Both paths see the same images, so few tell the difference."""
    print("| | published recall | published precision | recall@10 | AP50 |\n" + "| --- " * 5 + "|")
    plain, once = None, np.ones(len(images))
    for config in configs:
        pipeline = Pipeline(config)
        assert pipeline.paths()["fallbacks"] == "none", pipeline.paths()
        graphs = zip(*map(pipeline.with_candidates, pixels), strict=True)
        published, ranked = (Unknowns(some, images, Names(CLASSES)) for some in graphs)
        figures = published.recall(), published.precision, ranked.recall(10), ranked.ap50
        cells = [f"{100 * figure(once):.1f}" for figure in figures]
        for index, pair in enumerate(zip(figures, plain or (), strict=False)):
            low, high = interval(lambda times, p=pair: p[0](times) - p[1](times), len(images))
            cells[index] += f" ({100 * low:+.1f} to {100 * high:+.1f})"
        plain = plain or figures
        print(f"| {pipeline.device} | {' | '.join(cells)} |", flush=True)


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--peers", type=click.Path(exists=True), help="A Python with transformers and timm.")
@click.option(
    "--path",
    "paths",
    multiple=True,
    metavar="RUNTIME:PRECISION",
    default=["auto:auto", "onnx:auto", "torch:auto"],
    help="What to compare with torch:fp32.",
)
@click.option("--only", type=click.Choice(["backbones", "pipeline"]))
@click.option("--images", type=int, help="Take this many, evenly spread, from each data set.")
def main(data, peers, paths, only, images):
    configs = [Config(runtime="torch", precision="fp32", device="cpu")]
    configs += [Config(runtime=p.partition(":")[0], precision=p.partition(":")[2]) for p in paths]
    if only != "pipeline":
        compare_backbones(configs, *load(data / "coco128/test.json", images), peers)
    if only != "backbones":
        sets = [load(data / name / "val.json", images) for name in ("spot", "tools", "nyu")]
        compare_pipelines(configs, *(list(chain(*parts)) for parts in zip(*sets, strict=True)))


if __name__ == "__main__":
    main()
