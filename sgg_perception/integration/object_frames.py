"""A tf frame for each object of the world."""

from __future__ import annotations

from typing import Any

from sgg_perception.io.messages import Types, make_header, xyz_message
from sgg_perception.io.world_messages import pose_message
from sgg_perception.world_state import WorldState

OBJECT_PREFIX = "sgg_object_"
"""With an id, an object's name in tf and in MoveIt. It has no label, as labels change."""


def object_frames(world: WorldState, stamp_ns: int, types: Types) -> Any:
    """A `TFMessage`. Each frame lies at the centre of a box, with x along its length."""
    header = make_header(stamp_ns, world.frame, types)
    transforms = [
        types["geometry_msgs/msg/TransformStamped"](
            header=header,
            child_frame_id=f"{OBJECT_PREFIX}{each.id}",
            transform=types["geometry_msgs/msg/Transform"](
                translation=xyz_message(each.position, types["geometry_msgs/msg/Vector3"]),
                rotation=pose_message(each.position, each.yaw, types).orientation,
            ),
        )
        for each in world.placed
    ]
    return types["tf2_msgs/msg/TFMessage"](transforms=transforms)
