"""COCO annotation files, with relations in `rel_categories` and `rel_annotations`."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from sgg_perception.errors import InputError, validation_text
from sgg_perception.io.segmentation import Segmentation

FORMAT_VERSION = 1
_NAMES_TRIED = 20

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
        if not isinstance(document, dict):
            raise InputError("expected a COCO object with `images`, `categories` and `annotations`")
        if isinstance(version := document.get("sgg_version"), int) and version > FORMAT_VERSION:
            raise InputError(f"its format is version {version}; this one reads {FORMAT_VERSION}")
        return _link(_File.model_validate(document), path)
    except ValidationError as error:
        raise InputError(f"{path}: {validation_text(error)}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from error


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
    path.write_text(json.dumps(document, indent=1, ensure_ascii=False), encoding="utf-8")


# Labelling tools write the same id as 7, 7.0 or "7", and some use words.
_Id = Annotated[int | str, Field(union_mode="left_to_right")]


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, str_strip_whitespace=True, defer_build=True)


class _Name(_Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    id: _Id
    name: str = Field(min_length=1)


class _Image(_Record):
    id: _Id
    file_name: str = ""
    width: int = Field(gt=0)
    height: int = Field(gt=0)
    stamp_ns: int | None = None
    video_id: _Id | None = None
    frame_id: Any = (
        None  # Only numbers are used: other files have names and dates under these keys.
    )
    timestamp: Any = None

    @property
    def seconds(self) -> float | None:
        return float(self.timestamp) if isinstance(self.timestamp, int | float) else None

    @property
    def place_in_video(self) -> tuple[str, float, float, int]:
        number = self.frame_id if isinstance(self.frame_id, int) else 0
        return str(self.video_id), self.stamp_ns or 0, self.seconds or 0, number

    @field_validator("stamp_ns", mode="before")
    @classmethod
    def _keep_every_digit(cls, value: Any) -> Any:
        if isinstance(value, float) and abs(value) > 2**53:
            raise ValueError("a stamp this large loses digits as a float; write it as an integer")
        return value


class _Attributes(_Record):
    """Where CVAT puts what COCO has no field for."""

    track_id: _Id | None = None


class _Box(_Record):
    id: _Id
    image_id: _Id
    category_id: _Id
    bbox: tuple[float, float, float, float]
    iscrowd: bool | None = False
    segmentation: Any = None
    track_id: _Id | None = None
    attributes: _Attributes | list[Any] | None = None

    @property
    def track(self) -> int | str | None:
        if self.track_id is None and isinstance(self.attributes, _Attributes):
            return self.attributes.track_id
        return self.track_id

    @property
    def has_mask(self) -> bool:
        return bool(self.segmentation) and self.segmentation != [[]]


class _Relation(_Record):
    image_id: _Id | None = None
    subject_id: _Id
    predicate_id: _Id
    object_id: _Id


class _File(_Record):
    images: list[_Image]
    categories: list[_Name]
    annotations: list[_Box]
    rel_categories: list[_Name] | None = None
    rel_annotations: list[_Relation] | None = None


_Identified = TypeVar("_Identified", _Name, _Image, _Box)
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


def _image_folder(path: Path, names: Sequence[str]) -> Path:
    """The file's own folder, or else where COCO, CVAT or FiftyOne put the images."""
    own, split = path.parent, path.stem.rpartition("_")[2]  # instances_val2017.json
    usual = [own, own / "images", own / "data"]
    if own.absolute().name == "annotations":
        above = own.absolute().parent
        usual += [above / split, above / "images" / split, above / "images"]
    return next((place for place in usual if any((place / n).is_file() for n in names)), own)


def _link(file: _File, path: Path) -> Annotations:
    """Replace the ids by names and indices."""
    classes = _by_id(file.categories, "categories")
    predicates = _by_id(file.rel_categories or (), "rel_categories")
    boxes: dict[int | str, list[_Box]] = {key: [] for key in _by_id(file.images, "images")}
    relations: dict[int | str, list[Relation]] = {key: [] for key in boxes}
    if file.rel_annotations:  # Only relations refer to boxes, and some tools repeat their ids.
        _by_id(file.annotations, "annotations")

    places = {}
    for index, box in enumerate(file.annotations):
        _follow(classes, box.category_id, f"annotations[{index}].category_id", "categories")
        siblings = _follow(boxes, box.image_id, f"annotations[{index}].image_id", "images")
        if min(box.bbox[2:]) < 0:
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

    if file.annotations and all(max(box.bbox) <= 1 for box in file.annotations):
        raise InputError("every bbox lies between 0 and 1, and they must be in pixels")

    if any(box.track is not None for box in file.annotations):
        file.images.sort(key=lambda record: record.place_in_video)
    names = [record.file_name.replace("\\", "/") for record in file.images]
    folder, images = _image_folder(path, names[:_NAMES_TRIED]), []
    for record, file_name in zip(file.images, names, strict=True):
        own = boxes[record.id]
        corners = np.array([box.bbox for box in own], np.float32).reshape(-1, 4)
        corners[:, 2:] += corners[:, :2]
        images.append(
            AnnotatedImage(
                path=folder / file_name,
                width=record.width,
                height=record.height,
                boxes=corners,
                labels=[classes[box.category_id].name for box in own],
                crowd=np.array([bool(box.iscrowd) for box in own], bool),
                relations=relations[record.id],
                stamp_ns=record.stamp_ns,
                masks={
                    n: Segmentation(
                        box.segmentation,
                        record.width,
                        record.height,
                        f"{path}: the segmentation of annotation {box.id!r}",
                    )
                    for n, box in enumerate(own)
                    if box.has_mask
                },
                track_ids={n: box.track for n, box in enumerate(own) if box.track is not None},
                video=record.video_id,
                seconds=record.seconds,
            )
        )
    return Annotations(
        tuple(dict.fromkeys(record.name for record in classes.values())),
        tuple(dict.fromkeys(record.name for record in predicates.values())),
        tuple(images),
    )
