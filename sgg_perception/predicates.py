"""All that the code knows of each predicate. docs/planner.md says what each one means."""

from typing import Literal, NamedTuple

Direction = Literal["left", "right", "above", "below", "near", "far"]
Order = Literal["support", "attachment", "depth", "side"]


class Predicate(NamedTuple):
    """The defaults claim nothing, which suits a predicate that only another model has."""

    converse: str = ""
    """Says the same with subject and object swapped. A symmetric predicate is its own."""
    opposite: str = ""
    """Cannot hold for the same subject and object."""
    direction: Direction | None = None
    """Where the subject must lie in the image, seen from the object."""
    contact: bool = False
    """The two touch."""
    rests: bool = False
    """The object's top bears the subject. What is `in` a thing may lie below its top."""
    order: Order | None = None
    """What it puts the two in order by. Two edges of one order must agree."""
    rank: int = 0
    """Whether the subject comes first in that order (1), last (-1) or level (0)."""
    phrase: str = ""
    """Its words in a sentence, where they differ from its name."""
    minor: bool = False
    """It only tells of a neighbour, so a picture draws it where there is nothing better."""


_RESTS = Predicate(direction="above", contact=True, rests=True, order="support", rank=1)
_CARRIES = Predicate(contact=True, order="support", rank=-1)

PREDICATES = {
    "left_of": Predicate("right_of", "right_of", "left", phrase="to the left of"),
    "right_of": Predicate("left_of", "left_of", "right", phrase="to the right of"),
    "above": Predicate("below", "below", "above"),
    "below": Predicate("above", "above", "below"),
    "near": Predicate("near", "far", "near", minor=True),
    "far": Predicate("far", "near", "far"),
    "next_to": Predicate("next_to", direction="near", order="side", minor=True),
    "in_front_of": Predicate("behind", order="depth", rank=1, minor=True),
    "behind": Predicate("in_front_of", order="depth", rank=-1, minor=True),
    "on": _RESTS,
    "sitting_on": _RESTS,
    "standing_on": _RESTS,
    "lying_on": _RESTS,
    "riding": _RESTS,
    "in": _RESTS._replace(rests=False),
    "under": Predicate(direction="below", order="support", rank=-1),
    "holding": _CARRIES,
    "carrying": _CARRIES,
    "wearing": _CARRIES,
    "attached_to": Predicate(contact=True, order="attachment", rank=1),
}
"""Of two converses, sentences use the one that is listed first."""

METRIC_PREDICATES = ("on", "above", "below", "in_front_of", "behind", "near", "far")
"""Those that are measured in 3D."""

_UNLISTED = Predicate()
_PLACES = {name: place for place, name in enumerate(PREDICATES)}


def meaning(name: str) -> Predicate:
    return PREDICATES.get(name, _UNLISTED)


def wording(name: str) -> str:
    return meaning(name).phrase or name.replace("_", " ")


def yields_to_converse(subject: int, name: str, other: int) -> bool:
    """Whether an edge is the one to leave out, where its converse is stated too."""
    converse = meaning(name).converse
    return bool(converse) and (_PLACES[name], subject) > (_PLACES[converse], other)
