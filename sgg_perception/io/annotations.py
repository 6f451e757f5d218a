"""COCO annotation files, with relations in `rel_categories` and `rel_annotations`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from sgg_perception.errors import InputError, validation_text
from sgg_perception.io.annotated_files import locate_pictures
from sgg_perception.io.coco_records import BoxRecord, CocoFile, ImageRecord, NameRecord
from sgg_perception.io.segmentation import Segmentation, is_drawn
from sgg_perception.saving import save

FORMAT_VERSION = 1

Relation = tuple[int, str, int]
"""Subject, predicate, object. The ends are indices into the image's boxes."""


@dataclass(frozen=True, slots=True, eq=False)
class AnnotatedImage:
    path: Path
    width: int
    height: int
    boxes: NDArray[np.float32]
    """n x 4: x0, y0, x1, y1."""
    labels: Sequence[str]
    crowd: NDArray[np.bool_]
    """Which boxes hold a group of objects. Scoring ignores what is found in them."""
    relations: list[Relation] = field(default_factory=list)
    stamp_ns: int | None = None
    """The stamp of the image's message, where it came from a bag."""
    masks: Mapping[int, Segmentation] = field(default_factory=dict)
    """By the index of their box. A box may have none."""
    track_ids: Mapping[int, int | str] = field(default_factory=dict)
    """By the index of their box: what names the same object in the other images."""
    video: int | str | None = None
    """Tracks run through the images of one video."""
    seconds: float | None = None
    """The image's time in its video."""

    def mask(self, index: int) -> NDArray[np.bool_] | None:
        """The pixels of a box's object, height x width, decoded on each call."""
        return self.masks[index].pixels() if index in self.masks else None

    def __str__(self) -> str:
        return f"{self.path}{'' if self.stamp_ns is None else f' (stamp {self.stamp_ns})'}"

    def check_size(self, width: int, height: int) -> None:
        """Raises `InputError` if the boxes were drawn on an image of another size."""
        if (width, height) != (self.width, self.height):
            turned = (height, width) == (self.width, self.height)
            raise InputError(
                f"{self} is annotated as {self.width}x{self.height}, but is {width}x{height}"
                + (": draw the boxes on the image as its EXIF tag turns it" if turned else "")
            )


@dataclass(frozen=True, slots=True)
class Annotations:
    classes: tuple[str, ...]
    predicates: tuple[str, ...]
    images: tuple[AnnotatedImage, ...]


def read_annotations(path: Path | str) -> Annotations:
    """Raises `InputError`, naming the record at fault. The images themselves are not opened."""
    path = Path(path)
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from error
    return annotations_of(document, path)


def annotations_of(document: Any, path: Path) -> Annotations:
    """As `read_annotations`, for what the file at `path` holds."""
    try:
        if not isinstance(document, dict):
            raise InputError("expected a COCO object with `images`, `categories` and `annotations`")
        if isinstance(version := document.get("sgg_version"), int) and version > FORMAT_VERSION:
            raise InputError(f"its format is version {version}; this one reads {FORMAT_VERSION}")
        return _link(CocoFile.model_validate(document), path)
    except ValidationError as error:
        raise InputError(f"{path}: {validation_text(error)}") from error
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from error


def write_annotations(
    path: Path | str, images: Iterable[AnnotatedImage], like: Annotations | None = None
) -> None:
    """Write a file that `read_annotations` and COCO tools read. It lists every name of `like`."""
    path = Path(path)
    classes = {name: number for number, name in enumerate(like.classes if like else (), 1)}
    predicates = {name: number for number, name in enumerate(like.predicates if like else (), 1)}
    records: list[dict[str, Any]] = []
    boxes: list[dict[str, Any]] = []
    relations: list[dict[str, Any]] = []
    for image_id, image in enumerate(images, 1):
        name = Path(os.path.relpath(image.path, path.parent)).as_posix()
        record = {"id": image_id, "file_name": name, "width": image.width, "height": image.height}
        timing = {"stamp_ns": image.stamp_ns, "video_id": image.video, "timestamp": image.seconds}
        records.append(record | {key: value for key, value in timing.items() if value is not None})
        first_id = len(boxes) + 1
        for box, label, crowd in zip(image.boxes, image.labels, image.crowd, strict=True):
            x0, y0, x1, y1 = map(float, box)
            boxes.append(
                {
                    "id": len(boxes) + 1,
                    "image_id": image_id,
                    "category_id": classes.setdefault(label, len(classes) + 1),
                    "bbox": [round(value, 2) for value in (x0, y0, x1 - x0, y1 - y0)],
                    "area": round((x1 - x0) * (y1 - y0), 2),
                    "iscrowd": int(crowd),
                }
            )
        for index, mask in image.masks.items():
            boxes[first_id - 1 + index]["segmentation"] = mask.stored
        for index, track_id in image.track_ids.items():
            boxes[first_id - 1 + index]["track_id"] = track_id
        for subject, predicate, target in image.relations:
            relations.append(
                {
                    "id": len(relations) + 1,
                    "image_id": image_id,
                    "subject_id": first_id + subject,
                    "predicate_id": predicates.setdefault(predicate, len(predicates) + 1),
                    "object_id": first_id + target,
                }
            )
    document = {
        "sgg_version": FORMAT_VERSION,
        "images": records,
        "categories": [{"id": number, "name": name} for name, number in classes.items()],
        "annotations": boxes,
        "rel_categories": [{"id": number, "name": name} for name, number in predicates.items()],
        "rel_annotations": relations,
    }
    save(path, json.dumps(document, indent=1, ensure_ascii=False))


_Identified = TypeVar("_Identified", NameRecord, ImageRecord, BoxRecord)
_Value = TypeVar("_Value")


def _by_id(records: Iterable[_Identified], section: str) -> dict[int | str, _Identified]:
    found: dict[int | str, _Identified] = {}
    for index, record in enumerate(records):
        if found.setdefault(record.id, record) is not record:
            raise InputError(f"{section}[{index}]: id {record.id!r} is used twice")
    return found


def _follow(table: Mapping[Any, _Value], key: object, place: str, section: str) -> _Value:
    if key not in table:
        raise InputError(f"{place} is {key!r}, which is no id in `{section}`")
    return table[key]


def _link(file: CocoFile, path: Path) -> Annotations:
    """Replace the ids by names and indices."""
    classes = _by_id(file.categories, "categories")
    predicates = _by_id(file.rel_categories or (), "rel_categories")
    boxes: dict[int | str, list[BoxRecord]] = {key: [] for key in _by_id(file.images, "images")}
    relations: dict[int | str, list[Relation]] = {key: [] for key in boxes}
    labelled = {box.image_id for box in file.annotations}
    if file.rel_annotations:  # Only relations refer to boxes, and some tools repeat their ids.
        _by_id(file.annotations, "annotations")

    for index, record in enumerate(file.images):
        if not (record.width and record.height) and record.id in labelled:
            raise InputError(f"images[{index}].width and height are needed, as it has annotations")

    places = {}
    for index, box in enumerate(file.annotations):
        _follow(classes, box.category_id, f"annotations[{index}].category_id", "categories")
        siblings = _follow(boxes, box.image_id, f"annotations[{index}].image_id", "images")
        if box.bbox is None and not is_drawn(box.segmentation):
            raise InputError(f"annotations[{index}] has neither a bbox nor a segmentation")
        if box.bbox and min(box.bbox[2:]) < 0:
            raise InputError(
                f"annotations[{index}].bbox is x, y, width, height, and has a negative size: "
                f"{list(box.bbox)}"
            )
        places[box.id] = box.image_id, len(siblings)
        siblings.append(box)

    for index, relation in enumerate(file.rel_annotations or ()):
        place = f"rel_annotations[{index}]"
        image, subject = _follow(places, relation.subject_id, f"{place}.subject_id", "annotations")
        other, target = _follow(places, relation.object_id, f"{place}.object_id", "annotations")
        name = _follow(predicates, relation.predicate_id, f"{place}.predicate_id", "rel_categories")
        if other != image or relation.image_id not in (None, image):
            raise InputError(f"{place}: its subject, object and image_id are not all of one image")
        relations[image].append((subject, name.name, target))

    if any(box.track is not None for box in file.annotations):
        file.images.sort(key=lambda record: record.place_in_video)
    records = [record for record in file.images if record.width and record.height]
    pictures = locate_pictures(path, [record.file_name for record in records])
    images = tuple(
        _annotate(record, picture, boxes[record.id], classes, relations[record.id], path)
        for record, picture in zip(records, pictures, strict=True)
    )
    if file.annotations and all(_are_shares(image.boxes) for image in images):
        raise InputError("every bbox lies between 0 and 1, and they must be in pixels")

    # Roboflow adds a class above the others, named after the project, that no box has.
    parents = [record.supercategory for record in classes.values()]
    used = {box.category_id for box in file.annotations}
    leaves = (
        record.name
        for record in classes.values()
        if record.id in used or record.supercategory != "none" or record.name not in parents
    )
    return Annotations(
        tuple(dict.fromkeys(leaves)),
        tuple(dict.fromkeys(record.name for record in predicates.values())),
        images,
    )


def _are_shares(corners: NDArray[np.float32]) -> bool:
    return bool((corners[:, :2] <= 1).all() and (corners[:, 2:] - corners[:, :2] <= 1).all())


def _annotate(
    record: ImageRecord,
    picture: Path,
    boxes: Sequence[BoxRecord],
    classes: Mapping[int | str, NameRecord],
    relations: list[Relation],
    file: Path,
) -> AnnotatedImage:
    assert record.width and record.height
    size = record.width, record.height
    masks = {
        n: Segmentation(
            box.segmentation, *size, f"{file}: the segmentation of annotation {box.id!r}"
        )
        for n, box in enumerate(boxes)
        if is_drawn(box.segmentation)
    }
    corners = [box.corners(masks.get(n), *size) for n, box in enumerate(boxes)]
    return AnnotatedImage(
        picture,
        *size,
        boxes=np.array(corners, np.float32).reshape(-1, 4),
        labels=[classes[box.category_id].name for box in boxes],
        crowd=np.array([box.is_crowd for box in boxes], bool),
        relations=relations,
        stamp_ns=record.stamp_ns,
        masks=masks,
        track_ids={n: box.track for n, box in enumerate(boxes) if box.track is not None},
        video=record.video_id,
        seconds=record.seconds,
    )
