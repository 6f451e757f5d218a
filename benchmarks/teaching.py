"""Teaching from five examples a class: `python -m benchmarks.teaching DATA [tools|rooms|doors]`.

The examples are those that `sgg teach --annotations` takes from the set's `train`. Every true
object counts, and is found where a published node with its label overlaps it by an IoU of 0.5.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np

from sgg_perception import Config, Pipeline
from sgg_perception.coco import CLASSES
from sgg_perception.evaluation.aliases import Names
from sgg_perception.evaluation.objects import known_ap
from sgg_perception.io.annotations import read_annotations
from sgg_perception.io.inputs import read_annotated
from sgg_perception.offline.lessons import Lessons
from sgg_perception.teaching.store import LessonFile, packed, unpacked
from sgg_perception.teaching.taught_objects import MAX_EXAMPLES
from sgg_perception.training.classes.held_out import count_right, objects_in

ROOMS = (
    "picture",
    "pillow",
    "floor mat",
    "lamp",
    "box",
    "door",
    "cabinet",
    "curtain",
    "window",
    "blinds",
)
SETS = {
    "tools": ("tools", "test", None),
    "rooms": ("nyu", "val", ROOMS),
    "doors": ("doors", "test", ("door", "cabinet door", "handle")),
}


class Remembering:
    """Runs the model once for an image, however many pipelines look at it."""

    def __init__(self, model):
        self._model, self._last, self.seconds = model, (None, None), []
        for name in ("classes", "predicates", "engine", "descriptor_space"):
            setattr(self, name, getattr(model, name))

    def __call__(self, frame):
        if self._last[0] is not frame.rgb:
            start = process_time()
            self._last = frame.rgb, self._model(frame)
            self.seconds.append(process_time() - start)
        return self._last[1]


def graphs_of(pipelines, images):
    """For each pipeline its graphs, and its seconds for each image besides the model's."""
    graphs, seconds = ([[] for _ in pipelines] for _ in range(2))
    for image in images:
        frame = read_annotated(image, Config().max_megapixels)
        pipelines[0].model(frame)
        for number, pipeline in enumerate(pipelines):
            start = process_time()
            graphs[number].append(pipeline(frame))
            seconds[number].append(process_time() - start)
    return graphs, seconds


def print_found(title, graphs, images, labels):
    figures = {}
    for label in labels:
        own = [replace(g, nodes=[n for n in g.nodes if n.label == label]) for g in graphs]
        figures[label] = *count_right(own, images), objects_in(images)[label]
    right, published, true = np.sum(list(figures.values()), 0)
    print(f"{title}: {right / true:.1%} of {true} found, precision {right / max(published, 1):.1%}")
    print("  " + ", ".join(f"{k} {found} of {count}" for k, (found, _, count) in figures.items()))


def fill(source, path):
    """The largest file: noisy copies of real examples, so that they match as often as those do."""
    rng, examples, copies = np.random.default_rng(0), source.read(), []
    for number in range(MAX_EXAMPLES):
        one = examples[number % len(examples)]
        vectors = {
            space: [packed(v + rng.normal(0, 0.01, len(v))) for v in map(unpacked, own)]
            for space, own in one.vectors.items()
        }
        copies.append(one.model_copy(update={"vectors": vectors}))
    LessonFile(path).write(copies)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("set", nargs="?", choices=SETS, default="tools")
    parser.add_argument("--split", choices=("val", "test"))
    parser.add_argument("--coco", action="store_true", help="also the known AP on coco128")
    parser.add_argument("--keep", type=Path, help="a taught file to use and keep")
    options = parser.parse_args()
    name, split, labels = SETS[options.set]
    source = options.data / name / "train.json"
    commonest = objects_in(read_annotations(source).images).most_common(10)
    labels = labels or [label for label, _ in commonest]
    with TemporaryDirectory() as folder:
        files = [f"{folder}/none.json", str(options.keep or f"{folder}/five.json")]
        lessons = Lessons(Config(taught_file=files[1], threads=1), "kind")
        model = Remembering(lessons.pipeline.model)
        if not lessons.pipeline.teacher.examples:
            for label in labels:
                lessons.add_annotated(label, source, 5)
            lessons.save()
            print(list(lessons.results())[-1])
        fill(LessonFile(files[1]), full := f"{folder}/full.json")
        pipelines = [
            Pipeline(Config(taught_file=f, threads=1), model=model) for f in (*files, full)
        ]

        images = read_annotations(options.data / name / f"{options.split or split}.json").images
        (before, after, _), seconds = graphs_of(pipelines, images)
        print_found("untaught", before, images, labels)
        print_found("taught", after, images, labels)
        plain, five, most = (median(np.add(own, model.seconds)) for own in seconds)
        print(
            f"a frame takes {1e3 * plain:.0f} ms of CPU; {five / plain - 1:+.1%} with these "
            f"examples, and {most / plain - 1:+.1%} with {MAX_EXAMPLES}"
        )
        if options.coco:
            images = read_annotations(options.data / "coco128" / "test.json").images
            graphs, _ = graphs_of(pipelines[:2], images)
            before, after = (100 * known_ap(own, images, Names(CLASSES))["ap"] for own in graphs)
            print(f"known AP of what is published on coco128: {before:.1f}, then {after:.1f}")


if __name__ == "__main__":
    main()
