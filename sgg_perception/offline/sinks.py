"""Where results go. The slow part of writing, `render`, runs on many frames at once.

A run that fails leaves the earlier output as it was. Where there was none, what was written stays.
"""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Protocol, runtime_checkable

from sgg_perception.frame import Frame
from sgg_perception.graph import SceneGraph
from sgg_perception.io.bags import BagWriter, typestore
from sgg_perception.io.graph_json import graph_to_json
from sgg_perception.io.inputs import PICTURE_SUFFIX
from sgg_perception.io.messages import image_to_message
from sgg_perception.offline.job import STANDARD_OUTPUT, picture_stem
from sgg_perception.saving import growing, is_stream, naming, save
from sgg_perception.viz.overlay import draw_graph
from sgg_perception.world.model import World


@dataclass
class Result:
    number: int
    frame: Frame
    graph: SceneGraph
    latency_ms: float
    world: World | None = None
    """None where the settings allow none. Later frames go on to change it."""
    _overlay: Any = None

    def overlay(self) -> Any:
        """The annotated picture as a `CompressedImage`, drawn once however many sinks ask."""
        if self._overlay is None:
            graph, types = self.graph, typestore().types
            picture = draw_graph(self.frame.rgb, graph)
            self._overlay = image_to_message(
                picture, graph.stamp_ns, graph.frame_id, types, jpeg=True
            )
        return self._overlay


class Sink(Protocol):
    def render(self, result: Result) -> Any:
        """Called from any thread, in any order."""

    def write(self, result: Result, rendered: Any) -> None:
        """Called in the order of the frames, with what `render` returned."""


@runtime_checkable
class Watcher(Protocol):
    """A sink that follows the world."""

    def watch(self, result: Result) -> None:
        """Called in the order of the frames, before `render` and before the world moves on."""


class JsonLines:
    def __init__(self, file: BinaryIO, path: Path) -> None:
        self._file, self._path = file, path
        self.whole_bytes = 0

    def render(self, result: Result) -> bytes:
        return json_line(result.graph)

    def write(self, result: Result, rendered: bytes) -> None:
        self.add(rendered)

    def add(self, line: bytes) -> None:
        with naming(self._path):
            self._file.write(line)
            self._file.flush()  # Even a killed run leaves whole lines.
        self.whole_bytes += len(line)


def json_line(graph: SceneGraph) -> bytes:
    return f"{graph_to_json(graph)}\n".encode()


@contextmanager
def json_lines(path: Path) -> Iterator[JsonLines]:
    if path == STANDARD_OUTPUT:
        yield JsonLines(sys.stdout.buffer, Path("standard output"))
        return
    with growing(path) as place, place.open("wb") as file:
        lines = JsonLines(file, path)
        try:
            yield lines
        except OSError:
            with suppress(OSError):
                file.close()
            if not is_stream(path):
                os.truncate(place, lines.whole_bytes)
            raise


class PictureNames:
    """A name for each frame, after its file, that no other frame has."""

    def __init__(self) -> None:
        self._frames: Counter[str] = Counter()
        self._repeats: Counter[str] = Counter()
        self._photos: set[str] = set()

    def __call__(self, frame: Frame) -> str:
        name = stem = picture_stem(Path(frame.source))
        if frame.stream is not None:
            self._frames[stem] += 1
            return f"{stem}_{self._frames[stem] - 1:06}"
        while name.casefold() in self._photos:
            self._repeats[stem] += 1
            name = f"{stem}_{self._repeats[stem] + 1}"
        self._photos.add(name.casefold())
        return name


class Pictures:
    def __init__(self, folder: Path, only_photos: bool) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._only_photos = folder, only_photos
        self._name = PictureNames()

    def render(self, result: Result) -> Any:
        return None if self._only_photos and result.frame.stream else result.overlay()

    def write(self, result: Result, rendered: Any) -> None:
        if rendered is not None:
            save(self._folder / f"{self._name(result.frame)}{PICTURE_SUFFIX}", bytes(rendered.data))


@contextmanager
def new_bag(folder: Path) -> Iterator[BagWriter]:
    """A bag in a place that has passed `check_bag`."""
    with growing(folder) as place:
        with naming(folder):
            writer = BagWriter(place.resolve())
        try:
            yield writer
        except BaseException:
            with suppress(OSError):  # The first error is the one that tells the cause.
                writer.close()
            raise
        with naming(folder):
            writer.close()
