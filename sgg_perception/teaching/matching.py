"""How like each taught label a region looks, and the name and confidence that follow."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from scipy.linalg import solve
from scipy.special import expit, logit

from sgg_perception.boxes import SAME_OBJECT_IOU, iou, share_inside, suppress
from sgg_perception.detections import Array, Detections
from sgg_perception.graph import UNKNOWN
from sgg_perception.teaching.example_pictures import colour_of, colours_agree
from sgg_perception.teaching.store import Example

_RIDGE = 0.3
_HEAD_START, _PER_LOG_EXAMPLES = 0.12, 0.04
"""More examples find more by chance, so each label's likeness is lowered by their number."""
_FAINT = 0.1
"""A region that the regression rates lower is compared with no example."""
_INSTANCE_MARGIN = 0.2
"""One particular thing needs a cosine that is this much higher than `taught_threshold`."""
_AGAINST_KNOWN = 0.25
"""It takes a closer likeness to overrule a class of which the model is sure."""
_LEAST_CONFIDENCE = 0.05
_LIFT = 8.0
"""The log odds that a region gains for each unit of likeness over the threshold."""
_NESTED = 0.8
_AS_SHOWN = 0.8
"""Below this likeness, a box round others of its label is more often a group than their whole."""


class Matcher:
    """The examples of one space. `is_descriptors` says that it is DINOv2's, and not appearances."""

    def __init__(self, lessons: Sequence[tuple[Example, Array]], is_descriptors: bool) -> None:
        """Each example comes with its vectors, as rows."""
        by_role: dict[str, dict[str, list[Array]]] = defaultdict(lambda: defaultdict(list))
        colours: dict[str, list[tuple[float, ...]]] = defaultdict(list)
        for example, vectors in lessons:
            by_role[example.role][example.label].append(vectors)
            if example.role == "instance" and example.picture:
                colours[example.label].append(example.picture.colour)
        self.kinds, self.instances, self.negatives = (
            {label: _unit(np.vstack(rows)) for label, rows in by_role[role].items()}
            for role in ("kind", "instance", "not")
        )
        self.colours = {label: np.array(each) for label, each in colours.items()}
        self._weights: Array | None = None
        if is_descriptors and self.kinds:
            self._weights = _regression(self.kinds, self.negatives)
            counts = list(map(len, by_role["kind"].values()))
            self._offsets = _HEAD_START - _PER_LOG_EXAMPLES * np.log(np.minimum(counts, 10))
        elif not is_descriptors:  # A label's mean stands for the views between its examples.
            self.kinds = {k: np.vstack([v, _unit(v.sum(0))]) for k, v in self.kinds.items()}

    def as_kinds(self, vectors: Array) -> dict[str, Array]:
        """Each region's likeness to each label: a cosine, or on the same scale."""
        if self._weights is None:
            return {label: self._nearest(vectors, label, own) for label, own in self.kinds.items()}
        rated = vectors @ self._weights
        best, found = rated.argmax(1), {}
        for column in np.unique(best[rated.max(1) > _FAINT]).tolist():
            label, rows = list(self.kinds)[column], best == column
            nearest = self._nearest(vectors[rows], label, self.kinds[label])
            found[label] = np.zeros(len(vectors))
            mean = (rated[rows, column] + nearest) / 2 + self._offsets[column]
            found[label][rows] = mean * (nearest > 0)
        return found

    def as_instances(self, vectors: Array) -> dict[str, Array]:
        return {
            label: self._nearest(vectors, label, own) - _INSTANCE_MARGIN
            for label, own in self.instances.items()
        }

    def as_negatives(self, vectors: Array) -> dict[str, Array]:
        """As strict as for an instance, since one wrong refrigerator says little of the others."""
        return {
            label: (vectors @ own.T).max(1) - _INSTANCE_MARGIN
            for label, own in self.negatives.items()
        }

    def _nearest(self, vectors: Array, label: str, own: Array) -> Array:
        """The cosine of the nearest example, or 0 if a negative one is nearer."""
        nearest: Array = (vectors @ own.T).max(1)
        if label in self.negatives:
            nearest = nearest * (nearest > (vectors @ self.negatives[label].T).max(1))
        return nearest


Matchers = Mapping[tuple[str, int], Matcher]
"""By the name of their space, and the length of its vectors."""


def matchers_for(examples: Iterable[Example], appearances: str, descriptors: str) -> Matchers:
    """An example is matched by its descriptors if it has some, and else by its appearance."""
    lessons: dict[tuple[str, int], list[tuple[Example, Array]]] = defaultdict(list)
    for example in examples:
        space = descriptors if example.vectors.get(descriptors) else appearances
        if vectors := example.vectors_in(space):
            alike = [vector for vector in vectors if len(vector) == len(vectors[0])]
            lessons[space, len(vectors[0])].append((example, np.array(alike)))
    return {key: Matcher(own, key[0] == descriptors) for key, own in lessons.items()}


def lifted(confidence: Array, likeness: Array, threshold: float) -> Array:
    """The confidence of regions that reach the threshold. It is never less than it was."""
    odds = logit(np.clip(confidence, _LEAST_CONFIDENCE, 1))
    return np.asarray(expit(odds + _LIFT * (likeness - threshold)))


def named(
    seen: Detections,
    matches: Sequence[tuple[Matcher, Array]],
    rgb: Array,
    threshold: float,
) -> Detections:
    """Regions that look like taught examples, with their labels. Each matcher has its vectors."""
    is_known = ~(seen.unknown | seen.fixture)
    names, likeness = np.full(len(seen), "", object), np.zeros(len(seen))
    refuted = np.zeros(len(seen), bool)
    for matcher, vectors in matches:
        for label, own in matcher.as_kinds(vectors).items():
            own = own * (1 - _AGAINST_KNOWN * seen.score * (is_known & (seen.label != label)))
            better = (own >= threshold) & (own > likeness)
            names[better], likeness[better] = label, own[better]
        for label, own in matcher.as_negatives(vectors).items():
            refuted |= (own >= threshold) & (seen.label == label)
    for matcher, vectors in matches:  # "My mug" is a mug too, and there is only one.
        for label, own in matcher.as_instances(vectors).items():
            rows = np.flatnonzero(own >= threshold)
            rows = rows[np.argsort(-lifted(seen.score[rows], own[rows], threshold), kind="stable")]
            for row in (r for r in rows if _has_colour(seen, r, rgb, matcher.colours.get(label))):
                names[row], likeness[row] = label, max(own[row], likeness[row])
                break

    rows = np.flatnonzero(names != "")
    if not len(rows) and not refuted.any():
        return seen
    scores = lifted(seen.score[rows], likeness[rows], threshold)
    rows, scores = (values[np.argsort(-scores, kind="stable")] for values in (rows, scores))
    # A saucer's box shows the cup on it, and so looks like one.
    inside = share_inside(seen.box[rows], seen.box[rows]) > _NESTED
    nested = (inside | inside.T) & (names[rows, None] == names[rows])
    same = iou(seen.box[rows], seen.box[rows]) > SAME_OBJECT_IOU
    # The model may be surer of a tool's jaws than of the tool, but the tool is more like itself.
    as_shown = likeness[rows] * (likeness[rows] >= _AS_SHOWN)
    whole = ~(nested & inside & ~same & (likeness[rows, None] < as_shown)).any(1)
    rows, scores = rows[whole], scores[whole]
    kept = suppress((nested | same)[np.ix_(whole, whole)])
    rows = rows[kept]

    labels, unknown = np.where(refuted, UNKNOWN, seen.label), seen.unknown | refuted
    source, score = seen.source.copy(), seen.score.copy()
    labels[rows], score[rows] = names[rows], scores[kept]
    unknown[rows], source[rows] = False, "taught"
    fixture = seen.fixture & ~refuted
    return seen.updated(label=labels, unknown=unknown, source=source, score=score, fixture=fixture)


def _has_colour(seen: Detections, row: int, rgb: Array, colours: Array | None) -> bool:
    """Features hardly tell a red mug from a blue one of its shape."""
    if colours is None:
        return True
    mask = seen.soft_mask[row] if seen.soft_mask[row].any() else None
    return bool(colours_agree(colour_of(rgb, seen.box[row], mask), colours).any())


def _regression(kinds: Mapping[str, Array], negatives: Mapping[str, Array]) -> Array:
    """Weights that rate a label's examples 1 and the others' 0, so that what they share cancels."""
    vectors = np.vstack(list(kinds.values()))
    targets = np.repeat(np.eye(len(kinds), dtype=np.float32), list(map(len, kinds.values())), 0)
    weights = _ridge(vectors, targets)
    for column, label in enumerate(kinds):
        if label in negatives:
            # What is no charger may yet be a plug, so the other labels' ratings stay.
            rated = negatives[label] @ weights
            rated[:, column] = 0
            vectors, targets = np.vstack([vectors, negatives[label]]), np.vstack([targets, rated])
    return _ridge(vectors, targets) if negatives else weights


def _ridge(vectors: Array, targets: Array) -> Array:
    is_few = len(vectors) < vectors.shape[1]  # so that the smaller system is solved
    gram: Array = vectors @ vectors.T if is_few else vectors.T @ vectors
    gram[np.diag_indices_from(gram)] += _RIDGE
    if is_few:
        return np.asarray(vectors.T @ solve(gram, targets, assume_a="pos"))
    return np.asarray(solve(gram, vectors.T @ targets, assume_a="pos"))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))
