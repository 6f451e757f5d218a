"""A pipeline's world: it is made when it is first needed, and never costs a camera its graph."""

from __future__ import annotations

import logging
import weakref
from collections.abc import Sequence, Set
from pathlib import Path

from sgg_perception.config.stages import SceneSettings
from sgg_perception.errors import InputError, SggError
from sgg_perception.geometry.projection import Array
from sgg_perception.saving import error_text
from sgg_perception.world.contents import Contents
from sgg_perception.world.model import World
from sgg_perception.world.observation import Observation
from sgg_perception.world.world_file import WorldFile

_log = logging.getLogger(__name__)


class WorldKeeper:
    def __init__(self, settings: SceneSettings, appearance: str) -> None:
        self._settings, self._appearance = settings, appearance
        self._frame = settings.target_frame.lstrip("/")
        self._world: World | None = None
        self._file: WorldFile | None = None
        self._fault = ""
        self._reported: set[type] = set()

    @property
    def problem(self) -> str:
        """What is wrong with the world or its file now, if anything."""
        return self._fault or (self._file.problem if self._file else "")

    def open(self) -> World:
        """Raises `InputError` if the settings allow no world, or its file cannot be used."""
        settings = self._settings
        if settings.why_no_world:
            raise InputError(f"there is no world: {settings.why_no_world}")
        if self._world is None and settings.world_file:
            path = Path(settings.world_file).expanduser()
            self._file = WorldFile(path, self._frame, self._appearance)
            weakref.finalize(self, self._file.close)  # This also runs when the program ends.
            self._world = self._file.world
        self._world = self._world or World(Contents(self._frame))
        return self._world

    def close(self) -> None:
        """Finish the file, and let another process have it. Later changes are not saved."""
        if self._file:
            self._file.close()

    def update(self, view: Observation) -> None:
        camera = view.camera
        if self._settings.why_no_world or not camera.has_readings:
            return
        try:
            if camera.frame_id.lstrip("/") != self._frame:
                raise InputError(
                    f"its pose is in {camera.frame_id!r}, but target_frame is {self._frame!r}"
                )
            self.open().update(view)
        except Exception as error:
            self._fault = f"the world has missed a frame: {error_text(error)}"
            if type(error) not in self._reported:
                self._reported.add(type(error))
                _log.error("%s", self._fault, exc_info=not isinstance(error, SggError | OSError))
        else:
            self._fault = ""

    def steady(
        self, source: tuple[str, int], ids: Sequence[int], solids: Array, moving: Set[int]
    ) -> dict[int, int | None]:
        """As `World.steady`, but a world that is missing frames leaves the graph as it is."""
        if self._world is None or self._fault:
            return {}
        return self._world.steady(source, ids, solids, moving)
