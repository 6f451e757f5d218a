"""YOLO labels: a text file for each picture, and one list of the classes' names."""

from collections.abc import Sequence
from math import isfinite
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from sgg_perception.config.yaml_text import load_yaml
from sgg_perception.errors import InputError
from sgg_perception.io.annotated_files import is_picture, picture_size
from sgg_perception.io.labelled_folders import Labelled, Record, split_of, text_lines

_NAME_LISTS = "*.yaml", "*.yml", "*.names", "classes.txt", "_darknet.labels"
_REACH = 1.5
"""Shares of the picture may lie a little outside it. Anything larger is in pixels."""


class ClassList(NamedTuple):
    path: Path
    names: dict[int, str]
    has_keypoints: bool = False


def find_class_list(folder: Path, files: Sequence[Path]) -> ClassList | None:
    """The nearest within `folder`, or else above it, as for one split of an export."""
    inside = sorted(files, key=lambda path: len(path.parts))
    above = [path for parent in folder.absolute().parents[:2] for path in sorted(parent.glob("*"))]
    for paths in (inside, above):
        lists = (path for pattern in _NAME_LISTS for path in paths if path.match(pattern))
        if found := next(filter(None, map(read_class_list, lists)), None):
            return found
    return None


def read_class_list(path: Path) -> ClassList | None:
    """None for YAML about something else."""
    if path.suffix not in (".yaml", ".yml"):
        names = "\n".join(text_lines(path)).strip().splitlines()
        return ClassList(path, {number: name for number, name in enumerate(names) if name})
    text = path.read_bytes()
    try:
        document = load_yaml(text, only_words=True)
    except yaml.YAMLError as error:
        if b"names" not in text:
            return None
        raise InputError(f"{path}: {error}") from error
    if not isinstance(document, dict) or "names" not in document:
        return None
    listed = document["names"]
    if isinstance(listed, list):
        listed = {str(number): name for number, name in enumerate(listed)}
    is_sound = isinstance(listed, dict) and all(
        key.isdecimal() and isinstance(name, str) and name for key, name in listed.items()
    )
    if not is_sound:
        raise InputError(f"{path}: `names` must list the classes, or map their numbers to them")
    return ClassList(path, {int(k): name for k, name in listed.items()}, "kpt_shape" in document)


def read_yolo(folder: Path, files: Sequence[Path], classes: ClassList) -> list[Labelled]:
    """A picture without a file of labels shows nothing. Empty if no picture has one."""
    pictures = {path: _label_file(path) for path in files if is_picture(path)}
    claimed = {labels.absolute() for labels in pictures.values() if labels}
    for path in files:
        is_labels = any(p == "labels" or p.startswith("obj_") for p in path.parts[-3:-1])
        is_lost = is_labels and path.suffix == ".txt" and path.absolute() not in claimed
        if is_lost and not any(map(path.match, _NAME_LISTS)):
            raise InputError(f"{path} has no picture: export the labels with their images")
    # Pictures in a folder without any labels are something else, such as previews or masks.
    labelled = {path.parent for path, labels in pictures.items() if labels}
    found = []
    for path, labels in pictures.items():
        if path.parent in labelled:
            size = picture_size(path)
            lines = enumerate(text_lines(labels) if labels else (), 1)
            objects = [
                _object(line, f"{labels}, line {n}", size, classes) for n, line in lines if line
            ]
            found.append(Labelled(path, *size, objects, split_of(path.parent, folder)))
    return found


def _label_file(picture: Path) -> Path | None:
    beside = picture.absolute().with_suffix(".txt")
    parts, places = beside.parts, [beside]
    if "images" in parts:
        last = len(parts) - 1 - parts[::-1].index("images")
        places.insert(0, Path(*parts[:last], "labels", *parts[last + 1 :]))
    return next((path for path in places if path.is_file()), None)


def _object(line: str, place: str, size: tuple[int, int], classes: ClassList) -> tuple[str, Record]:
    try:
        number, *values = map(float, line.split())
    except ValueError as error:
        raise InputError(f"{place}: {line[:60]!r} is not numbers with spaces between") from error
    if number not in classes.names:
        raise InputError(f"{place}: {classes.path} has no class {number:g}")
    # An odd value at the end is CVAT's track id, or a detector's confidence.
    values = values[: 4 if classes.has_keypoints else len(values) // 2 * 2]
    if len(values) < 4 or not all(map(isfinite, values)):
        raise InputError(f"{place}: expected a class, and a box of four numbers or a polygon")
    if max(map(abs, values)) > _REACH:
        raise InputError(f"{place}: places must be shares of the picture, 0 to 1, and not pixels")
    name, points = classes.names[int(number)], np.reshape(values, (-1, 2)) * size
    if len(points) > 2:
        return name, {"segmentation": [points.ravel().tolist()]}
    centre, sides = points
    if sides.min() < 0:
        raise InputError(f"{place}: the box has a negative size")
    return name, {"bbox": [*(centre - sides / 2).tolist(), *sides.tolist()]}
