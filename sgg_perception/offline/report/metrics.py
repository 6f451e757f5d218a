"""The report's scores against annotations, and the faults behind them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from sgg_perception.evaluation.aliases import Names
from sgg_perception.evaluation.faults import RANKED, Judgement, RelationVerdict, Verdict, judge
from sgg_perception.evaluation.meanings import meaning_of
from sgg_perception.evaluation.pairing import Pairer
from sgg_perception.evaluation.results import evaluate_pairing
from sgg_perception.graph import SceneGraph
from sgg_perception.io.annotations import AnnotatedImage
from sgg_perception.io.datasets import read_truth
from sgg_perception.offline.report.frame_records import Record, rounded
from sgg_perception.offline.report.web_images import outline


class Metrics:
    """Scores as `sgg eval` does. Its methods raise `InputError` if the annotations do not fit."""

    def __init__(self, truth: Path) -> None:
        self._annotations = read_truth(truth)
        self._pairer = Pairer(self._annotations.images)
        self._vocabulary = cache(self._find_vocabulary)
        self._causes = {side: Counter[str]() for side in ("missed", "false", "relation")}

    def add(self, graph: SceneGraph) -> "Scored | None":
        if (image := self._pairer.add(graph)) is None:
            return None
        names, annotated = self._vocabulary(graph.classes)
        judgement = judge(graph, image, names, annotated)
        self._causes["missed"].update(_causes(judgement.objects))
        self._causes["false"].update(_causes(judgement.nodes.values()))
        self._causes["relation"].update(_causes(judgement.relations))
        return Scored(graph, image, names, judgement)

    def _find_vocabulary(self, classes: tuple[str, ...]) -> tuple[Names, set[str]]:
        names, images = Names(classes, self._annotations.predicates), self._annotations.images
        return names, {names.open_label(label) for image in images for label in image.labels}

    def finish(self) -> Record:
        result = evaluate_pairing(self._pairer.finish(), self._annotations)
        recall = f"R@{RANKED}, graph constraint"
        return {
            "notes": result["notes"],
            "images": result["counts"]["images"],
            "figures": [
                {
                    "name": name,
                    "share": share,
                    "interval": result["intervals"].get(name),
                    "meaning": meaning_of(name),
                }
                for name, share in result["metrics"].items()
                if "no constraint" not in name
            ],
            "classes": _by_support(result["classes"], "AP50"),
            "predicates": _by_support(result["predicates"], recall),
            "causes": {side: causes.most_common() for side, causes in self._causes.items()},
        }


@dataclass
class Scored:
    """One annotated frame."""

    graph: SceneGraph
    image: AnnotatedImage
    names: Names
    judgement: Judgement

    @property
    def badness(self) -> float:
        """Of frames with one score, the one with more faults is worse."""
        judgement = self.judgement
        lost = len(_causes(judgement.relations))
        return 1 - judgement.f1 + 1e-6 * (judgement.missed + judgement.false + lost)

    def record(self) -> Record:
        image, names, judgement = self.image, self.names, self.judgement
        labels = {node.id: node.label for node in self.graph.nodes}

        def judged(label: str, verdict: Verdict) -> Record:
            name = names.label(label)
            about = {"class": name, "isKnown": name in names.known, "iou": round(verdict.iou, 2)}
            return verdict._asdict() | about

        return {
            "score": judgement.f1,
            "objects": [
                {
                    "name": label,
                    "box": rounded(image.boxes[index], 1),
                    "mask": outline(image.masks[index].pixels()) if index in image.masks else None,
                    **judged(label, judgement.objects[index]),
                }
                for index, label in enumerate(image.labels)
            ],
            "nodes": {
                node_id: judged(labels[node_id], verdict)
                for node_id, verdict in judgement.nodes.items()
            },
            "relations": [
                {"subject": subject, "predicate": names.predicate(word), "object": target}
                | verdict._asdict()
                for (subject, word, target), verdict in zip(
                    image.relations, judgement.relations, strict=True
                )
            ],
        }


def _causes(verdicts: Iterable[Verdict | RelationVerdict]) -> list[str]:
    return [verdict.cause for verdict in verdicts if verdict.outcome == "wrong"]


def _by_support(section: dict[str, dict[str, Any]], figure: str) -> list[tuple[str, int, float]]:
    rows = ((name, own["support"], own[figure]) for name, own in section.items())
    return sorted(rows, key=lambda row: -row[1])
