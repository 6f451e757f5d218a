"""Every figure for a set of graphs, as a plain dictionary and as a table."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, Literal

import numpy as np

from sgg_perception.evaluation.aliases import NO_ALIASES, Aliases, Names
from sgg_perception.evaluation.bootstrap import Statistic, interval
from sgg_perception.evaluation.identity import score_tracks
from sgg_perception.evaluation.objects import Unknowns, known_ap
from sgg_perception.evaluation.pairing import Pairing, pair_up
from sgg_perception.evaluation.triplets import Recalls, Rules
from sgg_perception.graph import UNKNOWN, SceneGraph
from sgg_perception.io.annotations import Annotations
from sgg_perception.models.coco import CLASSES as COCO_CLASSES
from sgg_perception.spelling import counted, snake_case

Task = Literal["osgdet", "sgdet", "sgcls", "predcls"]
KS = (20, 50, 100)
UNKNOWN_KS = (10, 20)
_SCORED = ("image", "object", "relation")
_EDGE = 1.05  # Corners written as a size reach past this share of the image; rounding does not.
MISTAKEN = "unknowns given a known class"
"""The one metric for which less is better."""


def evaluate(
    graphs: Iterable[SceneGraph],
    annotations: Annotations,
    known: Collection[str] | None = None,
    *,
    task: Task = "osgdet",
    aliases: Aliases = NO_ALIASES,
    resamples: int = 1000,
) -> dict[str, Any]:
    """Score graphs against the images that they match. The result can be written as JSON.

    `metrics` maps each figure's label to its value in 0-1, and leaves out what the truth cannot
    measure. `intervals` has their 95% ranges, `predicates` the recall of each, and `counts` and
    `notes` say what was scored. `known` defaults to `known_classes` of the graphs.
    """
    pairing = pair_up(graphs, annotations.images)
    names = Names(known or known_classes(pairing.graphs), annotations.predicates, aliases)
    once = np.ones(len(pairing.images))
    statistics: dict[str, Statistic] = {}
    predicates: dict[str, dict[str, float]] = {}

    variants = {"graph constraint": Rules(task == "osgdet")}
    variants["no constraint"] = Rules(task == "osgdet", constrained=False)
    if task == "predcls":
        variants["true pairs given, graph constraint"] = Rules(False, true_pairs=True)
    for variant, rules in variants.items() if any(i.relations for i in pairing.images) else ():
        recalls = Recalls(pairing.graphs, pairing.images, names, rules)
        present = len(recalls.support)
        for k in KS:
            statistics[f"R@{k} per image, {variant}"] = recalls.per_image(k)
            statistics[f"R@{k} pooled, {variant}"] = recalls.pooled(k)
            statistics[f"mR@{k} over predicates present, {variant}"] = recalls.mean(k)
            if present < len(names.predicates):
                statistics[f"mR@{k} over predicates listed, {variant}"] = _padded(
                    recalls.mean(k), present / len(names.predicates)
                )
            for (name, support), recall in zip(
                recalls.support.items(), recalls.by_predicate(k, once).tolist(), strict=True
            ):
                predicates.setdefault(name, {"support": support})[f"R@{k}, {variant}"] = recall

    counts = _counts(pairing, names)
    if task == "osgdet":
        unknowns = Unknowns(pairing.graphs, pairing.images, names)
        counts["unknown_objects"] = int(unknowns.truths.sum())
        if counts["unknown_objects"]:
            statistics |= {f"unknown recall@{k}": unknowns.recall(k) for k in UNKNOWN_KS}
            statistics["unknown recall"] = unknowns.recall()
            statistics["unknown precision"] = unknowns.precision
            statistics["unknown AP50"] = unknowns.ap50
            statistics[MISTAKEN] = unknowns.given_known_class

    values = {label: statistic(once) for label, statistic in statistics.items()}
    metrics = {label: value for label, value in values.items() if not math.isnan(value)}
    ranges = {label: interval(statistics[label], len(once), resamples) for label in metrics}
    notes = list(_notes(counts, pairing, names, task))
    if task in ("osgdet", "sgdet"):
        identity, remarks = score_tracks(pairing.graphs, pairing.images, names)
        metrics, notes = metrics | identity, notes + remarks
        precision = known_ap(pairing.graphs, pairing.images, names)
        metrics |= {f"known {name.upper()}": value for name, value in precision.items()}
    return {
        "task": task,
        "metrics": metrics,
        "intervals": {label: ends for label, ends in ranges.items() if ends},
        "predicates": predicates,
        "counts": counts,
        "unmatched": list(map(str, pairing.unmatched)),
        "notes": notes,
    }


def _padded(mean: Statistic, share: float) -> Statistic:
    """The benchmarks' convention: a listed predicate that the truth lacks counts as 0."""
    return lambda times: mean(times) * share


def known_classes(graphs: Iterable[SceneGraph]) -> set[str]:
    """COCO's classes, or the graphs' own labels if they are not COCO's; and any taught ones."""
    used = {
        (node.source, snake_case(node.label))
        for graph in graphs
        for node in graph.nodes
        if not node.unknown
    }
    labels = {label for source, label in used if source == "model"} - {UNKNOWN}
    coco = Names(COCO_CLASSES)
    # Some of COCO's detectors say `sofa` for `couch`. One with `man` and `woman` is not of them.
    is_coco = len(coco.known & set(map(coco.label, labels))) == len(labels)
    taught = {label for source, label in used if source == "taught"}
    return (labels | coco.known - set(map(coco.label, labels)) if is_coco else labels) | taught


def _counts(pairing: Pairing, names: Names) -> dict[str, int]:
    images = pairing.images
    relations = sum(len(image.relations) for image in images)
    return {
        "images": len(images),
        "objects": sum(len(image.labels) for image in images),
        "relations": relations,
        "known_classes": len(names.known),
        "images_without_relations": sum(not image.relations for image in images),
        "repeated_relations": relations - sum(len(set(image.relations)) for image in images),
        "boxes_past_the_edge": sum(
            int((image.boxes[:, 2:] > _EDGE * np.array([image.width, image.height])).any(1).sum())
            for image in images
        ),
        "unmatched_images": len(pairing.unmatched),
        "unannotated_graphs": pairing.unannotated_graphs,
        "repeated_graphs": pairing.repeated_graphs,
    }


def _notes(counts: Mapping[str, int], pairing: Pairing, names: Names, task: Task) -> Iterator[str]:
    images, objects, relations = (counted(counts[f"{noun}s"], noun) for noun in _SCORED)
    yield f"Scored {images}, with {objects} and {relations}."
    if pairing.unmatched:
        yield (
            f"Annotated images that match no frame, and are left out: {len(pairing.unmatched)}, "
            f"such as {pairing.unmatched[0]}."
        )
    remarks = {
        "unannotated_graphs": "Frames that match no annotated image, and are left out",
        "repeated_graphs": "Further graphs of an image that has one, which are left out",
        "boxes_past_the_edge": "True boxes that leave their image (bbox is x, y, width, height)",
    }
    if counts["relations"]:
        remarks["images_without_relations"] = "Images without relations, left out of R@K"
        remarks["repeated_relations"] = "True relations that repeat another, each counted"
    yield from (f"{text}: {counts[name]}." for name, text in remarks.items() if counts[name])
    if task != "predcls":
        labels = {label for image in pairing.images for label in image.labels}
        if outside := sorted(label for label in labels if names.open_label(label) == UNKNOWN):
            yield f"Not among the {len(names.known)} known classes: {_some(outside)}."
    said = set(map(names.predicate, {e.predicate for graph in pairing.graphs for e in graph.edges}))
    true = {names.predicate(word) for image in pairing.images for _, word, _ in image.relations}
    if true - said:
        yield f"True predicates that no edge has: {_some(sorted(true - said))}."


def _some(names: list[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def format_results(results: Mapping[str, Mapping[str, Any]]) -> str:
    """One table in percent, with a column for each named result of `evaluate`."""

    def cell(result: Mapping[str, Any], label: str) -> str:
        if label not in result["metrics"]:
            return "    -"
        ends = result["intervals"].get(label)
        spread = f" [{100 * ends[0]:.1f}, {100 * ends[1]:.1f}]" if ends else ""
        return f"{100 * result['metrics'][label]:5.1f}{spread}"

    first = next(iter(results.values()))
    labels = dict.fromkeys(label for result in results.values() for label in result["metrics"])
    rows = [[f"{first['task']}, in % [95% interval]", *results]]
    rows += [[label, *(cell(result, label) for result in results.values())] for label in labels]
    if first["predicates"]:
        key = f"R@{KS[1]}, graph constraint"
        rows += [[""] * len(rows[0]), [f"{key}, by predicate (support)", *results]]
        for name, own in sorted(first["predicates"].items(), key=lambda item: -item[1]["support"]):
            each = (result["predicates"].get(name) for result in results.values())
            cells = (f"{100 * recalls[key]:5.1f}" if recalls else "    -" for recalls in each)
            rows.append([f"{name} ({own['support']})", *cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*lines, "", *list(results.values())[-1]["notes"]])
