"""Labelled pictures in the usual forms: a COCO file, or a COCO, YOLO or Pascal VOC folder."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from sgg_perception.errors import InputError
from sgg_perception.io.annotations import Annotations, annotations_of, read_annotations
from sgg_perception.io.labelled_folders import Split, as_coco, files_in, split_of
from sgg_perception.io.voc_folders import read_voc
from sgg_perception.io.yolo_folders import find_class_list, read_class_list, read_yolo

_COCO = re.compile(rb'"categories"\s*:')
_log = logging.getLogger(__name__)


def read_splits(path: Path) -> dict[Split, Annotations]:
    """What names no split is for training. Raises `InputError`, naming the file at fault."""
    if path.is_file() and path.suffix.lower() == ".zip":
        raise InputError(f"{path} is an archive: unpack it, and give the folder")
    if not path.is_dir() and path.suffix not in (".yaml", ".yml"):
        return {"train": read_annotations(path)}
    folder = path if path.is_dir() else path.parent
    files = list(files_in(folder))
    if folder == path and (splits := _coco_splits(folder, files)):
        return splits
    pictures, names = read_voc(folder, files) if folder == path else [], []
    if not pictures:
        classes = find_class_list(folder, files) if folder == path else read_class_list(path)
        if classes:
            pictures, names = read_yolo(folder, files, classes), list(classes.names.values())
    if not pictures:
        raise InputError(
            f"{path} holds no labels: neither COCO's JSON, nor Pascal VOC's XML, nor YOLO's text "
            "files with their pictures and a data.yaml, obj.names or classes.txt"
        )
    return {
        split: annotations_of(as_coco([p for p in pictures if p.split == split], names), path)
        for split in dict.fromkeys(picture.split for picture in pictures)
    }


def read_split(path: Path, preferred: Sequence[Split]) -> Annotations:
    """The first of the `preferred` splits that there is."""
    splits = read_splits(path)
    split = next(name for name in (*preferred, *splits) if name in splits)
    if len(splits) > 1:
        _log.warning("%s has the splits %s. Using %s.", path, ", ".join(splits), split)
    return splits[split]


def read_truth(path: Path) -> Annotations:
    """The split to score on."""
    return read_split(path, ["test", "val"])


def _coco_splits(folder: Path, files: Sequence[Path]) -> dict[Split, Annotations]:
    found: dict[Split, list[Annotations]] = {}
    for path in files:
        # The same pictures have other COCO files for captions and keypoints.
        if path.suffix.lower() == ".json" and not path.match("person_keypoints_*"):
            text = path.read_bytes()
            if _COCO.search(text) and b'"annotations"' in text:
                found.setdefault(split_of(path, folder), []).append(read_annotations(path))
    return {split: _joined(parts, folder) for split, parts in found.items()}


def _joined(parts: Sequence[Annotations], folder: Path) -> Annotations:
    owners: dict[Path, int] = {}
    for number, part in enumerate(parts):
        for image in part.images:
            if owners.setdefault(image.path, number) != number:
                raise InputError(f"two COCO files in {folder} label {image.path}: give one of them")
    return Annotations(
        tuple(dict.fromkeys(name for part in parts for name in part.classes)),
        tuple(dict.fromkeys(name for part in parts for name in part.predicates)),
        tuple(image for part in parts for image in part.images),
    )
