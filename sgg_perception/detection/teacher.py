"""Makes examples from pictures with the running model, and finds them again in each frame."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import torch

from sgg_perception.boxes import SAME_OBJECT_IOU, iou
from sgg_perception.detection.example_search import ExampleSearch, Probe
from sgg_perception.detection.tiles import tile_at
from sgg_perception.detections import Array, Detections
from sgg_perception.errors import InputError
from sgg_perception.frame import Frame
from sgg_perception.masks import reframed
from sgg_perception.models.heads.descriptors import WIDTH
from sgg_perception.models.protocol import Regions
from sgg_perception.teaching.example_pictures import mask_of, picture_of, restored, sheet_of
from sgg_perception.teaching.examples import object_at
from sgg_perception.teaching.label_rules import clean_label
from sgg_perception.teaching.matching import Matchers, matchers_for, named
from sgg_perception.teaching.store import Example, Picture, Role, packed
from sgg_perception.teaching.taught_objects import TaughtObjects

_CLOSE_IOU = 0.65
"""A region that fits a user's box this well stands for it, and lends it its mask."""
_LEAST_SIDE = 2  # pixels
_log = logging.getLogger(__name__)


class Sight(NamedTuple):
    """What the model makes of one image before any teaching."""

    frame: Frame
    regions: Regions
    seen: Detections

    @property
    def size(self) -> Array:
        return np.array([self.frame.width, self.frame.height] * 2, np.float32)


class Teacher:
    """`space` names the model's descriptors, or is empty if it has only appearances."""

    def __init__(
        self,
        taught: TaughtObjects,
        see: Callable[[Frame], Sight],
        space: str,
        device: torch.device,
        reads_pixels: bool,
    ) -> None:
        self.taught, self.space, self._see, self._reads_pixels = taught, space, see, reads_pixels
        self.best_space = space or taught.model
        self.examples: Sequence[Example] = ()
        """As of the last `refresh`, with vectors for this model."""
        self.search = ExampleSearch(device) if space else None
        self._stored: Sequence[Example] = ()
        self._matchers: Matchers = {}
        self._learnt: dict[str, dict[str, list[str]]] = {}
        """The vectors that were made anew, by their picture's JPEG."""
        self._last: Sight | None = None

    def refresh(self) -> None:
        """Take up any change of the file."""
        self.taught.refresh()
        if self.taught.examples is self._stored:
            return
        self._stored = self.taught.examples
        examples = self._in_own_space(self._stored) if self._reads_pixels else self._stored
        self.examples = examples
        self._matchers = matchers_for(examples, self.taught.model, self.space)
        if self.search:
            self.search.look_for(self._probes(examples))

    def recognise(self, sight: Sight, threshold: float) -> Detections:
        """The regions with taught names and confidences, and any that only an example finds."""
        frame, regions, seen = self._last = sight
        if not self._matchers or not len(seen):
            return seen
        vectors = {}
        if self.search and (self.space, WIDTH) in self._matchers:
            found = self.search(regions.features, seen.box / sight.size, seen.soft_mask)
            vectors[self.space] = found.descriptors
            seen += Detections(
                box=found.boxes * sight.size,
                id=len(seen) + np.arange(len(found.boxes)),
                unknown=np.ones(len(found.boxes), bool),
                soft_mask=found.masks,
                last_seen_ns=np.full(len(found.boxes), frame.stamp_ns),
            )
        vectors[self.taught.model] = seen.appearance
        keys = ((space, own.shape[1]) for space, own in vectors.items())
        matches = [(self._matchers[key], vectors[key[0]]) for key in keys if key in self._matchers]
        seen = named(seen, matches, frame.rgb, threshold)
        return seen[(np.arange(len(seen)) < len(sight.seen)) | (seen.source == "taught")]

    def teach(
        self,
        label: str,
        role: Role,
        views: Sequence[tuple[Frame, Array]],
        appearances: Sequence[Array | None],
    ) -> list[str]:
        """Save an object's `views`. Long out of sight it has none, and its `appearances` serve."""
        examples = []
        for frame, box in views if self._reads_pixels else ():
            with suppress(InputError):
                examples.append(self.example(label, role, frame, box))
        if examples:
            return self.taught.save(examples)
        if appearances[-1] is None:
            raise InputError("the node cannot be taught: the model gave it no appearance")
        return self.taught.add(((label, one) for one in appearances if one is not None), role)

    def example(self, label: str, role: Role, frame: Frame, box: Array) -> Example:
        """Of what a box holds. It is not saved yet. Raises `InputError`."""
        return self.completed(self.as_shown(label, frame, box).model_copy(update={"role": role}))

    def completed(self, example: Example) -> Example:
        """With the descriptor of its turned views too, which takes one more pass of the model."""
        shown = example.vectors.get(self.space, [])
        if not (self.search and example.picture and len(shown) == 1):
            return example
        vectors = {self.space: [*shown, self._turned(self.search, example.picture)]}
        return example.model_copy(update={"vectors": example.vectors | vectors})

    def as_shown(self, label: str, frame: Frame, box: Array) -> Example:
        """An example that is not `completed`. It costs little for the frame that was seen last."""
        box = np.clip(box, 0, [frame.width, frame.height] * 2)
        if not (box[2:] - box[:2] >= _LEAST_SIDE).all():
            raise InputError(
                f"the box is empty, or not in the picture of {frame.width}x{frame.height} pixels: "
                "give its left, top, right and bottom edges"
            )
        tile, corner = tile_at(frame, (box[:2] + box[2:]) / 2)
        sight = self._sight(tile)
        row, box, mask = self._region(sight, (box - np.tile(corner, 2)).clip(0, sight.size))
        picture = picture_of(tile.rgb, box, mask)
        vectors = self._vectors(sight, row, picture)
        if not any(vectors.values()):
            cause = "this model gives no appearances" if row is not None else "no object was found"
            raise InputError(f"{cause} in the box, so it cannot be taught")
        confidence = 0 if row is None else round(float(sight.seen.score[row]), 3)
        return Example(
            label=clean_label(label),
            picture=picture,
            vectors=vectors,
            confidence=confidence,
        )

    def box_at(self, frame: Frame, point: Array) -> Array:
        """That of the object at a click. Raises `InputError`."""
        if not ((point >= 0) & (point <= [frame.width, frame.height])).all():
            raise InputError(f"the point is not in the picture of {frame.width}x{frame.height}")
        tile, corner = tile_at(frame, point)
        sight, point = self._sight(tile), point - corner
        if (row := object_at(sight.seen, point)) is not None:
            box = sight.seen.box[row]
        elif self.search:
            box = (
                self.search.box_around(sight.regions.features, point / sight.size[:2]) * sight.size
            )
        else:
            raise InputError("no object was found at the point")
        return np.asarray(box + np.tile(corner, 2))

    def _sight(self, frame: Frame) -> Sight:
        """The last is kept, as one picture often gives several examples."""
        if self._last is None or self._last.frame is not frame:
            self._last = self._see(frame)
        return self._last

    def _region(self, sight: Sight, box: Array) -> tuple[int | None, Array, Array | None]:
        """The row of the region that is meant, if any, and the box and mask to learn."""
        seen = sight.seen
        overlap = iou(box[None], seen.box)[0]
        if overlap.max(initial=0) < SAME_OBJECT_IOU:
            return None, box, None
        close = overlap >= min(_CLOSE_IOU, overlap.max())
        row = int((close * overlap * (0.1 + seen.score)).argmax())
        mask = seen.soft_mask[row] if seen.soft_mask[row].any() else None
        if overlap[row] >= _CLOSE_IOU or not self.search or mask is None:
            return row, seen.box[row], mask
        return row, box, reframed(mask, seen.box[row], box)

    def _vectors(self, sight: Sight, row: int | None, picture: Picture) -> dict[str, list[str]]:
        appearances = [] if row is None else [sight.seen.appearance[row]]
        vectors = {self.taught.model: [packed(one) for one in appearances if one.any()]}
        if self.search:
            place = np.array([picture.box]), mask_of(picture)[None]
            vectors[self.space] = [packed(self.search.describe(sight.regions.features, *place)[0])]
        return vectors

    def _turned(self, search: ExampleSearch, picture: Picture) -> str:
        sheet, boxes, masks = sheet_of(picture)
        sight = self._see(Frame(sheet))
        total = search.describe(sight.regions.features, boxes / sight.size, masks).sum(0)
        return packed(total / np.linalg.norm(total))

    def _in_own_space(self, examples: Sequence[Example]) -> list[Example]:
        """Those of another model are learnt again from their pictures, and saved for next time."""
        space = self.best_space
        pictures = {
            e.picture.jpeg: e.picture for e in examples if e.picture and space not in e.vectors
        }
        if new := [picture for jpeg, picture in pictures.items() if jpeg not in self._learnt]:
            _log.warning("Learning %d taught examples anew for this model, once.", len(new))
            self._learnt |= {picture.jpeg: self._relearnt(picture) for picture in new}
            try:
                with self.taught.file.changing() as stored:
                    stored[:] = map(self._with_learnt, stored)
            except InputError as error:
                _log.warning("That will be needed at each start: %s", error)
        return list(map(self._with_learnt, examples))

    def _relearnt(self, picture: Picture) -> dict[str, list[str]]:
        try:
            rgb, box = restored(picture)
        except InputError as error:
            _log.warning("A taught example is left out, as %s", error)
            return {}
        sight = self._see(Frame(rgb))
        vectors = self._vectors(sight, self._region(sight, box)[0], picture)
        if self.search:
            vectors[self.space].append(self._turned(self.search, picture))
        return vectors

    def _with_learnt(self, example: Example) -> Example:
        learnt = self._learnt.get(example.picture.jpeg) if example.picture else None
        return (
            example.model_copy(update={"vectors": learnt | example.vectors}) if learnt else example
        )

    def _probes(self, examples: Sequence[Example]) -> list[Probe]:
        """The labels take turns, each with the examples first that the model doubted most."""
        by_label: dict[str, list[Probe]] = defaultdict(list)
        newest_first = examples[::-1]
        for example in sorted(newest_first, key=lambda example: example.confidence):
            shown, picture = example.vectors_in(self.space)[:1], example.picture
            if picture and example.role != "not" and np.shape(shown) == (1, WIDTH):
                by_label[example.label].append(
                    Probe(shown[0], np.array(picture.box), mask_of(picture))
                )
        return [probe for turn in zip_longest(*by_label.values()) for probe in turn if probe]
