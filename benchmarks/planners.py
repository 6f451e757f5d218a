"""The size and cost of what planners read: python -m benchmarks.planners DATA CACHE

CACHE is a folder for the model's regions, so that a second run needs no model.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.tracking.recordings import CachedModel
from sgg_perception import Config, Pipeline
from sgg_perception.io.inputs import read_frames
from sgg_perception.planning import describe, to_problem, to_sentences, world_to_sentences
from tests.planning.places import warehouse


def milliseconds(work):
    started = time.process_time()
    for _ in range(3):
        work()
    return (time.process_time() - started) / 3 * 1e3


def report(name, scene, objects, sentences, table):
    text = describe(scene)
    print(
        f"{name}: {len(objects)} objects, {text.count('#')} listed in {len(text.split())} words "
        f"({len(text)} characters), against {len(' '.join(sentences).split())} in sentences; "
        f"describe {milliseconds(lambda: describe(scene)):.1f} ms, "
        f"to_problem {milliseconds(lambda: str(to_problem(scene, clear=table))):.1f} ms"
    )


def main(data, cache):
    pipeline = Pipeline(Config(target_frame="map"), model=CachedModel(cache))
    frames = read_frames(data / "bags" / "kitchen", pipeline.config)
    *_, graph = (pipeline(replace(frame, stream="kitchen")) for frame in frames)
    table = next(node.id for node in graph.nodes if node.label == "dining table")
    report("kitchen, last graph", graph, graph.nodes, to_sentences(graph, "any"), table)
    world, table = pipeline.world.state(), pipeline.world.find("dining table")[0].id
    report("kitchen, world", world, world.objects + world.parts, world_to_sentences(world), table)
    for world in map(warehouse, (1000, 10_000)):
        report("generated world", world, world.objects, world_to_sentences(world), 1)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
