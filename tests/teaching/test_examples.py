from pathlib import Path
from types import SimpleNamespace

import numpy as np

from sgg_perception.detections import Detections
from sgg_perception.graph import Node, SceneGraph
from sgg_perception.io.annotations import AnnotatedImage
from sgg_perception.teaching.examples import annotated_boxes, main_object, object_at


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


def test_a_click_means_the_small_sure_thing_whose_mask_covers_it():
    boxes = np.float32([(0, 0, 100, 100), (20, 20, 60, 60), (22, 22, 30, 30)])
    masks = np.ones((3, 2, 2), np.float32)
    masks[1, 1, 1] = 0
    seen = Detections(box=boxes, score=np.array([0.9, 0.6, 0.05]), soft_mask=masks)
    assert [object_at(seen, np.array([at, at])) for at in (25, 55, 120)] == [1, 0, None]


def test_a_crowd_is_no_example():
    boxes = np.float32([(0, 0, 50, 50), (60, 60, 90, 90)])
    image = AnnotatedImage(Path("a.png"), 100, 100, boxes, ["cube"] * 2, np.array([True, False]))
    (((_, box),),) = annotated_boxes(SimpleNamespace(images=[image]), "cube", 5)
    assert box.tolist() == [60, 60, 90, 90]


def test_a_picture_is_of_a_fixture_only_if_it_shows_nothing_else():
    door, thing = Node(0, "door", 0.9, (20, 10, 80, 90)), Node(1, "unknown", 0.5, (40, 60, 55, 80))
    assert main_object(SceneGraph(100, 100, (door, thing))) == thing
    assert main_object(SceneGraph(100, 100, (door,))) == door
