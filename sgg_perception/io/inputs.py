"""What a path on the command line holds: frames to look at, or graphs that were made earlier."""

import errno
import os
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from sgg_perception.config.stages import SensorSettings
from sgg_perception.errors import InputError
from sgg_perception.frame import Frame
from sgg_perception.graph import SceneGraph
from sgg_perception.io.annotated_files import NEEDS_CONVERTING, is_picture
from sgg_perception.io.annotations import AnnotatedImage, read_annotations
from sgg_perception.io.bags import Bag, is_bag
from sgg_perception.io.bags.definitions import GRAPH
from sgg_perception.io.bags.discovery import METADATA, is_split, natural_order
from sgg_perception.io.bags.frames import bag_frames
from sgg_perception.io.bags.storage import topic_name
from sgg_perception.io.frame_selection import EVERYTHING, Expect, Selection
from sgg_perception.io.graph_json import read_graph_lines
from sgg_perception.io.messages import graph_from_message
from sgg_perception.io.recorded_classes import read_classes
from sgg_perception.io.video import video_frames
from sgg_perception.prefetch import in_parallel
from sgg_perception.sensors.encodings import decode_picture

PICTURE_SUFFIX = ".graph.jpg"
"""Ends the name of an annotated picture. A folder's own are not taken for its photographs."""

_VIDEOS = (
    ".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".mpg", ".mpeg", ".mts",
    ".m2ts", ".h264", ".h265", ".hevc", ".ivf", ".flv", ".ogv",
)  # fmt: skip
_LARGEST_PIXEL, _LARGEST_METADATA = 8, 50_000_000  # bytes


class Input(NamedTuple):
    path: Path
    kind: Literal["photo", "video", "bag"]
    stamp_ns: int = 0


def list_inputs(path: Path) -> list[Input]:
    """The photographs, videos and bags that a path stands for, without decoding any."""
    if not path.exists():
        raise InputError(f"{path}: {os.strerror(errno.ENOENT)}")
    if path.name == METADATA and is_bag(path.parent):
        return [Input(path.parent, "bag")]
    try:
        if path.suffix.lower() == ".json" and path.is_file():
            images = read_annotations(path).images
            found = [Input(image.path, "photo", image.stamp_ns or 0) for image in images]
        else:
            found = list(_search(path)) or ([] if path.is_dir() else [Input(path, "photo")])
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error
    if not found:
        raise InputError(f"{path}: there is no image, video or bag in it")
    return found


def read_frames(
    path: Path | str, settings: SensorSettings, selection: Selection = EVERYTHING
) -> Iterator[Frame | InputError]:
    """The frames of an image, folder, video, bag or annotation file.

    What cannot be read is yielded in its place as an error that names the file, never raised.
    """
    try:
        inputs = list_inputs(Path(path))
    except InputError as error:
        yield error
    else:
        yield from read_inputs(inputs, settings, selection)


def read_inputs(
    inputs: Iterable[Input], settings: SensorSettings, selection: Selection, expect: Expect = int
) -> Generator[Frame | InputError, None, None]:
    """As `read_frames`, for inputs that are listed already."""
    for kind, group in groupby(inputs, lambda item: item.kind):
        if kind == "photo":
            photos = list(group)[:: selection.stride]
            expect(len(photos))
            decoded = in_parallel(lambda photo: _read_photo(photo, settings.max_megapixels), photos)
            yield from (frame.result() for _, frame in decoded)
            continue
        read = bag_frames if kind == "bag" else video_frames
        for recording in group:
            try:
                yield from read(recording.path, settings, selection, expect)
            except InputError as error:
                yield error


def read_photo(path: Path, max_megapixels: float) -> Frame:
    """Raises `InputError`, naming the file."""
    frame = _read_photo(Input(path, "photo"), max_megapixels)
    if isinstance(frame, InputError):
        raise frame
    return frame


def read_annotated(image: AnnotatedImage, max_megapixels: float) -> Frame:
    """Raises `InputError` if the file cannot be read, or has not the size that was annotated."""
    frame = read_photo(image.path, max_megapixels)
    image.check_size(frame.width, frame.height)
    return frame


def read_graphs(path: Path | str, topic: str = "") -> Iterator[SceneGraph]:
    """The graphs of a JSON lines file, or of a bag's `SceneGraph` topic. Raises `InputError`."""
    path = Path(path)
    if path.is_dir() or is_bag(path):
        yield from _recorded_graphs(path, topic)
        return
    yield from read_graph_lines(path)


def _recorded_graphs(path: Path, topic: str) -> Iterator[SceneGraph]:
    with Bag(path) as bag:
        held = bag.topics_of(GRAPH)
        topics = [name for name in held if not topic or name == topic_name(topic)]
        if len(topics) != 1:
            raise InputError(
                f"{path}: one SceneGraph topic is needed, and it has {', '.join(held) or 'none'}"
            )
        classes = read_classes(bag, topics[0])
        for record in bag.records(topics):
            yield replace(graph_from_message(record.decode()), source=str(path), classes=classes)
        if error := bag.incomplete():
            raise error


def _search(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Input]:
    name = path.name.lower()
    if path.is_dir():
        yield from _search_folder(path, above)
    elif is_bag(path):
        yield Input(path, "bag")
    elif name.endswith(_VIDEOS):
        yield Input(path, "video")
    elif is_picture(path) and not name.endswith(PICTURE_SUFFIX):
        yield Input(path, "photo")


def _search_folder(folder: Path, above: tuple[Path, ...]) -> Iterator[Input]:
    if folder.resolve() in above:  # A link has led back up.
        return
    entries = sorted((e for e in folder.iterdir() if e.name[0] != "."), key=natural_order)
    splits = set(filter(is_split, entries))
    described = folder / METADATA in entries
    if is_bag(folder) and (described or len(splits) > 1):
        yield Input(folder, "bag")
        # Bare splits may lie among photographs and other bags.
        entries = [] if described else [entry for entry in entries if entry not in splits]
    for entry in entries:
        yield from _search(entry, (*above, folder.resolve()))


def _read_photo(photo: Input, max_megapixels: float) -> Frame | InputError:
    path = photo.path
    if path.suffix.lower() in NEEDS_CONVERTING:
        return InputError(f"{path}: {path.suffix[1:].upper()} is not supported: convert it to JPEG")
    try:
        if path.stat().st_size > max_megapixels * 1e6 * _LARGEST_PIXEL + _LARGEST_METADATA:
            raise InputError("not a known kind of video or bag, and too large for a picture")
        rgb = decode_picture(path.read_bytes(), max_megapixels)
    except OSError as error:
        return InputError(f"{path}: {error.strerror}")
    except InputError as error:
        return InputError(f"{path}: {error}")
    return Frame(rgb, photo.stamp_ns, source=str(path))
