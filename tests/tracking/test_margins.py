from dataclasses import replace

import numpy as np

from sgg_perception.frame import Frame
from sgg_perception.graph import Edge, Node, SceneGraph
from tests.geometry.rendering import standing
from tests.tracking.scripts import builder, play, view

BLANK = np.zeros((400, 400, 3), np.uint8)


def watch(places, stated=lambda step: ()):
    """The graphs of a cup at each of these places, beside a bowl centred on (200, 200)."""
    scene, graphs = builder(), []
    for step, (x, y) in enumerate(places):
        cup = Node(0, "cup", 0.95, (x - 30, y - 30, x + 30, y + 30))
        seen = SceneGraph(
            400, 400, (cup, Node(1, "bowl", 0.95, (170, 170, 230, 230))), stated(step)
        )
        graphs.append(scene(seen, Frame(BLANK, step * 10**8, stream="camera")))
    return graphs


def about_the_cup(graph):
    return {edge.predicate for edge in graph.edges if edge.subject == 1}


def test_a_pair_on_the_border_between_predicates_does_not_flicker():
    graphs = watch(([(137, 142)] * 10 + [(144, 134)] * 10) * 2)
    assert {frozenset(about_the_cup(graph)) for graph in graphs} == {frozenset({"left_of", "far"})}


def test_a_slow_move_hands_over_from_one_direction_to_the_next():
    angles = np.linspace(0, np.pi, 60)
    graphs = watch(zip(200 - 150 * np.cos(angles), 200 - 150 * np.sin(angles), strict=True))
    assert all(len(about_the_cup(graph) - {"far"}) == 1 for graph in graphs)
    told = [(e.kind, e.predicate) for g in graphs[1:] for e in g.events if e.subject == 1]
    assert told == [
        ("relation_removed", "left_of"),
        ("relation_added", "above"),
        ("relation_removed", "above"),
        ("relation_added", "right_of"),
    ]


def test_a_weak_relation_between_resting_objects_is_held_but_yields_to_a_firm_opposite():
    def stated(step):
        return {0: (Edge(0, "on", 1, 0.35),)}.get(step, (Edge(1, "on", 0, 0.9),) * (step > 15))

    graphs = watch([(200, 170)] * 25, stated)
    on = [[edge[:3] for edge in graph.edges if edge.predicate == "on"] for graph in graphs]
    assert on == [[(1, "on", 2)]] * 19 + [[(2, "on", 1)]] * 6


def test_lifting_an_object_ends_its_on_within_half_a_second():
    cup = standing("cup", 0, 1.5)
    graphs = play([view(cup)] * 6 + [view(replace(cup, centre=(0, 1.5, 0.91)))] * 3, 6)
    told = {(e.kind, e.predicate) for g in graphs[6:] for e in g.events if e.basis == "metric"}
    assert {("relation_removed", "on"), ("relation_added", "above")} <= told
    assert len(graphs[-1].nodes) == 2


def test_pairs_do_not_take_turns_at_the_limit_on_edges():
    random, scene, published = np.random.default_rng(0), builder(max_geometric_edges=60), set()
    corners = np.array([(x, y) for x in (0, 150, 300) for y in (0, 150, 300)], float)
    for step in range(20):
        jittered = corners + random.uniform(0, 3, corners.shape)
        nodes = tuple(Node(i, "cup", 0.95, (*xy, *xy + 40)) for i, xy in enumerate(jittered))
        graph = scene(SceneGraph(400, 400, nodes), Frame(BLANK, step * 10**8, stream="camera"))
        published.add(frozenset(edge[:3] for edge in graph.edges))
    assert [len(edges) for edges in published] == [60]
