from dataclasses import replace

import numpy as np
import pytest

from sgg_perception.detections import SOLID
from sgg_perception.geometry.metric import ON, SolidLayout
from sgg_perception.graph import Edge, Node
from tests.geometry.rendering import Thing, standing
from tests.geometry.scenes import errors, random_view
from tests.tracking.scripts import builder, view


def relations(shot, stated=(), basis="metric", frame=None, **settings):
    """Triplets of labels."""
    ids = {node.label: node.id for node in shot.seen.nodes}
    edges = tuple(Edge(ids[a], predicate, ids[b], 0.9) for a, predicate, b in stated)
    graph = builder(**settings)(replace(shot.seen, edges=edges), frame or shot.frame)
    names = {node.id: node.label for node in graph.nodes}
    return {(names[e[0]], e[1], names[e[2]]) for e in graph.edges if e.basis == basis}


@pytest.mark.parametrize("seed", range(1, 9))
def test_every_relation_in_a_random_scene(seed):
    shot = random_view(seed)
    _, judged, wrong = errors(shot, builder()(shot.seen, shot.frame))
    assert judged > 100
    assert wrong == []


def test_further_back_is_above_in_the_image_but_behind_in_metres():
    shot = view(standing("cup", 0, 1.2), standing("bowl", 0, 1.8))
    assert ("bowl", "above", "cup") in relations(shot, basis="image")
    between = {triplet for triplet in relations(shot) if "dining table" not in triplet}
    assert between == {
        ("cup", "in_front_of", "bowl"),
        ("bowl", "behind", "cup"),
        ("cup", "far", "bowl"),
        ("bowl", "far", "cup"),
    }
    assert ("cup", "near", "bowl") in relations(shot, near_distance=0.6)


def test_a_stack_is_on_layer_by_layer_and_a_hanging_thing_is_above():
    book = standing("book", 0, 1.5, (0.25, 0.2, 0.035))
    cup = standing("cup", 0, 1.5, base=book.high[2])
    found = relations(view(book, cup, Thing("lamp", (0.4, 1.5, 1.0), (0.1, 0.1, 0.1))))
    assert {triplet for triplet in found if triplet[1] in ("on", "above")} == {
        ("book", "on", "dining table"),
        ("cup", "on", "book"),
        ("cup", "above", "dining table"),
        ("lamp", "above", "dining table"),
    }


def test_a_thing_whose_foot_is_hidden_is_still_on_the_table():
    shot = view(
        standing("box", 0, 1.35, (0.3, 0.1, 0.2)), standing("vase", 0, 1.55, (0.1, 0.1, 0.3))
    )
    assert {("vase", "on", "dining table"), ("box", "on", "dining table")} == {
        triplet for triplet in relations(shot) if triplet[1] == "on"
    }


def test_a_cup_whose_pose_sinks_it_2_cm_into_the_table_is_on_it():
    solids = np.zeros(2, SOLID)
    solids["valid"], solids["tolerance"], solids["support_z"] = True, 0.03, (np.nan, 0.74)
    solids["low"] = (0, 0, 0.72), (-1, -1, 0.73)
    solids["high"] = (0.1, 0.1, 0.82), (1, 1, 0.75)
    nodes = [Node(0, "cup", 0.9, (0, 0, 1, 1)), Node(1, "dining table", 0.9, (0, 0, 1, 1))]
    assert SolidLayout(nodes, solids, True, 0.3).pairs().holds[ON, 0, 1]


def test_a_chair_behind_the_table_is_not_on_it():
    shot = view(Thing("chair", (0, 2.0, 0.5), (0.4, 0.04, 1.0)), standing("cup", 0.4, 1.4))
    assert ("chair", "on", "dining table") not in relations(shot)


def test_gravity_is_not_assumed_where_z_is_not_up():
    shot = view(standing("cup", 0, 1.5))
    optical = replace(shot.frame, pose_frame="head_optical_frame")
    for found in (relations(shot, z_up=False), relations(shot, frame=optical)):
        assert {predicate for _, predicate, _ in found} == {"near"}


@pytest.mark.parametrize(
    ("stated", "survives"),
    [
        (("clock", "on", "cup"), False),
        (("cup", "holding", "clock"), False),
        (("cup", "under", "clock"), False),
        (("clock", "next_to", "cup"), False),
        (("clock", "in_front_of", "cup"), False),
        (("clock", "behind", "cup"), True),
        (("cup", "on", "dining table"), True),
    ],
)
def test_depth_vetoes_what_only_looks_true(stated, survives):
    shot = view(standing("cup", 0, 1.8), Thing("clock", (0, 2.9, 0.62), (0.15, 0.05, 0.15)))
    blind = replace(shot.frame, depth=None)
    assert stated in relations(shot, [stated], "image", blind)
    assert (stated in relations(shot, [stated], "image")) == survives
