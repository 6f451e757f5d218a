"""How two runs over the same frames differ. Their node ids and epochs need not agree."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import PurePath
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from sgg_perception.boxes import iou, node_boxes
from sgg_perception.evaluation.results import MISTAKEN
from sgg_perception.evaluation.triplets import MATCH_IOU
from sgg_perception.graph import SceneGraph
from sgg_perception.spelling import counted


@dataclass
class Difference:
    """Counts by label of what both runs have, and of what only one has."""

    same: int = 0
    only_a: Counter[str] = field(default_factory=Counter)
    only_b: Counter[str] = field(default_factory=Counter)
    changed: Counter[str] = field(default_factory=Counter)

    @property
    def differing(self) -> int:
        return self.only_a.total() + self.only_b.total() + self.changed.total()

    @property
    def share(self) -> float:
        return self.differing / max(self.same + self.differing, 1)

    def summary(self) -> dict[str, Any]:
        kinds = {"only_a": self.only_a, "only_b": self.only_b, "changed": self.changed}
        counts = {kind: dict(counter.most_common()) for kind, counter in kinds.items()}
        return {"share": self.share, "same": self.same, **counts}


@dataclass
class Comparison:
    frames: Difference = field(default_factory=Difference)
    objects: Difference = field(default_factory=Difference)
    model_relations: Difference = field(default_factory=Difference)
    geometric_relations: Difference = field(default_factory=Difference)
    largest: dict[str, float] = field(
        default_factory=lambda: {"score": 0.0, "box_pixels": 0.0, "position_metres": 0.0}
    )
    """The largest change of an object that both runs have."""
    by_frame: Counter[str] = field(default_factory=Counter)

    @property
    def parts(self) -> dict[str, Difference]:
        return {name: part for name, part in vars(self).items() if isinstance(part, Difference)}

    def summary(self) -> dict[str, Any]:
        parts = {name: part.summary() for name, part in self.parts.items()}
        worst = dict(self.by_frame.most_common(5))
        return {**parts, "largest_change": self.largest, "most_changed_frames": worst}


def compare(
    run_a: Iterable[SceneGraph], run_b: Iterable[SceneGraph], max_shift: float = 0.05
) -> Comparison:
    """An object has changed if its label has, or its position by more than `max_shift` metres."""
    result = Comparison()
    for name, a, b in _same_frames(run_a, run_b):
        if a and b:
            result.frames.same += 1
            before = sum(part.differing for part in result.parts.values())
            _compare_relations(a, b, _compare_objects(a, b, max_shift, result), result)
            if changes := sum(part.differing for part in result.parts.values()) - before:
                result.by_frame[name] += changes
        else:
            (result.frames.only_a if a else result.frames.only_b)[name] += 1
    return result


def _same_frames(
    *runs: Iterable[SceneGraph],
) -> Iterator[tuple[str, SceneGraph | None, SceneGraph | None]]:
    """Pairs frames by stamp, or by file name where there is none. Only the unpaired are held."""
    waiting: list[dict[str, deque[SceneGraph]]] = [defaultdict(deque), defaultdict(deque)]
    for graphs in zip_longest(*runs):
        for side, graph in enumerate(graphs):
            if graph is None:
                continue
            name = _frame_name(graph)
            waiting[side][name].append(graph)
            if all(name in own for own in waiting):
                yield name, waiting[0][name].popleft(), waiting[1][name].popleft()
                for own in waiting:
                    if not own[name]:
                        del own[name]
    yield from ((name, graph, None) for name, left in waiting[0].items() for graph in left)
    yield from ((name, None, graph) for name, left in waiting[1].items() for graph in left)


def _frame_name(graph: SceneGraph) -> str:
    if graph.stamp_ns or graph.epoch:
        return f"{graph.frame_id} at {graph.stamp_ns} ns".strip()
    return PurePath(graph.source).name


def _compare_objects(
    a: SceneGraph, b: SceneGraph, max_shift: float, result: Comparison
) -> dict[int, int]:
    """Returns A's id for each node of B that is the same object."""
    overlap = iou(node_boxes(a.nodes), node_boxes(b.nodes))
    alike = np.array(
        [[(x.label, x.visible) == (y.label, y.visible) for y in b.nodes] for x in a.nodes]
    )
    equal = np.array([[x.box == y.box for y in b.nodes] for x in a.nodes])  # Even with no area.
    overlap = np.maximum(overlap, equal.reshape(overlap.shape))
    fit = (overlap + alike.reshape(overlap.shape)) * (overlap >= MATCH_IOU)
    twins = {}
    for row, column in zip(*linear_sum_assignment(fit, maximize=True), strict=True):
        if not fit[row, column]:
            continue
        first, second = a.nodes[row], b.nodes[column]
        twins[second.id] = first.id
        shift = (
            math.dist(first.position, second.position) if first.position and second.position else 0
        )
        changes = (
            abs(first.score - second.score),
            np.abs(np.subtract(first.box, second.box)).max(),
            shift,
        )
        for name, change in zip(result.largest, changes, strict=True):
            result.largest[name] = max(result.largest[name], float(change))
        if first.label != second.label:
            result.objects.changed[f"{first.label} -> {second.label}"] += 1
        elif first.visible != second.visible:
            result.objects.changed[f"{first.label}: visible"] += 1
        elif shift > max_shift or (first.position is None) != (second.position is None):
            result.objects.changed[f"{first.label}: position"] += 1
        else:
            result.objects.same += 1
    result.objects.only_a.update(node.label for node in a.nodes if node.id not in twins.values())
    result.objects.only_b.update(node.label for node in b.nodes if node.id not in twins)
    return twins


def _compare_relations(
    a: SceneGraph, b: SceneGraph, twins: dict[int, int], result: Comparison
) -> None:
    # Geometry's edges are many, and would hide a change in the model's if counted with them.
    ids = {node.id: twins.get(node.id, ("b", node.id)) for node in b.nodes}
    for source, part in (
        ("model", result.model_relations),
        ("geometry", result.geometric_relations),
    ):
        first = {(e.predicate, e.subject, e.object, e.basis) for e in a.edges if e.source == source}
        second = {
            (e.predicate, ids[e.subject], ids[e.object], e.basis)
            for e in b.edges
            if e.source == source
        }
        part.same += len(first & second)
        part.only_a.update(sorted(predicate for predicate, *_ in first - second))
        part.only_b.update(sorted(predicate for predicate, *_ in second - first))


def regressions(first: Mapping[str, Any], second: Mapping[str, Any], tolerance: float) -> list[str]:
    """A phrase for each way in which the second result of `evaluate` is the worse."""
    a, b = first["metrics"], second["metrics"]
    phrases = [
        f"{label} went from {a[label]:.1%} to {b[label]:.1%}"
        for label in a
        if label in b and (b[label] - a[label]) * (1 if label == MISTAKEN else -1) > tolerance
    ]
    # A run that stopped early would otherwise be scored on its easy frames alone.
    if lost := Counter(second["unmatched"]) - Counter(first["unmatched"]):
        phrases.append(f"B lacks {counted(lost.total(), 'annotated image')} that A has")
    return phrases


def format_comparison(result: Comparison) -> str:
    lines = []
    for name, part in result.parts.items():
        total = part.same + part.differing
        lines.append(
            f"{name.replace('_', ' ')}: {part.differing} of {total} differ ({part.share:.1%})"
        )
        kinds = {"only in A": part.only_a, "only in B": part.only_b, "changed": part.changed}
        lines += [f"  {kind}: {_commonest(counts)}" for kind, counts in kinds.items() if counts]
    lines.append(
        "largest change of an object: score {score:.3f}, box {box_pixels:.1f} px, "
        "position {position_metres:.3f} m".format(**result.largest)
    )
    if result.by_frame:
        lines.append(f"most differences: {_commonest(result.by_frame)}")
    return "\n".join(lines)


def _commonest(counts: Counter[str], most: int = 5) -> str:
    shown = ", ".join(f"{name} ({count})" for name, count in counts.most_common(most))
    return shown + (f" and {len(counts) - most} more" if len(counts) > most else "")
