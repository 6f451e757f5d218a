"""How often something that describes the whole world is made."""

from __future__ import annotations

from math import inf

from sgg_perception.world.model import World

SECONDS_PER_OBJECT = 1e-4
"""What it takes to make a message of one object."""
_PERIOD = 1.0
_IDLE_TO_BUSY = 20


class Pace:
    """News goes out at once, and mere refinements once a second. A large world waits longer.

    It reckons with a fixed cost and reads no clock, so that a bag is the same in every run.
    """

    def __init__(
        self, seconds_per_object: float = SECONDS_PER_OBJECT, most_objects: float = inf
    ) -> None:
        self._seconds_per_object, self._most_objects = seconds_per_object, most_objects
        self._news: object = None
        self._revision = -1
        self._made_at = self._rested_at = -inf

    def is_due(self, world: World, now: float, news: object = None, *, hurry: bool = False) -> bool:
        """If so, it counts as made. `news` is whatever else the result depends on."""
        contents = world.contents
        news, revision = (news, contents.last_event), contents.revision
        is_refined = revision != self._revision and (hurry or now >= self._made_at + _PERIOD)
        if not (news != self._news or is_refined) or (now < self._rested_at and not hurry):
            return False
        cost = self._seconds_per_object * min(len(contents.objects), self._most_objects)
        self._news, self._revision = news, revision
        self._made_at, self._rested_at = now, now + _IDLE_TO_BUSY * cost
        return True
