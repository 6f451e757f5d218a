"""A PDDL domain for a robot with one gripper, and its problems. It needs only STRIPS and types."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sgg_perception.errors import InputError
from sgg_perception.fixtures import FIXTURES
from sgg_perception.planning.filtering import EVERYTHING, Filter, the_one
from sgg_perception.planning.names import object_name, spoken
from sgg_perception.planning.query import ANY_BASIS
from sgg_perception.planning.support_tree import FLOOR, HELD, NOTHING, Scene, SupportTree, Thing

DOMAIN = """\
(define (domain pick_and_place)
  (:requirements :strips :typing)
  (:types thing count - object
          item fixed - thing)
  (:predicates
    (on ?item - item ?base - thing)
    (clear ?item - item)
    (holding ?item - item)
    (hand_empty)
    (has_surface ?place - fixed)
    ; An item can carry several others, and is clear only when the last has been taken off.
    (carries ?item - item ?load - count)
    (is_one ?load - count)
    (one_less ?load - count ?rest - count))

  (:action pick
    :parameters (?item - item ?base - fixed)
    :precondition (and (hand_empty) (clear ?item) (on ?item ?base))
    :effect (and (holding ?item) (not (hand_empty)) (not (on ?item ?base))))

  (:action unstack
    :parameters (?item - item ?base - item ?load - count)
    :precondition (and (hand_empty) (clear ?item) (on ?item ?base)
                       (carries ?base ?load) (is_one ?load))
    :effect (and (holding ?item) (not (hand_empty)) (not (on ?item ?base))
                 (not (carries ?base ?load)) (clear ?base)))

  (:action unstack_one_of_several
    :parameters (?item - item ?base - item ?load - count ?rest - count)
    :precondition (and (hand_empty) (clear ?item) (on ?item ?base)
                       (carries ?base ?load) (one_less ?load ?rest))
    :effect (and (holding ?item) (not (hand_empty)) (not (on ?item ?base))
                 (not (carries ?base ?load)) (carries ?base ?rest)))

  (:action place
    :parameters (?item - item ?place - fixed)
    :precondition (and (holding ?item) (has_surface ?place))
    :effect (and (on ?item ?place) (hand_empty) (not (holding ?item)))))
"""
OPENING = "(define (problem scene)\n  (:domain pick_and_place)\n"
"""Of every problem."""
LONGEST_ITEM = 0.5
_NEVER_CARRIED = frozenset(
    {"person", "bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra"}
    | {"giraffe", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat"}
    | {"traffic light", "fire hydrant", "stop sign", "parking meter", "bench", "chair", "couch"}
    | {"bed", "dining table", "toilet", "tv", "microwave", "oven", "sink", "refrigerator"}
    | {"surface", *FIXTURES}
)
"""However small the part is that has been seen."""


class Problem(NamedTuple):
    """`str` gives the problem's file, for `DOMAIN`."""

    objects: dict[str, int]
    """The id behind each object's name."""
    types: dict[str, list[str]]
    facts: list[str]
    goal: list[str]
    left_behind: list[int]
    """What lies on the object to be cleared, but cannot be moved."""

    def __str__(self) -> str:
        def block(lines: Iterable[str]) -> str:
            return "".join(f"\n    {line}" for line in lines)

        typed = (f"{' '.join(names)} - {kind}" for kind, names in self.types.items() if names)
        return (
            f"{OPENING}  (:objects{block(typed)})\n  (:init{block(self.facts)})\n"
            f"  (:goal (and{block(self.goal)})))\n"
        )


def to_problem(
    scene: Scene,
    *,
    clear: str | int | None = None,
    onto: str | int = FLOOR,
    put: Mapping[str | int, str | int] | None = None,
    fetch: str | int | None = None,
    only: Filter = EVERYTHING,
    longest_item: float = LONGEST_ITEM,
    basis: str = ANY_BASIS,
) -> Problem:
    """The problem of clearing an object `onto` a place, putting items on places, or fetching one.

    Objects are named by id, or by a label that only one has. A place may also be `floor`, or a
    surface such as `surface4`. Anything longer than `longest_item` metres is fixed. Raises
    `InputError` for a goal that no plan can reach.
    """
    if not longest_item > 0:
        raise InputError(f"longest_item must be over 0 metres, not {longest_item:g}")
    room = _Room(SupportTree(scene, basis), longest_item)
    tree, chosen = room.tree, only.choose(room.tree)
    moves: dict[int, str | int] = {}
    left_behind = []
    if clear is not None:
        base, place, wanted = room.find(clear), room.place(onto), set(chosen)
        if base == place:
            raise InputError(f"{clear!r} cannot be cleared onto itself: name another place")
        for each in filter(wanted.__contains__, room.lying_on(base)):
            if room.why_stuck(each):
                left_behind.append(each)
            else:
                moves[each] = place
    moves |= {room.item(item): room.place(place) for item, place in (put or {}).items()}
    fetched = [] if fetch is None else [room.item(fetch)]
    for each in fetched:
        moves.pop(each, None)

    places = [place for place in moves.values() if isinstance(place, int)]
    held = [each.id for each in tree.things.values() if each.ground == HELD]
    ids = tree.with_supporters([*chosen, *moves, *fetched, *places, *held])
    # Whatever the filter says, an item cannot be picked up before what lies on it.
    ids += [load for each in ids if room.is_item(each) for load in tree.carried_by(each)]
    names = {each: object_name(tree.things[each]) for each in sorted(ids)}
    goal = [f"(on {names[item]} {room.name(place)})" for item, place in moves.items()]
    goal += [f"(holding {names[each]})" for each in fetched]
    objects = {name: each for each, name in names.items()}
    return Problem(objects, *_start(room, names), goal, left_behind)


class _Room:
    def __init__(self, tree: SupportTree, longest_item: float) -> None:
        self.tree, self._longest_item = tree, longest_item

    def is_item(self, thing_id: int) -> bool:
        return not self._why_fixed(self.tree.things[thing_id])

    def base_of(self, thing_id: int) -> str | int:
        support = self.tree.supports.get(thing_id)
        return (
            support.base if support and not support.is_part else self.tree.things[thing_id].ground
        )

    def name(self, base: str | int) -> str:
        return base if isinstance(base, str) else object_name(self.tree.things[base])

    def find(self, pattern: str | int) -> str | int:
        """An object's id, or the name of a surface that belongs to none."""
        return self.tree.ground_named(pattern) or the_one(self.tree, pattern)

    def lying_on(self, base: str | int) -> list[int]:
        """With whatever is stacked on those things, unless they are fixed."""
        found = [each for each in self.tree.things if self.base_of(each) == base]
        for each in found:
            found += self.tree.loads[each] if self.is_item(each) else ()
        return found

    def why_stuck(self, thing_id: int) -> str:
        things = self.tree.things
        if reason := self._why_fixed(things[thing_id]):
            return reason
        if self.base_of(thing_id) == NOTHING:
            return "nothing has been seen to support it"
        fixed = [each for each in self.tree.carried_by(thing_id) if not self.is_item(each)]
        return f"the {spoken(things[fixed[0]])} is on it, and is fixed" if fixed else ""

    def item(self, pattern: str | int) -> int:
        found = the_one(self.tree, pattern)
        if self.base_of(found) != HELD and (reason := self.why_stuck(found)):
            raise InputError(f"the {spoken(self.tree.things[found])} cannot be moved: {reason}")
        return found

    def place(self, pattern: str | int) -> str | int:
        found = self.find(pattern)
        if isinstance(found, int) and (self.is_item(found) or found not in self.tree.tops):
            thing = spoken(self.tree.things[found])
            raise InputError(f"nothing can be put on the {thing}: it has no fixed, level top")
        return found

    def _why_fixed(self, thing: Thing) -> str:
        if thing.ground == HELD:
            return ""
        if thing.label in _NEVER_CARRIED:
            return f"no {thing.label} is ever picked up"
        if thing.size and max(thing.size) > self._longest_item:
            return f"it is {max(thing.size):.2f} m long, and longest_item is {self._longest_item:g}"
        return ""


def _start(room: _Room, names: Mapping[int, str]) -> tuple[dict[str, list[str]], list[str]]:
    """The names of each type, and the facts that hold now."""
    tree, grounds = room.tree, [FLOOR, *room.tree.levels]
    items = [each for each in names if room.is_item(each)]
    fixed = [each for each in names if not room.is_item(each)]
    facts = [] if HELD in map(room.base_of, items) else ["(hand_empty)"]
    for each in items:
        name, base, load = names[each], room.base_of(each), len(tree.loads[each])
        if base == HELD:
            facts.append(f"(holding {name})")
        elif base != NOTHING:
            facts.append(f"(on {name} {room.name(base)})")
        facts.append(f"(carries {name} n{load})" if load else f"(clear {name})")
    places = [*grounds, *(names[each] for each in fixed if each in tree.tops)]
    facts += [f"(has_surface {place})" for place in places]
    loads = range(1, max([1, *(len(tree.loads[each]) for each in items)]) + 1)
    facts += [f"(one_less n{load} n{load - 1})" if load > 1 else "(is_one n1)" for load in loads]
    types = {
        "item": [names[each] for each in items],
        "fixed": [*grounds, *(names[each] for each in fixed)],
        "count": [f"n{load}" for load in loads],
    }
    return types, facts
