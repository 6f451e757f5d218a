"""Scripted scenes in which one thing changes, and how long a graph takes to show it."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from sgg_perception.config import Config
from sgg_perception.detections import Detections
from sgg_perception.scene import SceneBuilder
from tests.geometry.rendering import FLOOR, WALL, render, standing, table

ROOM = (FLOOR, WALL, table())
CUP = standing("cup", -0.35, 1.5)
BOTTLE = standing("bottle", 0.1, 1.5, (0.08, 0.08, 0.2), colour=(30, 60, 220))
SENSORS = {
    "colour": {"depth": None, "intrinsics": None, "pose": None},
    "depth": {"pose": None},
    "pose": {},
}


@cache
def view(*things, **camera):
    return render((*ROOM, *things), **camera)


BOTH = view(CUP, BOTTLE)
AWAY = view(CUP, BOTTLE, target=(3, 1.0, 0.8))


def altered(shot, label, /, **changes):
    """The same frame, with one detection changed, or dropped if there are no changes."""
    nodes = [replace(n, **changes) if n.label == label else n for n in shot.seen.nodes]
    kept = tuple(node for node in nodes if changes or node.label != label)
    return replace(shot, seen=replace(shot.seen, nodes=kept))


def happenings(graphs):
    return [(e.kind, e.subject_label) for g in graphs for e in g.events if e.object is None]


def node(graph, label):
    (found,) = [node for node in graph.nodes if node.label == label]
    return found


def rigid(shift=(0, 0, 0), turn=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_rotvec(turn).as_matrix(), shift
    return matrix


def moved(thing, x):
    return replace(thing, centre=(x, *thing.centre[1:]))


class GraphFedBuilder(SceneBuilder):
    """Takes its detections as a graph, which is easier to write by hand than columns."""

    def __call__(self, seen, frame):
        detections = Detections.from_nodes(seen.nodes, seen.edges)
        stamps = np.full(len(detections), frame.stamp_ns)
        return super().__call__(detections.updated(last_seen_ns=stamps), frame)


def builder(**settings):
    """A builder that knows no taught objects, wherever it runs."""
    return GraphFedBuilder(Config(**{"taught_file": "/nonexistent/taught.json", **settings}))


def play(views, rate, sensor="pose", scene=None, start=0):
    """One graph for each view."""
    scene = scene or builder()
    return [scene(*v.at(start + i / rate, **SENSORS[sensor])) for i, v in enumerate(views)]


def ids(graph, visible=True):
    return {node.label: node.id for node in graph.nodes if node.visible or not visible}


def holds(graph, subject, predicate, other, basis="image"):
    return any(e[:3] == (subject, predicate, other) and e.basis == basis for e in graph.edges)


def _is_moved(graph, was, sensor):
    cup, bottle = was["cup"], was["bottle"]
    right = holds(graph, cup, "right_of", bottle) and not holds(graph, cup, "left_of", bottle)
    near = sensor == "colour" or holds(graph, cup, "near", bottle, "metric")
    return ids(graph) == was and right and near


def _is_removed(graph, was, sensor):
    return any(e.kind == "gone" and e.subject == was["cup"] for e in graph.events)


def _is_replaced(graph, was, sensor):
    return set(ids(graph)) == {"bowl", "bottle", "dining table"}


def _has_traded(graph, was, sensor):
    return ids(graph) == was and holds(graph, was["cup"], "right_of", was["bottle"])


# What the scene becomes, and whether a graph shows that.
CHANGES = {
    "moved": ((moved(CUP, 0.35), BOTTLE), _is_moved),
    "removed": ((BOTTLE,), _is_removed),
    "replaced": ((replace(CUP, label="bowl", colour=(40, 200, 60)), BOTTLE), _is_replaced),
    "replaced by a look-alike": ((replace(CUP, label="bowl"), BOTTLE), _is_replaced),
    "traded places": ((moved(CUP, 0.1), moved(BOTTLE, -0.35)), _has_traded),
}


def delay(change, rate, sensor):
    """Seconds from the last frame of the old scene to the graph that shows the new, or inf."""
    things, shows = CHANGES[change]
    before = 2 * rate
    graphs = play([view(CUP, BOTTLE)] * before + [view(*things)] * 3 * rate, rate, sensor)
    was = ids(graphs[before - 1])
    late = (i for i, graph in enumerate(graphs[before:], 1) if shows(graph, was, sensor))
    return next(late, float("inf")) / rate
