"""Every figure for a set of graphs, as a plain dictionary and as a table."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, Literal

import numpy as np

from sgg_perception.evaluation.aliases import NO_ALIASES, Aliases, Names
from sgg_perception.evaluation.average_precision import (
    box_precision,
    mask_precision,
    mean_precision,
)
from sgg_perception.evaluation.bootstrap import Statistic, intervals
from sgg_perception.evaluation.identity import score_tracks
from sgg_perception.evaluation.known_classes import known_classes, saved_classes, unnamed_classes
from sgg_perception.evaluation.objects import Unknowns
from sgg_perception.evaluation.pairing import Pairing, pair_up
from sgg_perception.evaluation.tables import aligned, some
from sgg_perception.evaluation.triplets import Recalls, Rules
from sgg_perception.graph import UNKNOWN, SceneGraph
from sgg_perception.io.annotations import Annotations
from sgg_perception.spelling import counted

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
    measure. `intervals` has their 95% ranges, `predicates` the recall of each, `classes` the AP of
    each, and `counts` and `notes` say what was scored. `known` defaults to the classes that were
    saved with the graphs, or else to their `known_classes`.
    """
    pairing = pair_up(graphs, annotations.images)
    return evaluate_pairing(pairing, annotations, known, task, aliases, resamples)


def evaluate_pairing(
    pairing: Pairing,
    annotations: Annotations,
    known: Collection[str] | None = None,
    task: Task = "osgdet",
    aliases: Aliases = NO_ALIASES,
    resamples: int = 1000,
) -> dict[str, Any]:
    """As `evaluate`, for graphs that have been matched with their images."""
    known = known or saved_classes(pairing.graphs)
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
    ends = intervals([statistics[label] for label in metrics], len(once), resamples)
    ranges = {label: pair for label, pair in zip(metrics, ends, strict=True) if pair}
    notes = list(_notes(counts, pairing, names, task))
    classes: dict[str, dict[str, float]] = {}
    if task in ("osgdet", "sgdet"):
        identity, remarks = score_tracks(pairing.graphs, pairing.images, names)
        metrics, notes = metrics | identity, notes + remarks
        annotated = {label for image in pairing.images for label in image.labels}
        unnamed = set() if known else unnamed_classes(names, annotated)
        means, classes = _precision(pairing, names, unnamed, task)
        metrics |= means
        if unnamed:
            notes.append(
                "Annotated classes that no node has, which count as missed in known AP unless "
                f"--known states the model's classes: {some(sorted(unnamed))}."
            )
    return {
        "task": task,
        "metrics": metrics,
        "intervals": ranges,
        "predicates": predicates,
        "classes": classes,
        "counts": counts,
        "unmatched": list(map(str, pairing.unmatched)),
        "notes": notes,
    }


def _padded(mean: Statistic, share: float) -> Statistic:
    """The benchmarks' convention: a listed predicate that the truth lacks counts as 0."""
    return lambda times: mean(times) * share


def _precision(
    pairing: Pairing, names: Names, unnamed: set[str], task: Task
) -> tuple[dict[str, float], dict[str, dict[str, float]]]:
    """The mean AP of each group of classes, and the AP of each class."""
    true = {names.label(label) for image in pairing.images for label in image.labels} - {UNKNOWN}
    groups = {"known": names.known | unnamed, "fixture": names.fixtures}
    listed = groups["known"] | groups["fixture"]
    groups["overall"] = frozenset(true)  # No choice of known classes moves this one.
    means: dict[str, float] = {}
    classes: dict[str, dict[str, float]] = {}
    for shape, score in (("", box_precision), ("mask ", mask_precision)):
        each = score(pairing.graphs, pairing.images, true, names.label)
        parts = {group: [each[name] for name in each if name in groups[group]] for group in groups}
        if shape and task == "osgdet":  # For boxes, the unknown metrics have rules of their own.
            unknown = score(pairing.graphs, pairing.images, [UNKNOWN], names.open_label)
            parts[UNKNOWN] = list(unknown.values())
        for group, members in parts.items():
            mean = mean_precision(members)
            means |= {f"{group} {shape}{kind.upper()}": value for kind, value in mean.items()}
        for name in filter(listed.__contains__, each):
            ap, ap50, support = each[name]
            figures = {f"{shape}AP": ap, f"{shape}AP50": ap50}
            classes[name] = classes.get(name, {"support": support}) | figures
    return means, classes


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
            yield f"Not among the {len(names.known)} known classes: {some(outside)}."
        if task == "osgdet" and names.fixtures & set(map(names.label, labels)):
            yield "Fixtures count as unknown objects, except in their own AP."
    nodes = (node for graph in pairing.graphs for node in graph.nodes)
    if taught := sorted({node.label for node in nodes if node.source == "taught"}):
        yield f"Taught labels, which change these scores: {some(taught)}."
    said = set(map(names.predicate, {e.predicate for graph in pairing.graphs for e in graph.edges}))
    true = {names.predicate(word) for image in pairing.images for _, word, _ in image.relations}
    if true - said:
        yield f"True predicates that no edge has: {some(sorted(true - said))}."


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
    rows += _breakdown(results, "classes", "class", ["AP50", "AP", "mask AP"])
    rows += _breakdown(results, "predicates", "predicate", [f"R@{KS[1]}, graph constraint"])
    return "\n".join([*aligned(rows), "", *list(results.values())[-1]["notes"]])


def _breakdown(
    results: Mapping[str, Mapping[str, Any]], section: str, noun: str, keys: list[str]
) -> list[list[str]]:
    """A row for each class or predicate, the commonest first."""
    every = {name: own for result in results.values() for name, own in result[section].items()}
    keys = [key for key in keys if any(key in own for own in every.values())]

    def cell(figures: Mapping[str, float]) -> str:
        return " ".join(f"{100 * figures[key]:5.1f}" if key in figures else "    -" for key in keys)

    rows = [[""] * (len(results) + 1), [f"{', '.join(keys)}, by {noun} (support)", *results]]
    for name, own in sorted(every.items(), key=lambda item: -item[1]["support"]):
        cells = (cell(result[section].get(name, {})) for result in results.values())
        rows.append([f"{name} ({own['support']})", *cells])
    return rows if every else []
