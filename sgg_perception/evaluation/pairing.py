"""Finds the annotated image that a frame or graph belongs to."""

import filecmp
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import cv2

from sgg_perception.config import Config
from sgg_perception.errors import InputError
from sgg_perception.frame import Frame
from sgg_perception.graph import Node, SceneGraph
from sgg_perception.io.annotations import AnnotatedImage
from sgg_perception.io.inputs import list_inputs, read_frames, read_photo
from sgg_perception.spelling import path_endings

_RESAVED = 2.0
"""The mean change of a thumbnail's 8-bit values that saving a picture again stays under."""


class ImageIndex:
    """Looks an image up by its file, wherever that has moved to, or else by its stamp.

    Images without stamps that are named as CVAT names a video's frames take the stamps of those.
    """

    def __init__(self, images: Sequence[AnnotatedImage]) -> None:
        self._images = images
        self._by_number = _by_frame_number(images)
        self._video = ""
        self.fits_recordings = bool(self._by_number) or any(i.stamp_ns is not None for i in images)
        self._places: dict[object, list[int]] = defaultdict(list)
        for index, image in enumerate(images):
            for key in (*path_endings(image.path.resolve()), image.stamp_ns):
                self._places[key].append(index)

    def find(self, seen: Frame | SceneGraph) -> int | None:
        if self._by_number and seen.source != self._video and _is_video(Path(seen.source)):
            self._take_stamps(seen.source)
        by_file = next((self._places[key] for key in _endings(seen) if key in self._places), [])
        by_stamp = self._places.get(seen.stamp_ns, [])
        found = by_file if len(by_file) == 1 else [i for i in by_stamp if i in by_file] or by_stamp
        if len(found) != 1:
            return None
        image = self._images[found[0]]
        if found[0] not in by_stamp and _are_different_pictures(Path(seen.source), image.path):
            return None
        image.check_size(seen.width, seen.height)
        return found[0]

    def _take_stamps(self, video: str) -> None:
        """From the whole video, as a run may have skipped frames and the rate may vary."""
        if self._video:
            raise InputError(
                f"the annotations number one video's frames: {self._video} or {video}?"
            )
        self._video = video
        frames = read_frames(Path(video), Config())
        for number, frame in enumerate(islice(frames, max(self._by_number) + 1)):
            if isinstance(frame, InputError):
                raise frame
            if number in self._by_number:
                self._places[frame.stamp_ns].append(self._by_number[number])


def _by_frame_number(images: Sequence[AnnotatedImage]) -> dict[int, int]:
    """Empty unless every image has a number of its own, and no stamp."""
    named = (re.fullmatch(r"frame_(\d{6,})", i.path.stem) for i in images if i.stamp_ns is None)
    numbers = {int(name[1]): index for index, name in enumerate(named) if name}
    return numbers if len(numbers) == len(images) else {}


def _is_video(path: Path) -> bool:
    return path.is_file() and list_inputs(path)[0].kind == "video"


def _endings(seen: Frame | SceneGraph) -> list[tuple[str, ...]]:
    return path_endings(Path(seen.source.replace("\\", "/")).resolve()) if seen.source else []


def _shared_path(graph: SceneGraph, image: AnnotatedImage) -> int:
    return len(set(_endings(graph)) & set(path_endings(image.path.resolve())))


def _are_different_pictures(a: Path, b: Path) -> bool:
    """As train/1.jpg and test/1.jpg are. A file that is not at hand may have moved."""
    if not (a.is_file() and b.is_file()) or filecmp.cmp(a, b, shallow=a.samefile(b)):
        return False
    return bool(cv2.absdiff(_thumbnail(a), _thumbnail(b)).mean() > _RESAVED)


def _thumbnail(path: Path) -> Any:
    rgb = read_photo(path, math.inf).rgb
    return cv2.resize(rgb, (32, 32), interpolation=cv2.INTER_AREA)


class Pairing(NamedTuple):
    graphs: list[SceneGraph]
    images: list[AnnotatedImage]
    """The annotations of `graphs`, in the same order."""
    unmatched: list[AnnotatedImage]
    unannotated_graphs: int
    repeated_graphs: int
    """Further graphs of an image that has one already."""


class Pairer:
    """Pairs graphs as they come. Only those that have annotations are kept in memory."""

    def __init__(self, images: Sequence[AnnotatedImage]) -> None:
        self._images, self._index = images, ImageIndex(images)
        self._found: dict[int, SceneGraph] = {}
        self._unannotated = self._repeated = 0

    def add(self, graph: SceneGraph) -> AnnotatedImage | None:
        """The graph's image, if it has one and is the first to match it."""
        if (place := self._index.find(graph)) is None:
            self._unannotated += 1
            return None
        nodes = (
            node if node.appearance is node.soft_mask is None else _without_arrays(node)
            for node in graph.nodes
        )
        graph, image = replace(graph, nodes=tuple(nodes)), self._images[place]
        if (first := self._found.setdefault(place, graph)) is graph:
            return image
        self._repeated += 1  # Of train/1.jpg and test/1.jpg, the one in the right folder stays.
        self._found[place] = max(first, graph, key=lambda g: _shared_path(g, image))
        return None

    def finish(self) -> Pairing:
        """Raises `InputError` if no graph had annotations."""
        images, found = self._images, self._found
        if not found:
            raise InputError(
                f"none of the {len(images)} annotated images matches any of the "
                f"{self._unannotated} frames. They are matched by name and content, by `stamp_ns` "
                "and the header's stamp, or by a name such as frame_000000.png if the frames' "
                "video is at hand"
            )
        return Pairing(
            [found[place] for place in sorted(found)],
            [images[place] for place in sorted(found)],
            [image for place, image in enumerate(images) if place not in found],
            self._unannotated,
            self._repeated,
        )


def _without_arrays(node: Node) -> Node:
    return replace(node, appearance=None, soft_mask=None)


def pair_up(graphs: Iterable[SceneGraph], images: Sequence[AnnotatedImage]) -> Pairing:
    pairer = Pairer(images)
    for graph in graphs:
        pairer.add(graph)
    return pairer.finish()
