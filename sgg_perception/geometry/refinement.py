"""Which of a model's relations can be true, given boxes, masks and each other."""

from collections.abc import Callable, Iterable, Mapping
from math import hypot

from sgg_perception.graph import Box, Edge, Node
from sgg_perception.masks import OUTSIDE
from sgg_perception.predicates import Direction, meaning

CONTACT_GAP = 0.25
"""The gap that touching objects may show, as a share of the smaller box's diagonal."""


def _diagonal(box: Box) -> float:
    return hypot(box[2] - box[0], box[3] - box[1])


def _touch(first: Node, second: Node) -> bool:
    a, b = first.box, second.box
    reach = CONTACT_GAP * min(_diagonal(a), _diagonal(b))
    if max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3]) > reach:
        return False
    return _comes_near(first, b, reach) and _comes_near(second, a, reach)


def _comes_near(node: Node, box: Box, reach: float) -> bool:
    """Whether a node's mask comes within reach of a box. A table fills only part of its own."""
    if node.soft_mask is None:
        return True
    cells = []
    for axis in (1, 0):
        start, side = node.box[axis], len(node.soft_mask)
        scale = side / max(node.box[axis + 2] - start, 1)
        low, high = (box[axis] - reach - start) * scale, (box[axis + 2] + reach - start) * scale
        cells.append(slice(min(max(int(low), 0), side - 1), max(int(high), 0) + 1))
    return bool(node.soft_mask[tuple(cells)].max() >= OUTSIDE)


def _near(a: Box, b: Box) -> bool:
    twice_the_distance = hypot(a[0] + a[2] - b[0] - b[2], a[1] + a[3] - b[1] - b[3])
    return twice_the_distance < _diagonal(a) + _diagonal(b)


# A direction is ruled out only where the subject lies wholly on the other side.
_MAY_LIE: Mapping[Direction, Callable[[Box, Box], bool]] = {
    "left": lambda a, b: a[0] < b[2],
    "right": lambda a, b: a[2] > b[0],
    "above": lambda a, b: a[1] < b[3],
    "below": lambda a, b: a[3] > b[1],
    "near": _near,
    "far": lambda a, b: not _near(a, b),
}


def is_possible(predicate: str, subject: Node, other: Node) -> bool:
    """Whether the boxes and masks of two nodes allow a predicate."""
    claim = meaning(predicate)
    if claim.direction and not _MAY_LIE[claim.direction](subject.box, other.box):
        return False
    return not claim.contact or _touch(subject, other)


def refine(edges: Iterable[Edge], nodes: Mapping[int, Node]) -> list[Edge]:
    """The edges that their nodes' boxes and masks do not contradict."""
    return [e for e in edges if is_possible(e.predicate, nodes[e.subject], nodes[e.object])]


def consistent(edges: Iterable[Edge]) -> list[Edge]:
    """Best first, without repeats and without any edge that contradicts better ones."""
    kept: dict[tuple[int, str, int], Edge] = {}
    claims: dict[frozenset[int], dict[str, int | None]] = {}
    rests_on: dict[int, set[int]] = {}
    for edge in sorted(edges, key=lambda edge: -edge.score):
        if order := meaning(edge.predicate).order:
            rank = meaning(edge.predicate).rank
            first, last = (edge.subject, edge.object) if rank > 0 else (edge.object, edge.subject)
            claim = first if rank else None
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
