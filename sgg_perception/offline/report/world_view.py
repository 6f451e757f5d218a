"""The world at the end of a run, the way that the camera took, and which node shows what."""

from contextlib import suppress
from math import atan, atan2
from typing import TYPE_CHECKING

from sgg_perception.errors import InputError
from sgg_perception.frame import Frame
from sgg_perception.offline.report.digest import EvenSample
from sgg_perception.offline.report.frame_records import Record, css_colour, object_key, rounded
from sgg_perception.offline.sinks import Result
from sgg_perception.world_state import WorldObject

if TYPE_CHECKING:
    from sgg_perception.world.model import World

_PATH_POINTS = 600


class WorldView:
    def __init__(self) -> None:
        self._world: World | None = None
        self._frame = ""
        self._path = EvenSample[tuple[int, Record | None]](_PATH_POINTS)
        self._links: dict[str, int] = {}

    def add(self, result: Result) -> None:
        self._world = result.world
        if self._path.wants(result.number):
            self._path.add((result.graph.epoch, self.camera(result.frame)))

    def link(self, result: Result) -> None:
        """Note which objects of the world a frame's nodes are."""
        if not (self._world and result.graph.epoch):
            return
        with suppress(InputError):  # The pipeline is a few frames ahead, perhaps in a new epoch.
            for node in result.graph.nodes:
                stream = result.frame.stream or ""
                if found := self._world.object_of(stream, node.id, result.graph.epoch):
                    self._links[object_key(result, node.id)] = found.id

    def camera(self, frame: Frame) -> Record | None:
        """From above: where it is, where it looks, and half its field of view."""
        if not self._world or frame.pose is None or not frame.intrinsics:
            return None
        if frame.pose_frame.lstrip("/") not in ("", self._world.contents.frame):
            return None
        heading = atan2(frame.pose[1, 2], frame.pose[0, 2])
        angles = rounded((heading, atan(frame.width / 2 / frame.intrinsics.fx)), 3)
        return {"at": rounded(frame.pose[:2, 3], 3), "angles": angles}

    def record(self) -> Record | None:
        if not self._world:
            return None
        state, links = self._world.state(), {}
        if not (state.objects or state.surfaces):
            return None
        for key, object_id in self._links.items():
            with suppress(InputError):  # It has been forgotten.
                links[key] = f"w{self._world.get(object_id).id}"  # A merge changes the id.
        things = state.objects + state.parts
        paths: dict[int, list[list[float]]] = {}
        for epoch, camera in self._path.items():
            if camera:
                paths.setdefault(epoch, []).append(camera["at"])
        return {
            "frame": state.frame,
            "objects": [_object_record(each) for each in things if each.status == "present"],
            "surfaces": [
                {"isFloor": each.is_floor, "polygon": rounded(each.polygon, 3)}
                for each in sorted(state.surfaces, key=lambda each: each.height)
            ],
            "paths": list(paths.values()),
            "links": links,
        }


def _object_record(thing: WorldObject) -> Record:
    return {
        "key": f"w{thing.id}",
        "name": f"{thing.label} w{thing.id}",  # Its id is not that of a node.
        "unknown": thing.unknown,
        "colour": css_colour(thing),
        "position": rounded(thing.position, 2),
        "size": rounded(thing.size, 2),
        "footprint": rounded(thing.footprint, 3),
        "on": None if thing.on is None else f"w{thing.on}",
        "inside": thing.inside,
        "partOf": None if thing.part_of is None else f"w{thing.part_of}",
    }
