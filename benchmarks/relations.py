"""Trains the three relation models, and prints the tables of docs/relation-model.md.

scripts/env python benchmarks/relations.py DATA [--split val] [--only vrd|robot|speed]
"""

import argparse
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from sgg_perception.coco import CLASSES
from sgg_perception.config import Config
from sgg_perception.evaluation.aliases import Names
from sgg_perception.evaluation.bootstrap import interval
from sgg_perception.evaluation.given_boxes import predcls_graphs
from sgg_perception.evaluation.triplets import Recalls, Rules
from sgg_perception.geometry.scene_relations import Relations
from sgg_perception.graph import UNKNOWN, Node
from sgg_perception.io.annotations import read_annotations
from sgg_perception.models.relations.predictor import (
    RelationModel,
    RelationWeights,
    load_relation_model,
)
from sgg_perception.spelling import snake_case
from sgg_perception.training.relations.fit_relations import Recipe, balanced, train_relations
from sgg_perception.training.relations.vocabulary import robot_relations

MODELS = {"co-occurrence": None, "MLP": 0, "graph network": 3}
BALANCE = 0.4  # The most that keeps R@50 on vrd/val a point above 55.
MODEL_ALONE = Config(refine_relations=False, max_geometric_edges=0)


def trained(cache, name, files, recipe, counts=None):
    path = cache / f"{name}-{recipe.steps}.safetensors"
    if not path.exists():
        train_relations(files, recipe, counts).save(path)
    return RelationWeights.load(path)


def recalls(weights, truth, config, classes=None):
    """With all pairs ranked, and with the true pairs given."""
    graphs = list(predcls_graphs(truth, RelationModel(weights, classes or truth.classes), config))
    count = partial(Recalls, graphs, truth.images, Names(truth.classes, truth.predicates))
    return count(Rules(open_set=False)), count(Rules(open_set=False, true_pairs=True))


def percent(statistic, truth):
    low, high = interval(statistic, len(truth.images))
    return f"{100 * statistic(np.ones(len(truth.images))):.1f} ({100 * low:.1f}-{100 * high:.1f})"


def by_predicate(found, truth, *names):
    values = found.by_predicate(50, np.ones(len(truth.images)))
    return [f"{100 * values[list(found.support).index(name)]:.1f}" for name in names]


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def vrd(data, split, cache):
    truth = read_annotations(data / "vrd" / f"{split}.json")
    files = [data / "vrd" / "train.json"]
    models = {name: trained(cache, "vrd", files, Recipe(steps=n)) for name, n in MODELS.items()}
    for name in ("MLP", "graph network"):
        models[f"{name}, balance {BALANCE}"] = balanced(models[name], BALANCE)
    runs = [(name, weights, MODEL_ALONE) for name, weights in models.items()]
    runs.append(("the same with geometry", runs[-1][1], Config()))
    header(f"vrd/{split}", "true pairs given", "R@50", "mR@50", "`above`", "`near`")
    for name, weights, config in runs:
        ranked, given = recalls(weights, truth, config)
        figures = given.pooled(100), ranked.per_image(50), ranked.mean(50)
        cells = [percent(figure, truth) for figure in figures]
        row(name, *cells, *by_predicate(ranked, truth, "above", "near"))
    print(f"\nmR@50 is over the {len(ranked.support)} predicates present.")


def in_robot_words(truth):
    def translated(image):
        for subject, word, target in image.relations:
            triplet = map(snake_case, (image.labels[subject], word, image.labels[target]))
            for predicate, reverse in list(robot_relations(*triplet))[:1]:
                yield (target, predicate, subject) if reverse else (subject, predicate, target)

    images = tuple(replace(image, relations=list(translated(image))) for image in truth.images)
    words = {word for image in images for _, word, _ in image.relations}
    return replace(truth, images=images, predicates=tuple(words))


def robot(data, split, cache):
    files = [data / "vrd" / "train.json", data / "hico" / "train.json"]
    counts = data / "vg150" / "triplet_counts.csv"
    streets = in_robot_words(read_annotations(data / "vrd" / f"{split}.json"))
    lab = read_annotations(data / "spot" / f"{split}.json")
    as_detected = [name if name in CLASSES else UNKNOWN for name in lab.classes]
    shown = "on", "under", "in_front_of", "behind"
    header(split, "VRD, true pairs", "VRD R@50", "Spot, true pairs", "Spot R@50", *shown)
    for name, steps in MODELS.items():
        weights = trained(cache, "robot", files, Recipe(robot=True, steps=steps), counts)
        cells = []
        for truth, classes in ((streets, None), (lab, as_detected)):
            ranked, given = recalls(weights, truth, Config(), classes)
            cells += [percent(given.pooled(100), truth), percent(ranked.per_image(50), truth)]
        row(name, *cells, *by_predicate(given, lab, *shown))


def speed(*_):
    torch.set_num_threads(1)
    boxes = torch.rand(1, 32, 4, generator=torch.Generator().manual_seed(0)) * 240
    boxes[..., 2:] += boxes[..., :2]
    regions = boxes, torch.tensor([640.0, 480]), torch.full((1, 32, 80), 0.01), torch.ones(1, 32)
    nodes = [Node(i, "cup", 0.9, tuple(box)) for i, box in enumerate(boxes[0, :30].tolist())]
    config = Config()
    jobs = {
        "relation model, 32 regions": partial(load_relation_model("", CLASSES), *regions),
        "geometric edges, 30 nodes": lambda: Relations(nodes, (), None, config).edges(),
    }
    header("one core", "median CPU ms")
    for name, job in jobs.items():
        times = []
        for _ in range(300):
            start = time.thread_time()
            with torch.inference_mode():
                job()
            times.append(time.thread_time() - start)
        row(name, f"{1e3 * np.median(times):.2f}")


if __name__ == "__main__":
    parts = {"vrd": vrd, "robot": robot, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds vrd, hico, vg150 and spot")
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--cache", type=Path, default=Path("out/relations"), help="for the weights")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    for part in [options.only] if options.only else parts:
        parts[part](options.data, options.split, options.cache)
