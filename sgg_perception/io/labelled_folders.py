"""What a labelling tool's exported folder holds, and which split each of its files belongs to."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sgg_perception.errors import InputError
from sgg_perception.io.bags.discovery import natural_order

Split = Literal["train", "val", "test"]
Record = dict[str, Any]

_SPLITS: dict[Split, re.Pattern[str]] = {
    "train": re.compile(r"(?<![a-z])train(ing)?(?![a-z])"),
    "val": re.compile(r"(?<![a-z])val(id|idation)?(?![a-z])"),
    "test": re.compile(r"(?<![a-z])test(ing)?(?![a-z])"),
}
_MOST_FILES = 1_000_000


class Labelled(NamedTuple):
    """One picture of a YOLO or Pascal VOC folder."""

    picture: Path
    width: int
    height: int
    objects: list[tuple[str, Record]]
    """Each one's class, and those fields of a COCO annotation that say where it is."""
    split: Split


def files_in(folder: Path) -> Iterator[Path]:
    """Without hidden ones, and without the copies that macOS puts into an archive."""
    count, seen = 0, set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        if (count := count + len(names)) > _MOST_FILES:
            raise InputError(f"{folder} holds over {_MOST_FILES:,} files")
        yield from sorted((Path(parent, n) for n in names if n[0] != "."), key=natural_order)


def split_of(path: Path, root: Path) -> Split:
    """By the last part of the path that names one, as `valid` and `instances_val2017` do."""
    for part in reversed(path.relative_to(root).parts):
        for split, pattern in _SPLITS.items():
            if pattern.search(part.lower()):
                return split
    return "train"


def text_lines(path: Path) -> list[str]:
    try:
        return [line.strip() for line in path.read_text("utf-8-sig").splitlines()]
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text") from error


def as_coco(pictures: list[Labelled], classes: list[str]) -> Record:
    """The same as a COCO file would hold. Any class of `pictures` is added to `classes`."""
    used = (name for picture in pictures for name, _ in picture.objects)
    ids = {name: number for number, name in enumerate(dict.fromkeys([*classes, *used]))}
    return {
        "categories": [{"id": number, "name": name} for name, number in ids.items()],
        "images": [
            {"id": number, "file_name": str(path.absolute()), "width": width, "height": height}
            for number, (path, width, height, *_) in enumerate(pictures)
        ],
        "annotations": [
            {"id": f"{row + 1} of {one.picture.name}", "image_id": number, "category_id": ids[name]}
            | place
            for number, one in enumerate(pictures)
            for row, (name, place) in enumerate(one.objects)
        ],
    }
