"""What scoring and the report cost, on inputs of the usual size and of ten times that.

    python -m benchmarks.scoring [--only TEXT]

Times are CPU seconds in this process, without imports and without any model. Each photograph has
14 true objects of 200 classes and 13 true relations. Each graph has 22 nodes with masks, and about
a thousand edges.
"""

import argparse
import time
from contextlib import redirect_stdout
from dataclasses import replace
from io import StringIO
from itertools import permutations
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import pycocotools.cocoeval  # noqa: F401 (or the first case would pay for it)
from skimage import data

from sgg_perception import Config, Frame
from sgg_perception.cli import main as sgg
from sgg_perception.evaluation.true_boxes import TrueBoxes
from sgg_perception.evaluation.world_scores import evaluate_world
from sgg_perception.fixtures import DEFAULT_CLASSES
from sgg_perception.graph import Edge, Node, SceneGraph
from sgg_perception.io.annotations import AnnotatedImage, write_annotations
from sgg_perception.io.graph_json import graph_to_json
from sgg_perception.io.inputs import Input
from sgg_perception.offline.job import Job, Outputs
from sgg_perception.offline.report import Report, metrics  # noqa: F401
from sgg_perception.offline.sinks import Result
from sgg_perception.offline.summary import Summary
from sgg_perception.world_state import WorldObject, WorldState

NODES, TRUE_OBJECTS, SCENES = 22, 14, 50
LABELS = [*DEFAULT_CLASSES[:80], *(f"thing {number}" for number in range(120))]
PICTURE = cv2.resize(data.coffee(), (640, 480))
DISC = cv2.circle(np.zeros((28, 28), np.float32), (14, 14), 12, 1, cv2.FILLED)


def scene(seed):
    """A graph, and annotations that it partly meets."""
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, (480, 320), (NODES, 2))
    boxes = np.hstack([corners, corners + rng.uniform(30, 160, (NODES, 2))])
    labels = rng.choice(LABELS, NODES).tolist()
    names = [label if label in DEFAULT_CLASSES else "unknown" for label in labels]
    nodes = [
        Node(n, name, rng.random(), tuple(box), name == "unknown", soft_mask=DISC)
        for n, (name, box) in enumerate(zip(names, boxes.tolist(), strict=True))
    ]
    edges = [Edge(n, "on", n + 1, rng.random()) for n in range(NODES - 1)]
    for a, b in permutations(range(NODES), 2):
        words = ("left_of", "above") if a < b else ("right_of", "below")
        edges += [Edge(a, word, b, rng.random(), "geometry") for word in words]
    true_boxes = np.float32(boxes + rng.uniform(-14, 14, boxes.shape))[:TRUE_OBJECTS]
    relations = [(n, "on", n + 1) for n in range(TRUE_OBJECTS - 1)]
    crowd = np.zeros(TRUE_OBJECTS, bool)
    image = AnnotatedImage(Path(), 640, 480, true_boxes, labels[:TRUE_OBJECTS], crowd, relations)
    return SceneGraph(640, 480, tuple(nodes), tuple(edges), classes=DEFAULT_CLASSES), image


def photographs(folder, count):
    """Writes truth.json, and returns the graphs."""
    scenes, paths = list(map(scene, range(SCENES))), [folder / f"{n}.jpg" for n in range(count)]
    pairs = [(*scenes[n % SCENES], path) for n, path in enumerate(paths)]
    write_annotations(folder / "truth.json", [replace(one, path=path) for _, one, path in pairs])
    return [replace(graph, source=str(path)) for graph, _, path in pairs]


def report(folder, graphs, frame, truth=None):
    path = folder / "report.html"
    job = Job([Input(folder, "bag")], Outputs(report=path), Config(), truth=truth)
    sink = Report(path, job, Summary())
    for number, graph in enumerate(graphs):
        result = Result(number, frame, graph, 1.0)
        sink.write(result, sink.render(result))
    sink.finish()
    return f"a page of {path.stat().st_size / 1e6:.0f} MB"


def report_of_a_bag(folder, frames):
    graphs = [replace(scene(0)[0], epoch=1)] * frames
    return lambda: report(folder, graphs, Frame(PICTURE, stream="camera"))


def report_of_photographs(folder, count):
    graphs = photographs(folder, count)
    return lambda: report(folder, graphs, Frame(PICTURE), folder / "truth.json")


def eval_of_graphs(folder, count):
    lines = folder / "run.jsonl"
    lines.write_text("".join(f"{graph_to_json(one)}\n" for one in photographs(folder, count)))
    return lambda: sgg(["eval", str(folder / "truth.json"), str(lines)], standalone_mode=False)


def eval_of_a_world(_, count):
    rng, fields = np.random.default_rng(0), ((), None, False, None, "red", "present", 1, 0, 0)
    places = rng.uniform(0, (count**0.5 / 2, count**0.5 / 2, 1.5), (count, 3))
    boxes = list(zip(places.tolist(), rng.uniform(0.05, 0.5, (count, 3)).tolist(), strict=True))
    objects = [WorldObject(n, "cup", False, *box, 0.1, *fields) for n, box in enumerate(boxes)]
    true = [{"label": "cup", "centre": place, "size": size, "yaw": 0} for place, size in boxes]
    world, truth = WorldState("map", 0, tuple(objects), ()), TrueBoxes(frame="map", objects=true)
    return lambda: evaluate_world(world, truth) and None


CASES = (
    (report_of_a_bag, 1000, "frames"),
    (report_of_photographs, 100, "images"),
    (eval_of_graphs, 100, "images"),
    (eval_of_a_world, 1000, "objects"),
)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", help="run the cases whose names hold this text")
    only = parser.parse_args().only
    for case, usual, unit in CASES:
        for size in (usual, 10 * usual) if only in case.__name__ else ():
            with TemporaryDirectory() as folder:
                work, started = case(Path(folder), size), time.process_time()
                with redirect_stdout(StringIO()):
                    remark = work()
                seconds = time.process_time() - started
            said = f"{case.__name__.replace('_', ' ')}, {size:,} {unit}: {seconds:.2f} s"
            print(", ".join(filter(None, (said, remark))), flush=True)


if __name__ == "__main__":
    main()
