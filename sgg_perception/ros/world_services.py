"""The world's services. None of them waits for the model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from rclpy.node import Node

from sgg_perception.config.outputs import OutputSettings
from sgg_perception.errors import InputError
from sgg_perception.io.world_messages import (
    facing_to_message,
    object_to_message,
    place_to_message,
    point_message,
    world_to_message,
)
from sgg_perception.ros.explain import describe
from sgg_perception.ros.message_types import TYPES
from sgg_perception.ros.services import Fields
from sgg_perception.srv import (
    ChangeObject,
    FindFacingPoses,
    FindFreePlaces,
    FindObjects,
    GetObject,
    GetWorld,
)
from sgg_perception.world.model import World


class WorldServices:
    def __init__(
        self,
        node: Node,
        topic: str,
        world: Callable[[], World],
        cameras: Mapping[str, str],
        settings: Callable[[], OutputSettings],
        on_change: Callable[[], None],
    ) -> None:
        """`world` raises where there is none. `cameras` gives their names by their graph topics."""
        self._node, self._topic, self._world, self._cameras = node, topic, world, cameras
        self._settings, self._on_change = settings, on_change
        self._services = [
            self._offer("find", FindObjects, _find),
            self._offer("free_places", FindFreePlaces, _free_places),
            self._offer("facing_poses", FindFacingPoses, self._facing_poses),
            self._offer("state", GetWorld, _state),
            self._offer("get", GetObject, self._get),
            self._offer("change", ChangeObject, self._change),
        ]

    def destroy(self) -> None:
        for service in self._services:
            self._node.destroy_service(service)

    def _facing_poses(self, world: World, request: Any) -> Fields:
        settings = self._settings()
        poses = world.facing_poses(
            request.id,
            distance=request.distance or settings.facing_distance,
            robot_radius=request.robot_radius or settings.robot_radius,
            near=request.near or None,
            limit=request.limit,
        )
        return {"poses": [facing_to_message(pose, TYPES) for pose in poses]}

    def _change(self, world: World, request: Any) -> Fields:
        fields = _change(world, request)
        self._on_change()  # MoveIt must hear of a grasp before the planner moves the arm.
        return fields

    def _get(self, world: World, request: Any) -> Fields:
        with world.lock:
            found = world.get(request.id or self._shown_by_node(world, request))
            points, picture = world.points(found.id).tolist(), world.picture(found.id)
        return {
            "object": object_to_message(found, TYPES),
            "points": [point_message(point, TYPES) for point in points],
            "picture": picture,
        }

    def _shown_by_node(self, world: World, request: Any) -> int:
        topics = [request.graph_topic] if request.graph_topic else list(self._cameras)
        if len(topics) > 1 or topics[0] not in self._cameras:
            raise InputError(f"graph_topic must be one of {', '.join(self._cameras)}")
        found = world.object_of(self._cameras[topics[0]], request.node_id, request.epoch)
        if found is None:
            raise InputError(
                f"node {request.node_id} shows no object of the world: "
                "it must have depth, be no person, and have been at rest for a moment"
            )
        return found.id

    def _offer(self, name: str, kind: Any, handle: Callable[[World, Any], Fields]) -> Any:
        def answer(request: Any, _: Any) -> Any:
            try:
                return kind.Response(success=True, **handle(self._world(), request))
            except Exception as error:
                return kind.Response(success=False, message=describe(error))

        return self._node.create_service(kind, f"{self._topic}/{name}", answer)


def _state(world: World, _: Any) -> Fields:
    return {"world": world_to_message(world.state(), TYPES)}


def _find(world: World, request: Any) -> Fields:
    found = world.find(
        request.label,
        colour=request.colour,
        on=request.supporter,
        like=request.like,
        part_of=request.part_of,
        near=request.near or None,
        radius=request.radius,
        gone=request.gone,
        limit=request.limit,
    )
    return {"objects": [object_to_message(each, TYPES) for each in found]}


def _free_places(world: World, request: Any) -> Fields:
    places = world.free_places(
        (request.length, request.width),
        on=request.supporter,
        surface=request.surface,
        margin=request.margin,
        near=request.near or None,
        limit=request.limit,
    )
    return {"places": [place_to_message(place, TYPES) for place in places]}


def _change(world: World, request: Any) -> Fields:
    actions = {
        request.REMOVE: lambda: world.remove(request.id),
        request.RENAME: lambda: world.rename(request.id, request.label),
        request.HOLD: lambda: world.hold(request.id),
        request.PUT_DOWN: lambda: world.put_down(request.id, request.position),
    }
    if request.action not in actions:
        raise InputError(f"action must be one of {', '.join(actions)}, not {request.action!r}")
    return {"object": object_to_message(actions[request.action](), TYPES)}
