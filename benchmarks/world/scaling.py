"""The world's cost as it grows in size and in age: python -m benchmarks.world.scaling [--hour]"""

import gc
import pickle
import sys
import tempfile
import time
from copy import deepcopy
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil

from sgg_perception.world.contents import Contents
from sgg_perception.world.look import Look
from sgg_perception.world.model import World
from sgg_perception.world.world_file import WorldFile
from tests.geometry.rendering import standing
from tests.world.rooms import ROOM, Room

FRAMES_AN_HOUR = 5 * 3600
APPEARANCE = 1041  # As the default model has.
RANDOM = np.random.default_rng(0)


def recorded_views():
    """Of a table with twelve things, by two noisy cameras that shift a little."""
    things = [
        standing("cup", x, y, colour=(int(125 + 200 * x), 60, int(100 * y)))
        for x in (-0.5, -0.17, 0.17, 0.5)
        for y in (1.25, 1.5, 1.75)
    ]
    room, views = Room(width=640, sensor={"noise": 0.002, "holes": 0.1}), []
    room.world.update = views.append
    for step in range(4):
        eyes = {"left": (-0.7 + step / 50, 0.2, 1.6), "right": (0.8, 0.3 + step / 50, 1.5)}
        room.watch([*ROOM, *things], 3, eyes)
    return views[8:]


def feed(world, views, count):
    """Milliseconds of CPU time a frame."""
    started = time.thread_time()
    for view in islice(cycle(views), count):
        world.update(replace(view))  # A copy has nothing worked out yet.
    return 1e3 * (time.thread_time() - started) / count


def world_of(count, views):
    """The room, and copies of its objects in other rooms."""
    world = World(Contents("map"))
    feed(world, views, 30)
    originals = list(world.contents.objects.values())
    for number in range(count - len(originals)):
        room, index = divmod(number, len(originals))
        copy = deepcopy(originals[index])
        copy.shape.points += (12 + 4 * (room % 30), 4 * (room // 30), 0)
        copy.refit()
        views = RANDOM.normal(size=(3, APPEARANCE)).astype(np.float32) / APPEARANCE**0.5
        copy.look = Look(copy.look.rgb, views)
        copy.on = copy.surface = None
        world.contents.publish(copy)
        world.contents.put(copy)
        world.contents.catalogue.keep_up()
    return world


def query_costs(world):
    (table,) = world.find("table", limit=1)
    far = world.contents.last_object
    queries = {
        "label": lambda: world.find("cup"),
        "label within 3 m": lambda: world.find("cup", radius=3),
        "supporter": lambda: world.find(on=table.id),
        "colour": lambda: world.find(colour="red"),
        "likeness": lambda: world.find(like=far),
        "no match": lambda: world.find(colour="white"),
        "free places": lambda: world.free_places((0.08, 0.08), on=table.id),
    }
    for name, query in queries.items():
        started = time.thread_time()
        for _ in range(10):
            query()
        yield f"{name} {100 * (time.thread_time() - started):.1f}"


def main():
    views = recorded_views()
    worlds = {count: world_of(count, views) for count in (100, 10_000)}
    gc.freeze()
    costs = np.median([[feed(each, views, 32) for each in worlds.values()] for _ in range(7)], 0)
    for (count, world), cost in zip(worlds.items(), costs, strict=True):
        print(f"{count} objects: {cost:.2f} ms a frame; ms for", ", ".join(query_costs(world)))
    del worlds, world
    if "--hour" in sys.argv:
        watch_for_an_hour(views)


def watch_for_an_hour(views):
    """Of camera time at 5 frames a second, with a file. Each minute, a cup is forgotten."""
    with tempfile.TemporaryDirectory() as folder:
        file = WorldFile(Path(folder, "room.world"), "map", "")
        world, process = file.world, psutil.Process()
        for minute in range(1, 61):
            feed(world, views, FRAMES_AN_HOUR // 60)
            world.remove(world.find("cup", limit=1)[0].id)
            if minute % 10 == 0:
                with world.lock:
                    size = len(pickle.dumps(world.contents)) / 1e3
                print(
                    f"{minute} minutes: contents {size:.0f} kB, file "
                    f"{file.path.stat().st_size / 1e3:.0f} kB, process "
                    f"{process.memory_info().rss / 1e6:.1f} MB"
                )
        file.close()


if __name__ == "__main__":
    main()
