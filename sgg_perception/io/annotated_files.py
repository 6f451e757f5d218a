"""Finds the pictures that an annotation file names, wherever its labelling tool has put them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from PIL import ExifTags, Image

from sgg_perception.errors import InputError
from sgg_perception.spelling import composed, path_endings

# HEIC and its kin cannot be decoded, but are listed so that none is passed over in silence.
NEEDS_CONVERTING = (".heic", ".heif", ".avif", ".jxl", ".dng")
_PICTURES = (
    ".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm", ".gif",
)  # fmt: skip
_ON_ITS_SIDE = range(5, 9)  # EXIF orientations
_NAMES_TRIED = 20
_DOWNLOADED = re.compile(r"^[0-9a-f]{8}__")  # Label Studio puts a hash before what it has fetched.


def is_picture(path: Path) -> bool:
    return path.name.lower().endswith(_PICTURES + NEEDS_CONVERTING)


def picture_size(path: Path) -> tuple[int, int]:
    """The width and height that a viewer shows. The pixels are not decoded."""
    try:
        with Image.open(path) as picture:
            is_turned = picture.getexif().get(ExifTags.Base.Orientation) in _ON_ITS_SIDE
            return (picture.height, picture.width) if is_turned else picture.size
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} cannot be read as a picture: {error}") from error


def locate_pictures(annotations: Path, file_names: Sequence[str]) -> list[Path]:
    """A path for each name. One that cannot be found stays as it was written."""
    names = [name.replace("\\", "/") for name in file_names]
    places = [place for place in _usual_places(annotations) if place.is_dir()]
    tried = [name for name in names[:_NAMES_TRIED] if not name.startswith(("/", "../"))]
    folder = next((p for p in places if any(_is_file(p / n) for n in tried)), annotations.parent)
    paths = [folder / name for name in names]
    if missing := {name for name, path in zip(names, paths, strict=True) if not _is_file(path)}:
        moved = _find_moved(missing, places, taken=set(paths))
        paths = [moved.get(name, path) for name, path in zip(names, paths, strict=True)]
    return paths


def _usual_places(annotations: Path) -> Iterator[Path]:
    """Those of COCO, CVAT, FiftyOne, Label Studio and Roboflow."""
    own = annotations.parent
    yield from (own, own / "images", own / "data")
    if own.absolute().name == "annotations":
        above, words = own.absolute().parent, annotations.stem.split("_")
        for start in range(len(words)):  # person_keypoints_val2017, instances_my_subset
            split = "_".join(words[start:])
            yield from (above / split, above / "images" / split)
        yield above / "images"


def _find_moved(names: Iterable[str], places: Sequence[Path], taken: set[Path]) -> dict[str, Path]:
    """For names that lead to another machine: the file that has the longest end of their path.

    A file that two names could mean is given to neither.
    """
    files: dict[tuple[str, ...], set[Path]] = defaultdict(set)
    for place in places:
        # The annotations' own folder may be a whole home directory.
        for file in place.rglob("*") if place.name == "images" else place.iterdir():
            inner = file.relative_to(place)
            for name in {inner.name, _DOWNLOADED.sub("", inner.name)}:
                for ending in _endings(inner.with_name(name or inner.name).as_posix()):
                    files[ending].add(file)
    claims: dict[Path, list[str]] = defaultdict(list)
    for name in names:
        spellings = (name, unquote(name.rpartition("?d=")[2].partition("?")[0]))
        endings = (ending for spelling in spellings for ending in _endings(spelling))
        found = next((files[ending] for ending in endings if ending in files), set())
        if len(found) == 1 and not found & taken:
            claims[min(found)].append(name)
    return {claimants[0]: file for file, claimants in claims.items() if len(claimants) == 1}


def _endings(name: str) -> list[tuple[str, ...]]:
    """Windows ignores case, and macOS takes accents apart."""
    return path_endings(PurePosixPath(composed(name).casefold()))


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (pathlib raises for a name too long, such as a URL)
