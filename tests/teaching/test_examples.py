from pathlib import Path
from types import SimpleNamespace

import numpy as np

from sgg_perception.graph import Node, SceneGraph
from sgg_perception.io.annotations import AnnotatedImage
from sgg_perception.teaching.examples import annotated_examples, main_object, object_in


def graph_of(*rows):
    return SceneGraph(100, 100, tuple(Node(i, "", *row) for i, row in enumerate(rows)))


def test_a_picture_is_of_what_is_central_and_not_of_the_table_under_it():
    table, thing, corner, speck = (
        (0, 0, 100, 100),
        (35, 35, 65, 65),
        (3, 3, 43, 43),
        (48, 48, 52, 52),
    )
    assert main_object(graph_of((1, table), (0.7, thing), (1, corner), (1, speck))).box == thing


def test_the_node_for_a_box_must_fit_it():
    graph = graph_of((0.2, (0, 0, 50, 50)), (0.9, (0, 0, 50, 40)), (1, (0, 0, 50, 20)))
    assert object_in(graph, np.array([0, 0, 50, 50])).id == 1
    assert object_in(graph, np.array([40, 40, 90, 90])) is None


def test_a_crowd_is_no_example():
    boxes = np.float32([(0, 0, 50, 50), (60, 60, 90, 90)])
    image = AnnotatedImage(Path("a.png"), 100, 100, boxes, ["cube"] * 2, np.array([True, False]))
    graph = graph_of(*((0.9, tuple(box)) for box in boxes))
    found = annotated_examples(SimpleNamespace(images=[image]), "cube", 5, lambda path: graph)
    assert [example.node.id for example in found] == [1]


def test_a_picture_is_of_a_fixture_only_if_it_shows_nothing_else():
    door, thing = Node(0, "door", 0.9, (20, 10, 80, 90)), Node(1, "unknown", 0.5, (40, 60, 55, 80))
    assert main_object(SceneGraph(100, 100, (door, thing))) == thing
    assert main_object(SceneGraph(100, 100, (door,))) == door
