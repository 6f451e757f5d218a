"""How steady one camera's graphs are in a room where the furniture stays where it is."""

from collections import defaultdict
from math import dist

import numpy as np

from sgg_perception.geometry.class_facts import FLOOR_STANDING, LONGEST_SIDE, TABLES

FOUND_NS = 2e9
"""A node counts as found once it has been in the graph for this long."""
MUGS = (0.24, 1.63, 0.80), (-0.72, 1.75, 0.81)


def found_nodes(graphs):
    """Each graph, with its found nodes by id."""
    born = {}
    for graph in graphs:
        ages = [
            graph.stamp_ns - born.setdefault((graph.epoch, n.id), graph.stamp_ns)
            for n in graph.nodes
        ]
        yield graph, {n.id: n for n, age in zip(graph.nodes, ages, strict=True) if age > FOUND_NS}


def score_graphs(graphs):
    sizes, steps, too_large, events, late, lifted = {}, [], 0, 0, 0, 0
    for graph, found in found_nodes(graphs):
        for node in graph.nodes:
            if node.visible and node.size:
                key = graph.epoch, node.id
                steps.append(abs(np.subtract(node.size, sizes.get(key, node.size))).max())
                sizes[key] = node.size
                too_large += max(node.size) > LONGEST_SIDE.get(node.label, np.inf)
        related = [event for event in graph.events if event.predicate]
        events += len(related)
        late += sum({event.subject, event.object} <= found.keys() for event in related)
        labels = {node.id: node.label for node in graph.nodes}
        lifted += sum(
            labels[edge.subject] in FLOOR_STANDING and labels[edge.object] in TABLES
            for edge in graph.edges
            if (edge.basis, edge.predicate) == ("metric", "on")
        )
    print(
        f"  graph: {events} relation events, {late} of them between found nodes; furniture is on a "
        f"table {lifted} times. Of {len(steps)} sightings, a size jumps by over 10 cm in "
        f"{np.mean(np.greater(steps, 0.1)):.1%}, and {too_large} are too large for their label"
    )


def score_kitchen_nodes(graphs):
    """The ranges over which the found tables, chairs and books wander, and the ids of the mugs."""
    boxes, mugs = defaultdict(list), [set() for _ in MUGS]
    for _, found in found_nodes(graphs):
        for node in (node for node in found.values() if node.size):
            boxes[node.label, node.id].append((*node.position, *node.size))
            for place, ids in zip(MUGS, mugs, strict=True):
                if dist(place, node.position) < 0.08:
                    ids.add(node.id)
    for (label, number), seen in sorted(boxes.items()):
        if label in ("dining table", "chair", "book"):
            print(
                f"    {label} {number}: ends at {np.round(seen[-1][3:], 2)} m; its centre spans "
                f"{np.ptp(seen, 0)[:3].round(2)} and its size {np.ptp(seen, 0)[3:].round(2)}"
            )
    print(f"    the mugs' ids: {mugs}")
