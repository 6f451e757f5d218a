"""The world as JSON, for a PDDL planner and for a language model."""

from __future__ import annotations

import json
from dataclasses import asdict, replace

from sgg_perception.planning.filtering import EVERYTHING, Filter, kept_ids
from sgg_perception.planning.formats import Pddl
from sgg_perception.planning.names import class_fact, object_name, spoken
from sgg_perception.world_state import WorldObject, WorldState

VERSION = 1


def world_to_json(world: WorldState) -> str:
    return json.dumps({"version": VERSION, **asdict(world)})


def world_to_pddl(world: WorldState, *, only: Filter = EVERYTHING) -> Pddl:
    """Facts such as `(is_cup cup_3)`, `(on cup_3 dining_table_1)` and `(clear cup_3)`."""
    carriers = {each.on for each in world.objects}  # What is filtered out still lies there.
    world = _chosen(world, only)
    names = {each.id: object_name(each) for each in (*world.objects, *world.parts)}
    tops = {surface.object for surface in world.surfaces}
    floors = {surface.id for surface in world.surfaces if surface.is_floor}
    facts = []
    for each in world.objects:
        name = names[each.id]
        facts.append(class_fact(each))
        if each.on in names:
            facts.append(f"({'in' if each.inside else 'on'} {name} {names[each.on]})")
        holds = {
            f"colour_{each.colour}": True,
            "on_floor": each.surface in floors,
            "clear": each.id not in carriers,
            "has_surface": each.id in tops,
            "held": each.status == "held",
        }
        facts += [f"({predicate} {name})" for predicate, is_true in holds.items() if is_true]
    for part in world.parts:
        facts.append(class_fact(part))
        if part.part_of in names:
            facts.append(f"(part_of {names[part.id]} {names[part.part_of]})")
    return Pddl({name: number for number, name in names.items()}, facts)


def world_to_sentences(world: WorldState, *, only: Filter = EVERYTHING) -> list[str]:
    """A sentence for each object and each surface."""
    world = _chosen(world, only)
    names = {each.id: spoken(each) for each in (*world.objects, *world.parts)}
    surfaces = {
        each.id: "the floor" if each.is_floor else f"surface {each.id}" for each in world.surfaces
    }

    def place(each: WorldObject) -> str:
        if each.status == "held":
            return "is held by the robot"
        support = ""
        if each.part_of in names:
            support = f" a part of the {names[each.part_of]}"
        elif each.on in names:
            support = f" {'in' if each.inside else 'on'} the {names[each.on]}"
        elif each.surface in surfaces:
            support = f" on {surfaces[each.surface]}"
        x, y, z = each.position
        return f"is{support} at ({x:.2f}, {y:.2f}, {z:.2f}) m in {world.frame}"

    sentences = []
    for each in (*world.objects, *world.parts):
        size = " x ".join(f"{side:.2f}" for side in each.size)
        sentences.append(f"The {each.colour} {names[each.id]}, {size} m, {place(each)}.")
    for surface in world.surfaces:
        kind = "is floor" if surface.is_floor else "is level"
        if surface.object in names:
            kind = f"belongs to the {names[surface.object]}"
        sentences.append(f"Surface {surface.id}, at a height of {surface.height:.2f} m, {kind}.")
    return sentences


def _chosen(world: WorldState, only: Filter) -> WorldState:
    """With the surfaces that the kept objects have or stand on."""
    if only is EVERYTHING:
        return world
    ids = kept_ids(world, only)
    objects = tuple(each for each in world.objects if each.id in ids)
    stood_on = {each.surface for each in objects}
    surfaces = tuple(each for each in world.surfaces if each.id in stood_on or each.object in ids)
    parts = tuple(each for each in world.parts if each.id in ids)
    return replace(world, objects=objects, surfaces=surfaces, parts=parts)
