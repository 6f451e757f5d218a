"""Settings of the outputs for tf, MoveIt and Nav2, in the node and in bags alike."""

from sgg_perception.config.base import Settings, setting


class OutputSettings(Settings):
    """Outputs for tf, MoveIt and Nav2"""

    object_frames: bool = setting(
        False, "Publish a [tf frame](integration.md#tf) for each object of the world.", live=True
    )
    gripper_link: str = setting(
        "",
        "The link to which [MoveIt](integration.md#moveit) attaches an object that is held. "
        "Empty removes the object from the planning scene instead.",
        live=True,
    )
    touch_links: tuple[str, ...] = setting(
        (), "The other links that may touch a held object, such as the fingers.", live=True
    )
    robot_radius: float = setting(
        0.35,
        "Metres that a [facing pose](integration.md#nav2) keeps from all that is known.",
        live=True,
        ge=0.01,
        le=3.0,
    )
    facing_distance: float = setting(
        0.6, "Metres wanted between a facing pose and its object.", live=True, ge=0.01, le=3.0
    )
