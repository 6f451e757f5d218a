"""The messages that keep MoveIt's planning scene like the world."""

from __future__ import annotations

from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import is_dataclass
from math import inf
from typing import Any

import numpy as np

from sgg_perception.integration.object_frames import OBJECT_PREFIX
from sgg_perception.integration.obstacles import Obstacle, obstacles
from sgg_perception.integration.topics import ATTACHED_OBJECT, COLLISION_OBJECT
from sgg_perception.io.messages import Types, make_header
from sgg_perception.io.world_messages import pose_message
from sgg_perception.world.upright_box import bottom_of, top_of
from sgg_perception.world_state import THINNEST, WorldState

_QUEUE = 10
"""MoveIt keeps this many messages, and drops the older ones."""
_BURST, _PAUSE = _QUEUE // 2, 0.08
_REPEAT_AFTER = 6.0
"""Seconds. MoveIt reads nothing while it plans, which takes up to 5 by default."""
_TOUCHING, _GAP = 0.02, 0.002


class PlanningScene:
    """Knows what MoveIt has been told, and what it is yet to hear."""

    def __init__(self, frame: str, types: Types) -> None:
        self._types = types
        self._header = make_header(0, frame, types)
        self._told: dict[str, Obstacle] = {}
        self._doubted: set[str] = set()
        """Names that must be told again, even if they have not changed."""
        self._attached: dict[str, Obstacle] = {}
        self._waiting: dict[str, Obstacle | None] = {}
        self._repeats: dict[str, tuple[float, int]] = {}
        """For each name, when to say it again, and how many messages had gone before it."""
        self._sent = 0
        self._sent_at = deque([-inf], maxlen=_BURST)

    @property
    def is_behind(self) -> bool:
        return bool(self._waiting)

    def start_over(self) -> None:
        """For a new listener. A held object is left out, as the gripper has left its place."""
        self._doubted = set(self._told)

    def follow(
        self, world: WorldState, link: str, touch_links: Sequence[str], now: float
    ) -> list[Any]:
        """Note what has changed. Returns the attachments, which cannot wait."""
        held = {f"{OBJECT_PREFIX}{each.id}" for each in world.objects if each.status == "held"}
        messages = []
        for name in sorted(self._attached.keys() - held):
            # MoveIt puts it back into the scene, and must do so before it hears where it is now.
            self._told[name] = self._attached.pop(name)
            self._doubted.add(name)
            self._sent_at.extend([now] * _BURST)
            messages.append(self._attachment(self._message(name, None), "", ()))
        for name in sorted(held & self._told.keys()) if link else ():
            self._attached[name] = self._lifted(self._told.pop(name))
            added = self._message(name, self._attached[name])
            messages.append(self._attachment(added, link, touch_links))

        wanted, told = obstacles(world), self._told
        changed = {
            name: obstacle
            for name, obstacle in wanted.items()
            if name not in told or name in self._doubted or not obstacle.is_like(told[name])
        }
        self._waiting = {name: None for name in told if name not in wanted} | changed
        return messages

    def take(self, now: float) -> Iterator[Any]:
        """The collision objects that may be sent now. A box that is added again is replaced."""
        while len(self._sent_at) < _BURST or now >= self._sent_at[0] + _PAUSE:
            if self._waiting:
                name = next(iter(self._waiting))
                obstacle = self._note(name, self._waiting.pop(name), now)
            elif self._repeats and self._repeats[name := next(iter(self._repeats))][0] <= now:
                obstacle, sent_since = self._told.get(name), self._sent - self._repeats.pop(name)[1]
                # MoveIt warns of a second removal, so only one that may have been lost is repeated.
                if obstacle is None and (sent_since <= _QUEUE or name in self._attached):
                    continue
            else:
                return
            self._sent += 1
            self._sent_at.append(now)
            yield self._message(name, obstacle)

    def _note(self, name: str, obstacle: Obstacle | None, now: float) -> Obstacle | None:
        self._doubted.discard(name)
        self._repeats.pop(name, None)
        self._repeats[name] = now + _REPEAT_AFTER, self._sent
        if obstacle is None:
            del self._told[name]
        else:
            self._told[name] = obstacle
        return obstacle

    def _lifted(self, held: Obstacle) -> Obstacle:
        """MoveIt plans nothing from a state in which the object touches what it stood on."""
        bottom = bottom_of(held.box)
        tops = (top_of(other.box) for other in self._told.values() if held.is_over(other))
        bottom = max([bottom, *(top for top in tops if top < bottom + _TOUCHING)]) + _GAP
        return held.between(bottom, max(top_of(held.box), bottom + THINNEST))

    def _message(self, name: str, obstacle: Obstacle | None) -> Any:
        types, kind = self._types, self._types[COLLISION_OBJECT]
        x, y, z, *size, yaw = obstacle.box.tolist() if obstacle else [0.0] * 7
        primitives = [self._box(size)] if obstacle else []
        return kind(
            header=self._header,
            pose=pose_message((x, y, z), yaw, types),
            id=name,
            type=types["object_recognition_msgs/msg/ObjectType"](
                key=obstacle.label if obstacle else "", db=""
            ),
            primitives=primitives,
            primitive_poses=[pose_message((0, 0, 0), 0, types) for _ in primitives],
            meshes=[],
            mesh_poses=[],
            planes=[],
            plane_poses=[],
            subframe_names=[],
            subframe_poses=[],
            operation=kind.ADD if obstacle else kind.REMOVE,
        )

    def _box(self, size: list[float]) -> Any:
        kind = self._types["shape_msgs/msg/SolidPrimitive"]
        return kind(
            type=kind.BOX,
            dimensions=np.array(size) if is_dataclass(kind) else array("d", size),
            polygon=self._types["geometry_msgs/msg/Polygon"](points=[]),
        )

    def _attachment(self, message: Any, link: str, touch_links: Sequence[str]) -> Any:
        return self._types[ATTACHED_OBJECT](
            link_name=link,
            object=message,
            touch_links=list(touch_links),
            detach_posture=self._types["trajectory_msgs/msg/JointTrajectory"](
                header=self._header, joint_names=[], points=[]
            ),
            weight=0.0,
        )
