"""Objects that the user has named, recognised by their appearance."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from sgg_perception.boxes import share_inside, suppress
from sgg_perception.detections import Detections
from sgg_perception.errors import InputError
from sgg_perception.geometry.placement import SURFACE
from sgg_perception.geometry.projection import Array
from sgg_perception.graph import UNKNOWN
from sgg_perception.spelling import composed
from sgg_perception.teaching.store import Example, LessonFile

MAX_EXAMPLES = 2000
MAX_LABEL_LENGTH = 100
_AGAINST_KNOWN = 0.75
"""It takes a closer likeness to overrule a class that the model knows."""
_NESTED = 0.7
_log = logging.getLogger(__name__)


def clean_label(label: str) -> str:
    """A label as it is stored. Raises `InputError` for one that cannot be taught."""
    label = composed(" ".join(label.split()))
    if not label or len(label) > MAX_LABEL_LENGTH or not label.isprintable():
        raise InputError(f"a label must be 1 to {MAX_LABEL_LENGTH} printable characters")
    if label.casefold() in (UNKNOWN, SURFACE):
        raise InputError(f"{label!r} is reserved for objects that have no name")
    if label.removeprefix("#").isdigit():
        raise InputError(f"{label!r} cannot be a label, as queries would take it for a node's id")
    return label


class TaughtObjects:
    """One model's view of the file of taught objects. It follows changes by other processes."""

    def __init__(self, path: str, model: str) -> None:
        self.file = LessonFile(path)
        self.problem = ""
        """Why the file could not be read. What was read before stays in use."""
        self._model = model
        self._revision: tuple[int, ...] | None = None
        self._by_length: dict[int, tuple[list[str], Array]] = {}

    def labels(self) -> dict[str, int]:
        """Each taught label, with its number of examples."""
        return dict(sorted(Counter(example.label for example in self.file.read()).items()))

    def add(self, lessons: Iterable[tuple[str, Array]]) -> list[str]:
        """Save (label, appearance) examples, all or none. Returns their labels as stored."""
        labels = []
        with self.file.changing() as examples:
            spellings = {example.label.casefold(): example.label for example in examples}
            for name, appearance in lessons:
                label = spellings.setdefault(clean_label(name).casefold(), clean_label(name))
                values = np.round(appearance.astype(float), 5).tolist()
                # Teaching the same look again corrects its name.
                examples[:] = [e for e in examples if e.appearance != values]
                examples.append(Example(label=label, model=self._model, appearance=values))
                labels.append(label)
            if len(examples) > MAX_EXAMPLES:
                raise InputError(f"at most {MAX_EXAMPLES} examples are kept: forget a label first")
        return labels

    def forget(self, label: str) -> None:
        """Drop a label and its examples. Raises `InputError` if it was never taught."""
        wanted, taught = composed(" ".join(label.split())).casefold(), self.labels()
        if wanted not in map(str.casefold, taught):
            raise InputError(f"{label!r} was not taught; these were: {', '.join(taught) or 'none'}")
        with self.file.changing() as examples:
            examples[:] = [example for example in examples if example.label.casefold() != wanted]

    def refresh(self) -> set[str]:
        """Read the file again if it has changed. Returns the labels that are no longer in it."""
        revision = self.file.revision()
        if revision == self._revision:
            return set()
        self._revision, before = revision, self.names()
        try:
            stored = self.file.read()
        except InputError as error:
            self.problem = str(error)
            _log.error("%s", error)
            return set()
        examples = [example for example in stored if example.model == self._model]
        if foreign := {one.label for one in stored} - {one.label for one in examples}:
            _log.warning(
                "These labels were taught with another model or other detector_weights, and match "
                "nothing until they are taught again: %s",
                ", ".join(sorted(foreign)),
            )
        self.problem, self._by_length = "", {}
        for length in {len(example.appearance) for example in examples}:
            alike = [example for example in examples if len(example.appearance) == length]
            self._by_length[length] = _templates(alike)
        return before - self.names()

    def rename(self, seen: Detections, threshold: float) -> Detections:
        """Give each object that looks like a taught example that example's label."""
        if seen.appearance.shape[1] not in self._by_length:
            return seen
        labels, templates = self._by_length[seen.appearance.shape[1]]
        cosines = seen.appearance @ templates.T
        likeness = cosines.max(1) * np.where(seen.unknown | seen.fixture, 1, _AGAINST_KNOWN)
        rows = np.argsort(-likeness)[: np.count_nonzero(likeness >= threshold)]
        names, boxes = np.array(labels, object)[cosines[rows].argmax(1)], seen.box[rows]
        # A saucer's box shows the cup on it, and so looks like one.
        inside = share_inside(boxes, boxes) > _NESTED
        kept = suppress((inside | inside.T) & (names[:, None] == names))
        label, unknown, source = seen.label.copy(), seen.unknown.copy(), seen.source.copy()
        label[rows[kept]], unknown[rows[kept]], source[rows[kept]] = names[kept], False, "taught"
        return seen.updated(label=label, unknown=unknown, source=source)

    def names(self) -> set[str]:
        """The labels that `rename` can give."""
        return {label for labels, _ in self._by_length.values() for label in labels}


def _templates(examples: Sequence[Example]) -> tuple[list[str], Array]:
    """Unit vectors and their labels: each example, and each label's mean for the views between."""
    labels = [example.label for example in examples]
    vectors = np.array([example.appearance for example in examples], np.float32)
    names = sorted(set(labels))
    sums = np.array([[label == name for label in labels] for name in names], np.float32) @ vectors
    templates = np.vstack([vectors, sums])
    return labels + names, templates / (np.linalg.norm(templates, axis=1, keepdims=True) + 1e-9)
