"""Pascal VOC labels: an XML file for each picture."""

import logging
from collections.abc import Sequence
from math import isfinite
from pathlib import Path, PureWindowsPath
from xml.etree.ElementTree import Element, ParseError, parse

from sgg_perception.errors import InputError
from sgg_perception.io.annotated_files import is_picture, picture_size
from sgg_perception.io.labelled_folders import Labelled, Record, split_of, text_lines

_log = logging.getLogger(__name__)


def read_voc(folder: Path, files: Sequence[Path]) -> list[Labelled]:
    """Empty if none of `files` is of this format."""
    pictures = {path.with_suffix(""): path for path in files if is_picture(path)}
    sets = (path for path in files if path.match("ImageSets/Main/*.txt") and "_" not in path.stem)
    # A set that joins two, as `trainval` does, counts as "train", and the others overrule it.
    splits = sorted((split_of(path, path.parent), path) for path in sets)
    listed = {name: split for split, path in splits for name in text_lines(path)}
    found = []
    for path in (path for path in files if path.suffix.lower() == ".xml"):
        try:
            root = parse(path).getroot()
        except (ParseError, LookupError, ValueError) as error:
            raise InputError(f"{path}: not valid XML: {error}") from error
        if root.tag != "annotation":
            continue
        picture, name = _picture(path, root, pictures)
        size = [round(_number(root, f"size/{side}", path, 0)) for side in ("width", "height")]
        width, height = size if min(size) > 0 else picture_size(picture)
        objects = [_object(element, path) for element in root.findall("object")]
        split = listed.get(name) or split_of(path.parent, folder)
        found.append(Labelled(picture, width, height, objects, split))
    if found and any(path.parent.name == "SegmentationObject" for path in files):
        _log.warning("%s: masks in SegmentationObject are not read. For them, export COCO.", folder)
    return found


def _picture(labels: Path, root: Element, pictures: dict[Path, Path]) -> tuple[Path, str]:
    """And its name in the lists of splits. The label file's own name outlasts its `filename`."""
    top = next((p for p in labels.parents if p.name.lower() == "annotations"), labels.parent)
    inner = labels.relative_to(top).with_suffix("")
    stated = PureWindowsPath((root.findtext("filename") or "").strip() or inner)
    places = top, top.parent / "JPEGImages", top.parent / "images", top.parent
    stems = (place / name for name in (inner, stated.stem) for place in places)
    found = next((pictures[stem] for stem in stems if stem in pictures), None)
    return found or labels.with_name(stated.name), inner.as_posix()


def _object(element: Element, path: Path) -> tuple[str, Record]:
    if not (name := (element.findtext("name") or "").strip()):
        raise InputError(f"{path}: an <object> has no <name>")
    x0, y0, x1, y1 = (
        _number(element, f"bndbox/{side}", path) for side in ("xmin", "ymin", "xmax", "ymax")
    )
    record: Record = {
        "bbox": [min(x0, x1), min(y0, y1), abs(x1 - x0), abs(y1 - y0)],
        # As a crowd is, a difficult object is neither missed nor wrongly found.
        "iscrowd": (element.findtext("difficult") or "").strip().lower() in ("1", "true"),
    }
    if corners := element.findall("polygon/*"):  # Roboflow's x1, y1, x2 and so on
        record["segmentation"] = [[_number(corner, ".", path) for corner in corners]]
    if (turn := element.find("attributes/attribute[name='rotation']")) is not None:  # CVAT's
        record["attributes"] = {"rotation": turn.findtext("value")}
    return name, record


def _number(parent: Element, tag: str, path: Path, absent: float | None = None) -> float:
    text = (parent.findtext(tag) or "").strip()
    if not text and absent is not None:
        return absent
    try:
        if isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise InputError(f"{path}: {parent.tag}/{tag} must be a number, and is {text[:40]!r}")
