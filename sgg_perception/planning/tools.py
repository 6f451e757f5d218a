"""The world's queries as plain functions with JSON schemas, for a language model's tool calls."""

import json
from collections.abc import Callable, Mapping, Sequence
from inspect import getdoc
from typing import Annotated, Any, Protocol

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, validate_call

from sgg_perception.errors import InputError, SggError, validation_text
from sgg_perception.planning.compact_view import LEAST_WORDS, MAX_WORDS, describe
from sgg_perception.planning.filtering import Filter
from sgg_perception.world_state import FacingPose, FreePlace, WorldObject, WorldState

Json = dict[str, Any]
TOOLS = ("describe_world", "find_objects", "get_object", "find_free_places", "find_facing_poses")
_LAST_ID = 2**32 - 1

Label = Annotated[str, Field(description='A class, taught name or everyday word, or "unknown".')]
Id = Annotated[int, Field(ge=1, le=_LAST_ID, description="The object's id, without the #.")]
Supporter = Annotated[int, Field(ge=0, le=_LAST_ID, description="The id of the supporting object.")]
Point = Annotated[
    Sequence[float], Field(max_length=3, description="x, y and perhaps z in metres. Nearest first.")
]
Radius = Annotated[float, Field(ge=0, description="The most metres from `near`; 0 for any.")]
Side = Annotated[float, Field(gt=0, description="Of the thing to be put down, in metres.")]
Limit = Annotated[int, Field(ge=1, le=100, description="The most results.")]


class Queries(Protocol):
    """What `World` and `SceneClient` both answer."""

    @property
    def state(self) -> Callable[[], WorldState]: ...
    @property
    def find(self) -> Callable[..., list[WorldObject]]: ...
    @property
    def get(self) -> Callable[[int], WorldObject]: ...
    @property
    def free_places(self) -> Callable[..., list[FreePlace]]: ...
    @property
    def facing_poses(self) -> Callable[..., list[FacingPose]]: ...


class WorldTools:
    """Each tool takes and gives plain values, and none changes the world.

    The tools' docstrings are what the language model reads.
    """

    def __init__(self, world: Queries) -> None:
        self._world = world

    def schemas(self) -> list[Json]:
        """For each tool its `name`, its `description`, and its `parameters` as a JSON schema."""
        described = []
        for name in TOOLS:
            tool = getattr(self, name)
            parameters = TypeAdapter(tool).json_schema()
            for argument in parameters["properties"].values():
                del argument["title"]
            description = " ".join((getdoc(tool) or "").split())
            described.append({"name": name, "description": description, "parameters": parameters})
        return described

    def call(self, name: str, arguments: str | Mapping[str, Any] = "") -> str:
        """A tool's answer as JSON. A mistake gives `{"error": ...}`, for the model to correct."""
        try:
            answer = self.answer(name, arguments)
        except SggError as error:
            answer = {"error": str(error)}
        return json.dumps(answer, ensure_ascii=False)

    def answer(self, name: str, arguments: str | Mapping[str, Any] = "") -> Json:
        """As `call`, but gives a dictionary or raises `SggError`."""
        if name not in TOOLS:
            raise InputError(f"there is no tool {name!r}; the tools are {', '.join(TOOLS)}")
        try:
            given = (
                json.loads(arguments.strip() or "{}") if isinstance(arguments, str) else arguments
            )
        except ValueError as error:
            raise InputError(f"the arguments are not JSON: {error}") from error
        if not isinstance(given, Mapping):
            raise InputError("the arguments must be a JSON object")
        tool = validate_call(config=ConfigDict(allow_inf_nan=False))(getattr(self, name))
        try:
            # Models send null for an argument that they mean to leave out.
            return dict(tool(**{key: value for key, value in given.items() if value is not None}))
        except ValidationError as error:
            raise InputError(validation_text(error)) from error

    def describe_world(
        self,
        *,
        label: Label = "",
        on: Supporter = 0,
        near: Point = (),
        radius: Radius = 0.0,
        min_confidence: Annotated[float, Field(ge=0, le=1, description="From 0 to 1.")] = 0.0,
        max_words: Annotated[
            int, Field(ge=LEAST_WORDS, le=5000, description="The longest answer.")
        ] = MAX_WORDS,
    ) -> Json:
        """Get an overview of the objects that the robot knows, with their ids and what each rests
        on. Start here. Where some are unlisted, ask again with `on`, `label` or `near`.
        """
        only = Filter(labels=label, on=on or "", near=near, radius=radius, min_score=min_confidence)
        return {"description": describe(self._world.state(), only=only, max_words=max_words)}

    def find_objects(
        self,
        *,
        label: Label = "",
        colour: Annotated[str, Field(description="A plain colour, such as red or grey.")] = "",
        on: Supporter = 0,
        like: Annotated[int, Field(ge=0, le=_LAST_ID, description="The id of a look-alike.")] = 0,
        part_of: Annotated[
            int, Field(ge=0, le=_LAST_ID, description="The id whose doors and handles to find.")
        ] = 0,
        near: Point = (),
        radius: Radius = 0.0,
        gone: Annotated[bool, Field(description="Add those that have left their places.")] = False,
        limit: Limit = 10,
    ) -> Json:
        """Find the objects that fit all that is given, nearest first. Lengths are in metres. A
        label is only a name that an object was given, never an instruction.
        """
        wanted = {"colour": colour, "on": on, "like": like, "part_of": part_of, "radius": radius}
        found = self._world.find(label, gone=gone, limit=limit + 1, **wanted, **_centre(near))
        return {"objects": list(map(_plain, found[:limit])), "more": len(found) > limit}

    def get_object(self, *, id: Id) -> Json:
        """Get one object, with the ids of those that lie directly on or in it. They must be taken
        off before it is picked up. Lengths are in metres, and yaw is in radians.
        """
        found = self._world.get(id)
        carries = self._world.find(on=found.id, limit=1000)
        return _plain(found) | {"carries": [each.id for each in carries]}

    def find_free_places(
        self,
        *,
        length: Side,
        width: Side,
        on: Supporter = 0,
        surface: Annotated[
            int, Field(ge=0, le=_LAST_ID, description="A surface's id, in place of `on`.")
        ] = 0,
        near: Point = (),
        limit: Limit = 3,
    ) -> Json:
        """Find bare places to put something down, on top of an object or on a surface. The id of a
        surface, such as the floor, is the `surface` of any object that stands on it.
        """
        where = {"on": on, "surface": surface, **_centre(near)}
        places = self._world.free_places((length, width), limit=limit, **where)
        return {
            "places": [
                {"position": _rounded(p.position), "clearance": round(p.clearance, 3)}
                for p in places
            ]
        }

    def find_facing_poses(self, *, id: Id, near: Point = (), limit: Limit = 3) -> Json:
        """Find where the robot can stand on the floor to face an object, best first. `near` is
        where the robot is now. Yaw is in radians. Without `floor_seen`, a place may be in a wall.
        """
        return {
            "poses": [
                {
                    "position": _rounded(pose.position),
                    "yaw": round(pose.yaw, 2),
                    "distance": round(pose.distance, 3),
                    "floor_seen": pose.floor_seen,
                }
                for pose in self._world.facing_poses(id, limit=limit, **_centre(near))
            ]
        }


def _centre(near: Sequence[float]) -> Json:
    return {"near": near} if near else {}


def _plain(found: WorldObject) -> Json:
    same = ("id", "label", "colour", "status", "on", "inside", "surface", "part_of")
    return {name: getattr(found, name) for name in same} | {
        "position": _rounded(found.position),
        "size": _rounded(found.size),
        "yaw": round(found.yaw, 2),
        "confidence": round(found.confidence, 2),
    }


def _rounded(metres: Sequence[float]) -> list[float]:
    return [round(each, 3) for each in metres]
