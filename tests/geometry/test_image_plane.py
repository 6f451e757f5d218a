from itertools import permutations

import numpy as np
import pytest

from sgg_perception.config import Config
from sgg_perception.geometry.image_plane import pair_edges
from sgg_perception.geometry.scene_relations import Relations
from sgg_perception.graph import Edge, Node

DEFAULTS = Config()
TABLE, CUP, FAR_CUP = (100, 200, 500, 400), (280, 150, 320, 210), (600, 10, 630, 50)


def image_edges(nodes, said, config):
    return Relations(nodes, said, None, config).edges()


def nodes_of(*boxes):
    return [Node(index, "thing", 1.0, tuple(box)) for index, box in enumerate(boxes)]


def triplets(edges, source):
    return {edge[:3] for edge in edges if edge.source == source}


def random_boxes(seed, count):
    rng = np.random.default_rng(seed)
    corners = rng.integers(0, 12, (count, 2)) * 40  # A coarse grid, so that ties are common.
    return np.c_[corners, corners + rng.integers(1, 4, (count, 2)) * 40].tolist()


@pytest.mark.parametrize(
    ("dx", "dy", "forward", "back"),
    [
        (50, 10, "right_of", "left_of"),
        (-50, 10, "left_of", "right_of"),
        (10, -50, "above", "below"),
        (10, 50, "below", "above"),
        (50, -50, "right_of", "left_of"),
    ],
)
def test_directions_read_as_sentences(dx, dy, forward, back):
    nodes = [
        Node(7, "cup", 0.5, (100 + dx, 100 + dy, 110 + dx, 110 + dy)),
        Node(3, "unknown", 0.8, (100, 100, 110, 110), unknown=True),
    ]
    expected = [(7, forward, 3), (3, back, 7), (7, "far", 3), (3, "far", 7)]
    assert sorted(image_edges(nodes, (), DEFAULTS)) == sorted(
        Edge(*e, 0.4, "geometry") for e in expected
    )


def test_one_centroid_has_no_direction():
    edges = image_edges(nodes_of((0, 0, 10, 10), (2, 2, 8, 8)), (), DEFAULTS)
    assert triplets(edges, "geometry") == {(0, "near", 1), (1, "near", 0)}


@pytest.mark.parametrize("boxes", [[], [CUP]])
def test_no_pairs_no_edges(boxes):
    assert image_edges(nodes_of(*boxes), [Edge(0, "on", 0, 1), Edge(0, "on", 5, 1)], DEFAULTS) == ()


@pytest.mark.parametrize(("rule", "cup_to_table"), [("symmetric", "near"), ("paper", "far")])
def test_near_rules(rule, cup_to_table):
    edges = image_edges(nodes_of(TABLE, CUP), (), Config(near_rule=rule))
    assert {(0, "near", 1), (1, cup_to_table, 0)} <= triplets(edges, "geometry")


@pytest.mark.parametrize("seed", range(20))
def test_mirroring_swaps_only_left_and_right(seed):
    boxes = random_boxes(seed, 12)
    mirrored = [(640 - x1, y0, 640 - x0, y1) for x0, y0, x1, y1 in boxes]
    rng = np.random.default_rng(seed)
    words = ["on", "under", "holding", "next_to", "behind", "above"]
    said = [Edge(a, str(rng.choice(words)), b, rng.random()) for a, b in permutations(range(12), 2)]
    swap = {"left_of": "right_of", "right_of": "left_of"}
    edges = image_edges(nodes_of(*boxes), said, DEFAULTS)
    swapped = tuple(e._replace(predicate=swap.get(e.predicate, e.predicate)) for e in edges)
    assert image_edges(nodes_of(*mirrored), said, DEFAULTS) == swapped != edges


@pytest.mark.parametrize("seed", range(5))
def test_reversing_a_pair_gives_the_opposite(seed):
    found = triplets(image_edges(nodes_of(*random_boxes(seed, 15)), (), DEFAULTS), "geometry")
    reverse = {"left_of": "right_of", "right_of": "left_of", "above": "below", "below": "above"}
    assert {(b, reverse.get(word, word), a) for a, word, b in found} == found
    assert len(found) > 400


@pytest.mark.parametrize(("cap", "pairs"), [(0, set()), (4, {(1, 2)}), (8, {(1, 2), (0, 1)})])
def test_the_cap_keeps_the_nearest_pairs(cap, pairs):
    nodes = nodes_of((0, 0, 10, 10), (100, 0, 110, 10), (120, 0, 130, 10))
    edges = image_edges(nodes, (), Config(max_geometric_edges=cap))
    assert len(edges) == cap
    assert {(e.subject, e.object) for e in edges if e.subject < e.object} == pairs


def test_a_triplet_is_sent_once():
    said = [Edge(1, "above", 0, 0.6), Edge(1, "above", 0, 0.9)]
    edges = image_edges(nodes_of(TABLE, CUP), said, DEFAULTS)
    assert [edge for edge in edges if edge[:3] == (1, "above", 0)] == [said[1]]


@pytest.mark.parametrize(
    ("triplet", "kept"),
    [
        ((1, "on", 0), True),
        ((0, "under", 1), True),
        ((2, "on", 0), False),
        ((0, "holding", 2), False),
        ((0, "above", 2), False),
        ((0, "above", 1), False),
        ((2, "under", 0), False),
        ((2, "near", 0), False),
        ((2, "next_to", 0), False),
        ((2, "behind", 0), True),
        ((2, "painted_by", 0), True),
    ],
)
def test_boxes_overrule_the_model(triplet, kept):
    nodes, said = nodes_of(TABLE, CUP, FAR_CUP), [Edge(*triplet, 0.9)]
    assert (triplet in triplets(image_edges(nodes, said, DEFAULTS), "model")) == kept
    assert triplet in triplets(image_edges(nodes, said, Config(refine_relations=False)), "model")


@pytest.mark.parametrize(
    ("weaker", "stronger", "both"),
    [
        ((1, "on", 0), (0, "on", 1), False),
        ((1, "in", 0), (0, "sitting_on", 1), False),
        ((0, "under", 1), (0, "on", 1), False),
        ((1, "under", 0), (0, "under", 1), False),
        ((1, "holding", 0), (0, "holding", 1), False),
        ((1, "next_to", 0), (0, "on", 1), False),
        ((0, "on", 1), (1, "behind", 0), False),
        ((1, "in_front_of", 0), (0, "in_front_of", 1), False),
        ((1, "under", 0), (0, "on", 1), True),
        ((1, "behind", 0), (0, "in_front_of", 1), True),
        ((1, "next_to", 0), (0, "next_to", 1), True),
    ],
)
def test_the_weaker_of_two_contradicting_edges_goes(weaker, stronger, both):
    nodes = nodes_of((0, 0, 50, 50), (10, 10, 60, 60))
    edges = image_edges(nodes, [Edge(*weaker, 0.5), Edge(*stronger, 0.6)], DEFAULTS)
    assert triplets(edges, "model") == ({weaker, stronger} if both else {stronger})


def test_nothing_rests_on_itself_through_others():
    said = [Edge(0, "on", 1, 0.9), Edge(1, "on", 2, 0.5), Edge(2, "on", 0, 0.7)]
    edges = image_edges(nodes_of(*[(i, i, 50 + i, 50 + i) for i in range(3)]), said, DEFAULTS)
    assert triplets(edges, "model") == {(0, "on", 1), (2, "on", 0)}


def test_benchmarks_get_one_edge_a_pair():
    said = [Edge(1, "near", 0, 0.2), Edge(1, "on", 0, 0.8), Edge(2, "on", 0, 0.7)]
    edges = pair_edges(nodes_of(TABLE, CUP, FAR_CUP), said, DEFAULTS)
    by_pair = {(edge.subject, edge.object): edge for edge in edges}
    assert len(edges) == len(by_pair) == 6
    assert by_pair[1, 0] == said[1]
    assert by_pair[2, 0] == Edge(2, "right_of", 0, 0.7, "geometry")
    assert by_pair[0, 1] == Edge(0, "below", 1, 0.0, "geometry")
