"""Settings of the lasting world."""

from sgg_perception.config.base import Settings, setting


class WorldSettings(Settings):
    """The world"""

    world_file: str = setting(
        "", "Where the [world](world.md) is kept across restarts. Empty keeps it only in memory."
    )
