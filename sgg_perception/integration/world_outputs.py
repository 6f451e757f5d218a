"""Every message about the world, and when it is due."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from math import inf
from typing import Any

from sgg_perception.config.outputs import OutputSettings
from sgg_perception.errors import InputError
from sgg_perception.integration.moveit import PlanningScene
from sgg_perception.integration.object_frames import object_frames
from sgg_perception.integration.pace import SECONDS_PER_OBJECT, Pace
from sgg_perception.integration.topics import (
    ATTACHMENTS,
    COLLISIONS,
    EVENTS,
    STATE,
    TF,
    WORLD_TOPICS,
)
from sgg_perception.integration.vision import world_detections
from sgg_perception.io.messages import Types, make_header
from sgg_perception.io.world_messages import (
    facing_to_message,
    world_event_to_message,
    world_to_message,
)
from sgg_perception.viz.markers import world_to_markers
from sgg_perception.world.model import World
from sgg_perception.world_state import WorldState

_MOST_FACED = 50
_SECONDS_PER_POSE = 2e-3
_TF_PERIOD = 0.08

Message = tuple[str, Any]


class WorldOutputs:
    def __init__(self, world: World, types: Types) -> None:
        self._world, self._types = world, types
        self._last_event = world.contents.last_event
        self._paces = {topic: Pace() for topic in WORLD_TOPICS}
        self._paces["facing_poses"] = Pace(_SECONDS_PER_POSE, _MOST_FACED)
        self._listeners: dict[str, int] = {}
        self._arrivals = dict.fromkeys(WORLD_TOPICS, 0)
        """How often each topic has gained a listener."""
        self._scene = PlanningScene(world.contents.frame, types)
        self._framed: WorldState | None = None
        self._framed_ns = -inf

    @property
    def is_behind(self) -> bool:
        """Whether MoveIt has more to hear."""
        return self._scene.is_behind

    def due(
        self,
        now: float,
        stamp_ns: int,
        listeners: Mapping[str, int],
        settings: OutputSettings,
        *,
        hurry: bool = False,
    ) -> Iterator[Message]:
        """Call this often, with seconds that never run back. Unheard topics cost nothing."""
        world, types, state = self._world, self._types, cache(self._world.state)
        self._greet(listeners)
        events = world.events(self._last_event)
        self._last_event = max(events, default=self._last_event)
        is_grasp = any(event.kind in ("held", "put_down") for event in events.values())

        def is_due(topic: str, hurry: bool = hurry) -> bool:
            news = self._arrivals[topic], settings
            is_heard = bool(listeners.get(topic))
            return is_heard and self._paces[topic].is_due(world, now, news, hurry=hurry)

        if is_due(COLLISIONS, hurry or is_grasp):
            link = settings.gripper_link if listeners.get(ATTACHMENTS) else ""
            for message in self._scene.follow(state(), link, settings.touch_links, now):
                yield ATTACHMENTS, message
        if listeners.get(COLLISIONS):
            yield from ((COLLISIONS, message) for message in self._scene.take(now))

        makers: dict[str, Callable[[], Any]] = {
            STATE: lambda: world_to_message(state(), types),
            "markers": lambda: world_to_markers(state(), types),
            "detections_3d": lambda: world_detections(state(), types),
            "facing_poses": lambda: self._facing_poses(settings),
        }
        yield from ((topic, make()) for topic, make in makers.items() if is_due(topic))
        for event in events.values():
            yield EVENTS, world_event_to_message(event, world.contents.frame, types)

        if settings.object_frames and listeners.get(TF):
            self._framed = state() if is_due(TF) else self._framed
            yield from self._frames(stamp_ns)

    def _greet(self, listeners: Mapping[str, int]) -> None:
        for topic, count in listeners.items():
            if count > self._listeners.get(topic, 0):
                self._arrivals[topic] += 1
                if topic == COLLISIONS:
                    self._scene.start_over()
        self._listeners = dict(listeners)

    def _frames(self, stamp_ns: int) -> Iterator[Message]:
        """tf2 wants them again and again, but complains of a stamp that it has had before."""
        if self._framed and (count := len(self._framed.placed)):
            period = max(_TF_PERIOD, 10 * SECONDS_PER_OBJECT * count)
            if abs(stamp_ns - self._framed_ns) >= period * 1e9:
                self._framed_ns = stamp_ns
                yield TF, object_frames(self._framed, stamp_ns, self._types)

    def _facing_poses(self, settings: OutputSettings) -> Any:
        world, types = self._world, self._types
        robot = {"distance": settings.facing_distance, "robot_radius": settings.robot_radius}
        poses: list[Any] = []
        # The world is not locked in between, so that no camera's frame waits for all the searches.
        for each in world.find(limit=_MOST_FACED):
            with suppress(InputError):  # It is held, or has been removed meanwhile.
                found = world.facing_poses(each.id, limit=1, near=None, **robot)
                poses += (facing_to_message(pose, types) for pose in found)
        header = make_header(world.contents.stamp_ns, world.contents.frame, types)
        return types["sgg_perception/msg/FacingPoses"](header=header, poses=poses)
