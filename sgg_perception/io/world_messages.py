"""The world as ROS messages, and back. `types` is as in `messages`."""

from __future__ import annotations

from math import atan2, cos, sin
from typing import Any

from sgg_perception.graph import Vector
from sgg_perception.io.messages import Types, make_header, stamp_from_ns, xyz_message
from sgg_perception.sensors.stamps import stamp_to_ns
from sgg_perception.world_state import (
    FacingPose,
    FreePlace,
    WorldEvent,
    WorldObject,
    WorldState,
    WorldSurface,
)

_AS_THEY_ARE = ("id", "label", "unknown", "yaw", "inside", "colour", "status", "confidence")


def world_to_message(world: WorldState, types: Types) -> Any:
    return types["sgg_perception/msg/World"](
        header=make_header(world.stamp_ns, world.frame, types),
        objects=[object_to_message(each, types) for each in world.objects],
        surfaces=[_surface_to_message(each, types) for each in world.surfaces],
        parts=[object_to_message(each, types) for each in world.parts],
    )


def world_from_message(message: Any) -> WorldState:
    return WorldState(
        message.header.frame_id,
        stamp_to_ns(message.header.stamp),
        objects=tuple(map(object_from_message, message.objects)),
        surfaces=tuple(map(_surface_from_message, message.surfaces)),
        parts=tuple(map(object_from_message, message.parts)),
    )


def object_to_message(found: WorldObject, types: Types) -> Any:
    underside = found.position[2] - found.size[2] / 2
    return types["sgg_perception/msg/WorldObject"](
        **{name: getattr(found, name) for name in _AS_THEY_ARE},
        position=point_message(found.position, types),
        size=xyz_message(found.size, types["geometry_msgs/msg/Vector3"]),
        footprint=[point_message((x, y, underside), types) for x, y in found.footprint],
        on=found.on or 0,
        surface=found.surface or 0,
        part_of=found.part_of or 0,
        first_seen=stamp_from_ns(found.first_seen_ns, types),
        last_seen=stamp_from_ns(found.last_seen_ns, types),
    )


def object_from_message(message: Any) -> WorldObject:
    return WorldObject(
        **{name: getattr(message, name) for name in _AS_THEY_ARE},
        position=vector_of(message.position),
        size=vector_of(message.size),
        footprint=tuple((corner.x, corner.y) for corner in message.footprint),
        on=message.on or None,
        surface=message.surface or None,
        part_of=message.part_of or None,
        first_seen_ns=stamp_to_ns(message.first_seen),
        last_seen_ns=stamp_to_ns(message.last_seen),
    )


def world_event_to_message(event: WorldEvent, frame: str, types: Types) -> Any:
    return types["sgg_perception/msg/WorldEvent"](
        kind=event.kind,
        header=make_header(event.stamp_ns, frame, types),
        object_id=event.object,
        label=event.label,
        position=point_message(event.position, types),
        into=event.into or 0,
    )


def place_to_message(place: FreePlace, types: Types) -> Any:
    return types["sgg_perception/msg/FreePlace"](
        position=point_message(place.position, types),
        surface=place.surface,
        clearance=place.clearance,
    )


def place_from_message(message: Any) -> FreePlace:
    return FreePlace(vector_of(message.position), message.surface, message.clearance)


def facing_to_message(pose: FacingPose, types: Types) -> Any:
    """Its stamp is 0, for which Nav2 takes the latest transform, however long the pose is kept."""
    return types["sgg_perception/msg/FacingPose"](
        object_id=pose.object,
        pose=types["geometry_msgs/msg/PoseStamped"](
            header=make_header(0, pose.frame, types),
            pose=pose_message(pose.position, pose.yaw, types),
        ),
        distance=pose.distance,
        floor_seen=pose.floor_seen,
    )


def facing_from_message(message: Any) -> FacingPose:
    frame, pose = message.pose.header.frame_id, message.pose.pose
    position, yaw = vector_of(pose.position), 2 * atan2(pose.orientation.z, pose.orientation.w)
    return FacingPose(message.object_id, frame, position, yaw, message.distance, message.floor_seen)


def pose_message(position: Vector, yaw: float, types: Types) -> Any:
    upright = types["geometry_msgs/msg/Quaternion"](x=0.0, y=0.0, z=sin(yaw / 2), w=cos(yaw / 2))
    return types["geometry_msgs/msg/Pose"](
        position=point_message(position, types), orientation=upright
    )


def point_message(vector: Vector, types: Types) -> Any:
    return xyz_message(vector, types["geometry_msgs/msg/Point"])


def vector_of(message: Any) -> Vector:
    return message.x, message.y, message.z


def _surface_to_message(surface: WorldSurface, types: Types) -> Any:
    return types["sgg_perception/msg/WorldSurface"](
        id=surface.id,
        height=surface.height,
        object_id=surface.object or 0,
        is_floor=surface.is_floor,
        polygon=[point_message((x, y, surface.height), types) for x, y in surface.polygon],
    )


def _surface_from_message(message: Any) -> WorldSurface:
    polygon = tuple((corner.x, corner.y) for corner in message.polygon)
    owner = message.object_id or None
    return WorldSurface(message.id, message.height, owner, message.is_floor, polygon)
