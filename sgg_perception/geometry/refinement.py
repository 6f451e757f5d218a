"""Which of a model's relations can be true, given the boxes and each other."""

from collections.abc import Callable, Iterable, Mapping
from math import hypot

from sgg_perception.graph import Box, Edge

CONTACT_GAP = 0.25
"""The gap that boxes of touching objects may show, as a share of the smaller box's diagonal."""

_CARRIED = ("on", "in", "sitting_on", "standing_on", "lying_on", "riding")
_CARRYING = ("holding", "carrying", "wearing")

# What a predicate claims: an order, and whether its subject comes first (1), last (-1) or level.
_CLAIMS = {
    **dict.fromkeys(_CARRIED, ("support", 1)),
    **dict.fromkeys((*_CARRYING, "under"), ("support", -1)),
    "attached_to": ("attachment", 1),
    "in_front_of": ("depth", 1),
    "behind": ("depth", -1),
    "next_to": ("side", 0),
}


def _diagonal(box: Box) -> float:
    return hypot(box[2] - box[0], box[3] - box[1])


def _touch(a: Box, b: Box) -> bool:
    gap = max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3])
    return gap <= 0 or gap <= CONTACT_GAP * min(_diagonal(a), _diagonal(b))


def _rests_on(a: Box, b: Box) -> bool:
    return a[1] < b[3] and _touch(a, b)


def _near(a: Box, b: Box) -> bool:
    twice_the_distance = hypot(a[0] + a[2] - b[0] - b[2], a[1] + a[3] - b[1] - b[3])
    return twice_the_distance < _diagonal(a) + _diagonal(b)


RULES: Mapping[str, Callable[[Box, Box], bool]] = {
    **dict.fromkeys(_CARRIED, _rests_on),
    **dict.fromkeys((*_CARRYING, "attached_to"), _touch),
    # A direction is ruled out only where the subject lies wholly on the other side.
    "above": lambda a, b: a[1] < b[3],
    **dict.fromkeys(("below", "under"), lambda a, b: a[3] > b[1]),
    "left_of": lambda a, b: a[0] < b[2],
    "right_of": lambda a, b: a[2] > b[0],
    **dict.fromkeys(("near", "next_to"), _near),
    "far": lambda a, b: not _near(a, b),
}
"""What the subject's and the object's boxes must satisfy for a predicate to be possible."""


def refine(edges: Iterable[Edge], boxes: Mapping[int, Box]) -> list[Edge]:
    """The edges that their nodes' boxes do not contradict."""
    return [
        edge
        for edge in edges
        if (rule := RULES.get(edge.predicate)) is None
        or rule(boxes[edge.subject], boxes[edge.object])
    ]


def consistent(edges: Iterable[Edge]) -> list[Edge]:
    """Best first, without repeats and without any edge that contradicts better ones."""
    kept: dict[tuple[int, str, int], Edge] = {}
    claims: dict[frozenset[int], dict[str, int | None]] = {}
    rests_on: dict[int, set[int]] = {}
    for edge in sorted(edges, key=lambda edge: -edge.score):
        if edge.predicate in _CLAIMS:
            order, sign = _CLAIMS[edge.predicate]
            first, last = (edge.subject, edge.object) if sign > 0 else (edge.object, edge.subject)
            claim = first if sign else None
            made = claims.setdefault(frozenset((first, last)), {})
            # What carries an object is neither beside it nor behind it.
            if made and ("support" in made) != (order == "support"):
                continue
            if order == "support":
                if _leads_to(rests_on, last, first):
                    continue
                rests_on.setdefault(first, set()).add(last)
            if made.setdefault(order, claim) != claim:
                continue
        kept.setdefault(edge[:3], edge)
    return list(kept.values())


def _leads_to(links: Mapping[int, set[int]], start: int, goal: int) -> bool:
    reached, waiting = {start}, [start]
    while waiting:
        new = links.get(waiting.pop(), set()) - reached
        reached |= new
        waiting += new
    return goal in reached
