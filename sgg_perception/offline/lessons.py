"""What `sgg teach` does: examples from files, and a look for each in its own picture."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from sgg_perception.boxes import SAME_OBJECT_IOU, iou, node_boxes
from sgg_perception.config import Config
from sgg_perception.detections import Array
from sgg_perception.errors import InputError
from sgg_perception.io.annotations import Annotations
from sgg_perception.io.inputs import read_annotated, read_photo
from sgg_perception.pipeline import Pipeline
from sgg_perception.spelling import snake_case
from sgg_perception.teaching.examples import annotated_boxes, main_object
from sgg_perception.teaching.store import Example, LessonFile, Role
from sgg_perception.teaching.taught_objects import check_count


class _Shown(NamedTuple):
    example: Example
    path: Path | None = None
    box: Array | None = None


class Lessons:
    """Examples are gathered, and then saved all or none. Each method raises `InputError`."""

    def __init__(self, config: Config, role: Role) -> None:
        # The filters may name the label that is about to be taught.
        self._config = config.updated({"classes": (), "ignore_classes": (), "world_file": ""})
        self._role = role
        self._shown: list[_Shown] = []

    @cached_property
    def pipeline(self) -> Pipeline:
        return Pipeline(self._config)

    def add_picture(
        self, label: str, path: Path, box: Sequence[float] | None, point: Sequence[float] | None
    ) -> None:
        """The object in a box or at a point, or else the one that the picture is of."""
        frame, teacher = read_photo(path, self._config.max_megapixels), self.pipeline.teacher
        try:
            if not (box or point):
                if (node := main_object(self.pipeline.detect(frame))) is None:
                    raise InputError("no object was found, so say where it is with --at or --box")
                box = node.box
            place = np.array(box) if box else teacher.box_at(frame, np.array(point))
            self._shown.append(
                _Shown(teacher.example(label, self._role, frame, place), path, place)
            )
        except InputError as error:
            raise InputError(f"{path}: {error}; nothing was taught") from error

    def add_annotated(self, label: str | None, annotations: Annotations, count: int) -> None:
        boxed = {
            name
            for image in annotations.images
            for name, crowd in zip(image.labels, image.crowd, strict=True)
            if not crowd
        }
        if not boxed:
            raise InputError("the annotations have no boxes")
        wanted = [
            (name, boxes)
            for name in ([label] if label else sorted(boxed))
            for boxes in annotated_boxes(annotations, name, count)
        ]
        check_count(len(wanted))
        teacher = self.pipeline.teacher
        for name, boxes in tqdm(wanted, "Learning", disable=None, leave=False):
            for image, box in boxes:
                frame = read_annotated(image, self._config.max_megapixels)
                with suppress(InputError):  # Another box of the stretch may do.
                    example = teacher.example(name, self._role, frame, box)
                    self._shown.append(_Shown(example, image.path, box))
                    break
        if missed := {name for name, _ in wanted} - {one.example.label for one in self._shown}:
            raise InputError(f"no object was found in any box of class {min(missed)!r}")

    def add_group(self, label: str, sheet: Path, without: Collection[int]) -> None:
        file = LessonFile(str(sheet.with_suffix(".json")))
        if not (examples := file.read()):
            raise InputError(f"{sheet} is no sheet of `sgg unknowns`: {file.path} is not beside it")
        numbers = set(range(1, len(examples) + 1))
        if not set(without) < numbers:
            raise InputError(f"--without takes some, and not all, of 1 to {len(examples)}")
        for number in sorted(numbers.difference(without)):
            example = examples[number - 1].model_copy(update={"label": label, "role": self._role})
            self._shown.append(_Shown(self.pipeline.teacher.completed(example)))

    def save(self) -> list[str]:
        """Returns their labels as stored."""
        return self.pipeline.teacher.taught.save(one.example for one in self._shown)

    def results(self) -> Iterator[str]:
        """What the pipeline now publishes at each example, and then how many of them are right."""
        placed = [one for one in self._shown if one.path]
        right = 0
        for path, shown in groupby(
            sorted(placed, key=lambda one: str(one.path)), lambda one: one.path
        ):
            assert path is not None
            nodes = self.pipeline(read_photo(path, self._config.max_megapixels)).nodes
            for example, _, box in shown:
                assert box is not None
                fits = iou(box[None], node_boxes(nodes))[0] >= SAME_OBJECT_IOU
                names = [node.label for node, fit in zip(nodes, fits, strict=True) if fit]
                has_label = snake_case(example.label) in map(snake_case, names)
                right += has_label != (self._role == "not")
                place = " ".join(f"{side:.0f}" for side in box)
                now = example.label if has_label else names[0] if names else "not found"
                yield f"{path}: the object at {place} is now {now}"
        if placed:
            outcome = "are free of the label" if self._role == "not" else "are found again"
            yield f"{right} of {len(placed)} {outcome} in their own pictures."
