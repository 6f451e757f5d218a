"""Annotated images as training batches for the relation network, with junk regions mixed in."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sgg_perception.boxes import iou
from sgg_perception.errors import InputError
from sgg_perception.graph import UNKNOWN
from sgg_perception.io.annotations import AnnotatedImage
from sgg_perception.spelling import snake_case

Translate = Callable[[str, str, str], Iterable[tuple[str, bool]]]
"""From a labelled triplet to the model's predicates, each with whether its ends are reversed."""

MAX_BOXES = 64
"""Training keeps this many boxes of a larger image, those with relations first."""
_COLUMNS = ("subject", "predicate", "object", "count")
_JUNK = 4
"""The most junk regions added to a usual image. One batch in twelve gets four times as many."""
UNRELATED_WEIGHT = 0.3
"""Pairs without a label count for less, as people leave most true relations unlabelled."""
_HIDDEN_SHARES = (0, 0, 0.2, 0.7)
"""Each image has one of these shares of its classes replaced by "unknown"."""


@dataclass(frozen=True, slots=True, eq=False)
class Example:
    size: NDArray[np.float32]
    boxes: NDArray[np.float32]
    classes: NDArray[np.int64]
    """Rows of the name table; -1 is "unknown"."""
    targets: NDArray[np.float32]
    """n x n x (P + 1). A pair sums to 1, or to 0 where its label has no word in the model."""


class Batch(NamedTuple):
    size: Tensor
    boxes: Tensor
    classes: Tensor
    objectness: Tensor
    targets: Tensor
    """Each pair's share of the loss is folded in."""


def to_example(
    image: AnnotatedImage,
    rows: Mapping[str, int],
    predicates: Sequence[str],
    translate: Translate,
    merge_iou: float = 1.0,
) -> Example:
    """Boxes of one class that overlap by more than `merge_iou` are taken for one object."""
    labels = [snake_case(label) for label in image.labels]
    classes = np.array([-1 if label == UNKNOWN else rows[label] for label in labels], np.int64)
    same = (iou(image.boxes, image.boxes) > merge_iou) & (classes[:, None] == classes)
    first = (same | np.eye(len(labels), dtype=bool)).argmax(1)
    related = [first[end] for subject, _, target in image.relations for end in (subject, target)]
    kept = list(dict.fromkeys([*related, *first]))[:MAX_BOXES]
    places = {box: place for place, box in enumerate(kept)}

    targets = np.zeros((len(kept), len(kept), len(predicates) + 1), np.float32)
    unlabelled = ~np.eye(len(kept), dtype=bool)
    for subject, word, target in image.relations:
        a, b = places.get(first[subject]), places.get(first[target])
        if a is not None and b is not None and a != b:
            unlabelled[a, b] = False
            for name, reverse in translate(labels[subject], snake_case(word), labels[target]):
                targets[(b, a) if reverse else (a, b)][predicates.index(name)] = 1
    targets[..., -1] = unlabelled & ~targets.any(-1)
    targets /= targets.sum(-1, keepdims=True).clip(min=1)
    size = np.array([image.width, image.height], np.float32)
    return Example(size, image.boxes[kept], classes[kept], targets)


def count_pairs(examples: Iterable[Example], names: int, predicates: int) -> Tensor:
    """How often each pair of classes has each predicate, or none: V x V x (P + 1)."""
    counts = np.zeros((names + 1, names + 1, predicates + 1), np.float32)
    for example in examples:
        subjects, objects, labels = example.targets.nonzero()
        cells = example.classes[subjects], example.classes[objects], labels
        np.add.at(counts, cells, example.targets[subjects, objects, labels])
    return torch.from_numpy(counts[:-1, :-1].copy())


def read_triplet_counts(path: Path) -> list[tuple[str, str, str, float]]:
    """The rows of a CSV file with the columns subject, predicate, object and count."""
    triplets = []
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, skipinitialspace=True)
        rows = (row for row in reader if "".join(row).strip())
        try:
            header = list(map(snake_case, next(rows, [])))
            if missing := [name for name in _COLUMNS if name not in header]:
                raise ValueError(f"the header lacks {missing[0]!r}")
            for row in rows:
                if len(row) != len(header):
                    raise ValueError(f"it has {len(row)} cells, not {len(header)}")
                *words, count = (row[header.index(name)] for name in _COLUMNS)
                subject, predicate, target = map(snake_case, words)
                if not (subject and predicate and target and 0 <= float(count) < np.inf):
                    raise ValueError(f"it has {row}")
                triplets.append((subject, predicate, target, float(count)))
        except (ValueError, csv.Error) as error:
            raise InputError(
                f"{path}, line {reader.line_num}: expected UTF-8 with the comma-separated "
                f"columns {', '.join(_COLUMNS)} ({error})"
            ) from error
    return triplets


@dataclass(frozen=True, slots=True)
class Augmentation:
    """Makes clean annotations look like a detector's regions."""

    never_unknown: Sequence[int]
    """Detectors know people, so an unknown thing must not learn to ride or hold."""
    mirrored: Sequence[int] | None
    """What each predicate, and "no relation", turns into in a mirror. None turns mirroring off."""

    def batches(
        self, examples: Sequence[Example], size: int, rng: np.random.Generator
    ) -> Iterator[Batch]:
        """One pass. Images of like size go together, so that little is padding."""
        order = np.argsort([len(example.boxes) + rng.random() for example in examples])
        for start in rng.permutation(range(0, len(order), size)):
            yield self._batch([examples[index] for index in order[start : start + size]], rng)

    def _batch(self, examples: Sequence[Example], rng: np.random.Generator) -> Batch:
        counts = np.array([len(example.boxes) for example in examples])
        junk = rng.integers(_JUNK + 1) * (4 if rng.random() < 1 / 12 else 1)
        shape = len(examples), int(counts.max() + junk)
        real = np.arange(shape[1]) < counts[:, None]
        size = np.stack([example.size for example in examples])
        boxes = np.zeros((*shape, 4), np.float32)
        classes = np.full(shape, -1)
        targets = np.zeros((*shape, shape[1], examples[0].targets.shape[-1]), np.float32)
        targets[..., -1] = 1 - np.eye(shape[1])
        for row, (example, count) in enumerate(zip(examples, counts, strict=True)):
            boxes[row, :count], classes[row, :count] = example.boxes, example.classes
            targets[row, :count, :count] = example.targets

        # Junk is a real box, moved and resized: a part of an object, a group, or bare background.
        origins = np.where(real, np.arange(shape[1]), rng.integers(counts[:, None], size=shape))
        originals = np.take_along_axis(boxes, origins[..., None], 1)
        boxes = _disturb(originals, np.where(real, 0.02, rng.uniform(0.3, 1.2, shape)), size, rng)
        lookalike = ~real & (iou(boxes, originals * real[..., None]).max(-1) > 0.5)
        objectness = np.where(real, rng.beta(4, 1, shape), rng.beta(1, 4, shape)) * ~lookalike
        hidden = rng.random(shape) < rng.choice(_HIDDEN_SHARES, (shape[0], 1))
        classes[hidden & ~np.isin(classes, self.never_unknown)] = -1

        if self.mirrored is not None:
            flipped = rng.random(shape[0]) < 0.5
            boxes[flipped, :, ::2] = size[flipped, None, :1] - boxes[flipped][..., [2, 0]]
            targets[flipped] = targets[flipped][..., self.mirrored]
        weight = np.where(real, 1, objectness).astype(np.float32)
        targets[..., -1] *= UNRELATED_WEIGHT * weight[:, :, None] * weight[:, None, :]
        arrays = size, boxes, classes, objectness.astype(np.float32), targets
        return Batch(*map(torch.from_numpy, arrays))


def _disturb(
    boxes: NDArray[np.float32],
    amount: NDArray[np.float64],
    image_size: NDArray[np.float32],
    rng: np.random.Generator,
) -> NDArray[np.float32]:
    low, high = boxes[..., :2], boxes[..., 2:]
    shift, growth = rng.normal(size=(2, *low.shape)) * amount[..., None]
    centre = ((low + high) / 2 + (high - low) * shift).clip(0, image_size[:, None])
    half = (high - low) / 2 * np.exp(growth)
    corners = np.concatenate([centre - half, centre + half], -1)
    result: NDArray[np.float32] = corners.clip(0, np.tile(image_size, 2)[:, None])
    return result.astype(np.float32)
