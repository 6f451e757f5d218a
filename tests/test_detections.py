from dataclasses import replace

import numpy as np
import pytest

from sgg_perception.detections import Detections
from sgg_perception.graph import Edge, Evidence, Node

LOOK, MASK = np.float32([0.6, 0.8]), np.eye(4, dtype=np.float32)
NODES = (
    Node(7, "cup", 0.9, (1, 2, 3, 4), appearance=LOOK, soft_mask=MASK, last_seen_ns=2**62),
    Node(3, "unknown", 0.4, (5, 6, 7, 8), True, Evidence(0.1, 0.7, 0.2), "bowl"),
    Node(5, "plug", 0.6, (0, 0, 9, 9), source="taught"),
)
EDGES = Edge(7, "on", 5, 0.8), Edge(3, "next_to", 7, 0.2)
THREE = Detections.from_nodes(NODES, EDGES)


def test_rows_are_nodes():
    assert THREE.nodes == NODES and THREE.edges(0) == EDGES and THREE.edges(0.5) == EDGES[:1]
    first, second, _ = THREE.nodes
    assert (first.appearance == LOOK).all() and (first.soft_mask == MASK).all()
    assert second.appearance is None and second.soft_mask is None


@pytest.mark.parametrize(("rows", "order"), [([2, 0], [2, 0]), (THREE.score > 0.5, [0, 2])])
def test_a_selection_takes_its_relations_along(rows, order):
    assert THREE[rows].nodes == tuple(NODES[row] for row in order)
    assert THREE[rows].edges(0) == EDGES[:1]
    assert THREE[[]].nodes == Detections().nodes == ()


def test_sets_join_though_one_has_no_masks():
    bare = Detections.from_nodes([replace(NODES[2], id=9)])
    for joined, row in (THREE + bare, 0), (bare + THREE, 1):
        assert len(joined) == 4 and joined.edges(0) == EDGES
        assert (joined.nodes[row].soft_mask == MASK).all()


@pytest.mark.parametrize(
    ("name", "values"),
    [("score", np.ones(2)), ("unknown", np.ones(3)), ("predicate_prob", np.ones((3, 2)))],
)
def test_a_column_that_does_not_fit_is_refused_by_name(name, values):
    with pytest.raises(ValueError, match=name):
        THREE.updated(**{name: values})
    with pytest.raises(ValueError, match=name):
        Detections(box=THREE.box, **{name: values})
