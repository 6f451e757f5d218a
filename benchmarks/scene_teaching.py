"""Teaching `box` and `cube` from five examples: `python -m benchmarks.scene_teaching DATA`.

The examples are those that `sgg teach --annotations` takes from `spot/val`. An object is found
where a published node overlaps its box by an IoU of 0.5.
"""

import argparse
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from sgg_perception import Config, Pipeline
from sgg_perception.boxes import iou
from sgg_perception.io.annotations import read_annotations
from sgg_perception.io.inputs import read_frames
from sgg_perception.teaching.examples import annotated_examples

LABELS = ("box", "cube")


def frame_of(path):
    (frame,) = read_frames(path, Config())
    return frame


def score(pipeline, images):
    right, nodes = Counter(), Counter()
    for image in images:
        for node in pipeline(frame_of(image.path)).nodes:
            overlap = iou(np.array([node.box]), image.boxes)[0]
            truth = image.labels[overlap.argmax()] if overlap.max(initial=0) >= 0.5 else None
            kind = truth if truth in LABELS else "other"
            nodes[kind] += 1
            right[kind] += node.label == truth if truth in LABELS else node.source != "taught"
    for label in LABELS:
        print(f"{label}: {right[label]} of {nodes[label]} found are named rightly")
    found, named = (sum(counts[label] for label in LABELS) for counts in (nodes, right))
    print(f"named rightly: {named / found:.1%} of {found}")
    print(f"other nodes renamed: {1 - right['other'] / nodes['other']:.1%} of {nodes['other']}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("--split", choices=("val", "test"), default="test")
    options = parser.parse_args()
    source = read_annotations(options.data / "spot" / "val.json")
    with TemporaryDirectory() as folder:
        pipeline = Pipeline(Config(taught_file=f"{folder}/taught.json"))
        examples = [
            example
            for label in LABELS
            for example in annotated_examples(
                source, label, 5, lambda path: pipeline.candidates(frame_of(path))
            )
        ]
        pipeline.scene.taught.add(example.lesson for example in examples)
        images = read_annotations(options.data / "spot" / f"{options.split}.json").images
        used = {example.path for example in examples}
        score(pipeline, [image for image in images if image.path not in used])


if __name__ == "__main__":
    main()
