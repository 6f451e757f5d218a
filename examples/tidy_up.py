#!/usr/bin/env python3
"""A planner that gathers the small things on a table at one of its corners.

Run it beside a node that has depth and a target_frame: python3 examples/tidy_up.py
It has no arm, so it only says what it would do. Give `tidy_up` yours, and it moves things.
"""

import sys
from math import dist

import rclpy

from sgg_perception.errors import SggError
from sgg_perception.ros.client import SceneClient

WIDEST_GRIP = 0.15
MARGIN = 0.03


def tidy_up(scene, arm=None):
    """`arm` has `pick(points)` and `place(position)`. Returns the places, by the objects' ids."""
    tables = scene.find_objects("table", limit=1)
    if not tables:
        say("I have seen no table yet")
        return {}
    table, plan, promised = tables[0], {}, []
    corner = table.footprint[0]
    for thing in scene.find_objects(on=table.id, near=corner):
        name = f"the {thing.colour} {thing.label} #{thing.id}"
        if scene.find_objects(on=thing.id):
            say(f"{name} stays, as something is on it")
        elif thing.size[1] > WIDEST_GRIP:
            say(f"{name} stays, as it is too wide to grip")
        elif (place := nearer_place(scene, thing, corner, promised)) is None:
            say(f"{name} stays, as no nearer place is free")
        else:
            say(f"{name} goes to ({place[0]:.2f}, {place[1]:.2f}, {place[2]:.2f})")
            plan[thing.id] = place
            if arm is None:  # The world does not learn of a move that is only planned.
                promised.append((place, thing.size[0]))
            else:
                arm.pick(scene.object_points(thing.id))
                scene.hold(thing.id)
                arm.place(place)
                scene.put_down(thing.id, place)
    return plan


def nearer_place(scene, thing, corner, promised):
    for place in scene.free_places(thing.size[:2], on=thing.on, margin=MARGIN, near=corner):
        is_nearer = dist(place.position[:2], corner) < dist(thing.position[:2], corner) - MARGIN
        is_clear = all(
            dist(place.position, other) > 0.71 * (length + thing.size[0]) + MARGIN
            for other, length in promised
        )
        if is_nearer and is_clear:
            return place.position
    return None


def say(text):
    print(f"tidy-up: {text}", flush=True)


if __name__ == "__main__":
    rclpy.init()
    try:
        tidy_up(SceneClient(rclpy.create_node("tidy_up")))
    except SggError as error:
        sys.exit(str(error))
