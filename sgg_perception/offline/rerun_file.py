"""The recording that `sgg run --rerun` writes. Importing this needs the `rerun` extra."""

import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import rerun as rr

from sgg_perception.integration.pace import Pace
from sgg_perception.offline.sinks import Result
from sgg_perception.offline.timeline import Timeline
from sgg_perception.saving import growing, naming
from sgg_perception.viz.rerun_scene import Entities, frame_entities, layout, world_entities
from sgg_perception.world.model import World


class RerunFile:
    def __init__(self, recording: Any, check: Callable[[], None]) -> None:
        self._recording, self._check = recording, check
        self._timeline, self._pace = Timeline(), Pace()
        self._world: World | None = None
        self._moments: dict[int, tuple[int, Entities]] = {}

    def watch(self, result: Result) -> None:
        self._world, time_ns = result.world, self._timeline.place(result.frame)
        self._moments[result.number] = time_ns, self._news()

    def render(self, result: Result) -> Entities:
        return frame_entities(result.frame, result.graph)

    def write(self, result: Result, rendered: Entities) -> None:
        if not result.number:
            self._recording.send_blueprint(layout(result.frame))
        time_ns, news = self._moments.pop(result.number)
        self._log(rendered + news, time_ns)

    def finish(self) -> None:
        """End on the world as the run has left it."""
        self._log(self._news(hurry=True), self._timeline.last_ns)

    def _news(self, hurry: bool = False) -> Entities:
        world, now = self._world, self._timeline.last_ns / 1e9
        if world and self._pace.is_due(world, now, hurry=hurry):
            return world_entities(world.state())
        return []

    def _log(self, entities: Entities, time_ns: int) -> None:
        self._recording.set_time("time", timestamp=np.datetime64(time_ns, "ns"))
        for name, entity in entities:
            self._recording.log(name, entity, strict=True)
        self._check()


@contextmanager
def rerun_file(path: Path) -> Iterator[RerunFile]:
    recording = rr.RecordingStream("sgg_perception", recording_id=uuid4())
    with growing(path) as place, _pipe_into(place, path) as (pipe, check):
        recording.save(pipe)
        try:
            file = RerunFile(recording, check)
            yield file
            file.finish()
        finally:
            recording.disconnect()


@contextmanager
def _pipe_into(place: Path, name: Path) -> Iterator[tuple[str, Callable[[], None]]]:
    """A path to write to, and a function that raises if writing has failed.

    Rerun only logs a full disk, and a file that is cut short would replace the earlier one.
    """

    def copy() -> None:
        with os.fdopen(reading, "rb") as source, naming(name), target:
            shutil.copyfileobj(source, target)

    def check() -> None:
        if copied.done():
            copied.result()

    target = place.open("wb")
    reading, writing = os.pipe()
    with ThreadPoolExecutor(1) as thread:
        copied = thread.submit(copy)
        with os.fdopen(writing, "wb"):
            yield f"/dev/fd/{writing}", check
        copied.result()
