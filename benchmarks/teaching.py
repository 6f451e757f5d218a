"""Teaching from five examples a class: `python -m benchmarks.teaching DATA [tools] [rooms]`.

The examples are those that `sgg teach --annotations` takes. Every true object counts, and is found
where a published node with its label overlaps it by an IoU of 0.5. `--classes FILE` also scores
what `sgg train classes DATA/tools --out FILE` wrote.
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
from sgg_perception.models.loading import load_model
from sgg_perception.offline.lessons import Lessons
from sgg_perception.teaching.store import LessonFile, packed, unpacked
from sgg_perception.teaching.taught_objects import MAX_EXAMPLES
from sgg_perception.training.classes.held_out import count_right, objects_in, score_table

ROOMS = "picture,pillow,floor mat,lamp,box,door,cabinet,curtain,window,blinds"


class Remembering:
    """Runs the model once for an image, however many pipelines look at it."""

    def __init__(self, model):
        self._model, self._last, self.seconds = model, (None, None), []
        for name in ("classes", "predicates", "engine", "descriptor_space", "trained_classes"):
            setattr(self, name, getattr(model, name))

    def __call__(self, frame):
        if self._last[0] is not frame.rgb:
            start = process_time()
            self._last = frame.rgb, self._model(frame)
            self.seconds.append(process_time() - start)
        return self._last[1]


def task(data, name, split):
    """The labels, the annotations to teach them from, and the images to score."""
    if name == "rooms":  # The shipped heads were trained on nyu/train.
        rooms = read_annotations(data / "nyu" / "val.json")
        others = [image for number, image in enumerate(rooms.images) if number % 3]
        return ROOMS.split(","), replace(rooms, images=rooms.images[::3]), others
    source = read_annotations(data / "tools" / "train.json")
    labels = [label for label, _ in objects_in(source.images).most_common(10)]
    return labels, source, read_annotations(data / "tools" / f"{split}.json").images


def results_of(runs, model, images):
    """For each run its results, and its seconds for each image besides the model's."""
    results, seconds = ([[] for _ in runs] for _ in range(2))
    for image in images:
        frame = read_annotated(image, Config().max_megapixels)
        model(frame)
        for number, run in enumerate(runs):
            start = process_time()
            results[number].append(run(frame))
            seconds[number].append(process_time() - start)
    return results, seconds


def print_found(title, graphs, images, labels):
    figures = {}
    for label in labels:
        own = [replace(g, nodes=[n for n in g.nodes if n.label == label]) for g in graphs]
        figures[label] = *count_right(own, images), objects_in(images)[label]
    right, published, true = np.sum(list(figures.values()), 0)
    print(f"{title}: {right / true:.1%} of {true} found, precision {right / max(published, 1):.1%}")
    print("  " + ", ".join(f"{k} {r}/{p} of {t}" for k, (r, p, t) in figures.items()), flush=True)


def print_known_ap(pipelines, model, images):
    graphs, _ = results_of(list(pipelines.values()), model, images)
    for title, own in zip(pipelines, graphs, strict=True):
        score = 100 * known_ap(own, images, Names(CLASSES))["ap"]
        added = sum(
            n.source == "taught" or n.label in model.trained_classes for g in own for n in g.nodes
        )
        print(f"COCO, {title}: known AP {score:.1f}; {added} nodes have a new label", flush=True)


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


def teach(config, model, labels, source):
    lessons = Lessons(config, "kind")
    lessons.pipeline = Pipeline(config, model=model)
    for label in labels:
        lessons.add_annotated(label, source, 5)
    lessons.save()
    print(list(lessons.results())[-1], flush=True)
    return lessons.pipeline


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("sets", nargs="*", metavar="tools|rooms")
    parser.add_argument("--split", choices=("val", "test"), default="test", help="of tools")
    parser.add_argument("--coco", action="store_true", help="also the known AP on coco128")
    parser.add_argument("--classes", metavar="FILE")
    options = parser.parse_args()
    coco = read_annotations(options.data / "coco128" / "test.json").images
    with TemporaryDirectory() as folder:

        def config(name, **settings):
            return Config(taught_file=f"{folder}/{name}.json", threads=1, **settings)

        model = Remembering(load_model(config("none")))
        pipelines = {"untaught": Pipeline(config("none"), model=model)}
        for name in options.sets:
            labels, source, images = task(options.data, name, options.split)
            pipelines[name] = teach(config(name), model, labels, source)
            fill(LessonFile(config(name).taught_file), config("full").taught_file)
            runs = pipelines["untaught"], pipelines[name], Pipeline(config("full"), model=model)
            (before, after, _), seconds = results_of(runs, model, images)
            print_found(f"{name}, untaught", before, images, labels)
            print_found(f"{name}, taught", after, images, labels)
            plain, five, most = (median(own) + median(model.seconds) for own in seconds)
            print(
                f"a frame takes {1e3 * plain:.0f} ms of CPU; {five / plain - 1:+.1%} with these "
                f"examples, and {most / plain - 1:+.1%} with {MAX_EXAMPLES}"
            )
        if options.coco:
            print_known_ap(pipelines, model, coco)
        if options.classes:
            settings = config("none", classes_file=options.classes)
            model = Remembering(load_model(settings))
            trained = Pipeline(settings, model=model)
            _, source, images = task(options.data, "tools", options.split)
            (both,), _ = results_of([trained.with_candidates], model, images)
            (published, uncut), counts = zip(*both, strict=True), objects_in(source.images)
            print(score_table(uncut, images, counts))
            print_found("tools, trained", published, images, counts)
            if options.coco:
                print_known_ap({"trained": trained}, model, coco)


if __name__ == "__main__":
    main()
