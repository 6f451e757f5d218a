"""What each precision costs in accuracy, and the detector beside `transformers`.

scripts/env python benchmarks/precision.py DATA [--peers /tmp/peers/bin/python]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import numpy as np
import torch

from sgg_perception import Config, Frame, Node, Pipeline, SceneGraph
from sgg_perception.evaluation.aliases import Names
from sgg_perception.evaluation.objects import known_ap, unknown_metrics
from sgg_perception.io.annotations import read_annotations
from sgg_perception.models.coco import CATEGORY_IDS, CLASSES
from sgg_perception.models.resize import network_input
from sgg_perception.models.runtime.device import native_cpu_precisions
from sgg_perception.sensors.encodings import decode_picture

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


def load(path):
    images = read_annotations(path).images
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


@torch.inference_mode()
def our_detections(model, rgb):
    detr = model.network.detr
    found = detr.detect(detr.features(network_input(rgb, 640, model.device.device))["detr.encoder"])
    scores, classes = found.class_probs[0].max(1)
    return [CLASSES[index] for index in classes], scores.tolist(), found.boxes[0].tolist()


def stock_detections(peers, pixels):
    names = {number: name for name, number in CATEGORY_IDS.items()}
    inputs = (network_input(rgb, 640, torch.device("cpu"))[0].permute(1, 2, 0) for rgb in pixels)
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, *(image.numpy() for image in inputs))
        lines = subprocess.check_output([peers, "-c", STOCK, file.name], text=True).splitlines()
    for labels, scores, boxes in map(json.loads, lines):
        yield [names.get(label, "unused") for label in labels], scores, boxes


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--peers", type=click.Path(exists=True), help="A Python with transformers and timm.")
def main(data, peers):
    coco, coco_pixels = load(data / "coco128/test.json")
    unknown_sets = {name: load(data / name / "test.json") for name in ("spot", "bin")}
    if peers:
        stock = detector_ap(stock_detections(peers, coco_pixels), coco)
        print(f"transformers: detector AP {stock:.2f}")
    for precision in ["fp16", "fp32"] if torch.cuda.is_available() else native_cpu_precisions():
        pipeline = Pipeline(Config(precision=precision))
        detections = [our_detections(pipeline.model, rgb) for rgb in coco_pixels]
        figures = [f"detector AP {detector_ap(detections, coco):.2f}"]
        for name, (images, pixels) in unknown_sets.items():
            graphs = [pipeline.candidates(Frame(rgb)) for rgb in pixels]
            found = unknown_metrics(graphs, images, CLASSES)
            figures += [f"{name} unknown {k} {100 * found[k]:.1f}" for k in ("recall@10", "ap50")]
        print(f"{precision}: {', '.join(figures)}")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
