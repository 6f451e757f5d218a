"""The names and types of the world's topics."""

COLLISION_OBJECT = "moveit_msgs/msg/CollisionObject"
ATTACHED_OBJECT = "moveit_msgs/msg/AttachedCollisionObject"

STATE, EVENTS, TF = "", "events", "/tf"
COLLISIONS, ATTACHMENTS = "collision_object", "attached_collision_object"
WORLD_TOPICS = {
    STATE: "sgg_perception/msg/World",
    EVENTS: "sgg_perception/msg/WorldEvent",
    "markers": "visualization_msgs/msg/MarkerArray",
    "detections_3d": "vision_msgs/msg/Detection3DArray",
    "facing_poses": "sgg_perception/msg/FacingPoses",
    COLLISIONS: COLLISION_OBJECT,
    ATTACHMENTS: ATTACHED_OBJECT,
    TF: "tf2_msgs/msg/TFMessage",
}
"""By the topic's name under the world's."""


def full_name(base: str, topic: str) -> str:
    """Of a topic that hangs under `base`, unless it has a full name of its own."""
    return topic if topic.startswith("/") else f"{base}/{topic}".rstrip("/")
