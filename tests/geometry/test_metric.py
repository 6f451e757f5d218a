from dataclasses import replace

import numpy as np
import pytest

from sgg_perception.detections import SOLID
from sgg_perception.geometry.metric import ON, PREDICATES, SolidLayout
from sgg_perception.graph import Edge, Node
from sgg_perception.predicates import meaning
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


def block(low, size, **fields):
    return {"low": low, "high": np.add(low, size), **fields}


DESK = block((-1, -1, 0.7), (2, 2, 0.05))
MUG = block((0, 0, 0.75), (0.1, 0.1, 0.1))


def lifted(thing, by, **fields):
    return {**thing, "low": np.add(thing["low"], by), "high": np.add(thing["high"], by), **fields}


def layout(*things, unseen=(), resting=(), gravity=True, near=0.3, labels=(), supporters=None):
    """The camera looks along y. Each side of each block may be 1 cm off."""
    solids = np.zeros(len(things), SOLID)
    solids["valid"], solids["tolerance"], solids["support_z"] = True, 0.01, np.nan
    for solid, fields in zip(solids, things, strict=True):
        for name, value in fields.items():
            solid[name] = value
    solids["front"], solids["back"] = solids["low"][:, 1], solids["high"][:, 1]
    named = dict(enumerate(labels))
    nodes = [
        Node(i, named.get(i, ""), 1, (0, 0, 1, 1), visible=i not in unseen)
        for i in range(len(things))
    ]
    return SolidLayout(nodes, solids, gravity, near, resting, supporters)


def said(table, subject=0, other=1):
    return {name for name, holds in zip(PREDICATES, table, strict=True) if holds[subject, other]}


SHEET = block((0, 0, 0.75), (0.2, 0.3, 0.001))
ON_DESK, AHEAD = {"on", "near"}, {"in_front_of", "far"}
CASES = {
    "a mug": (MUG, DESK, ON_DESK),
    "a sheet": (SHEET, DESK, ON_DESK),
    "a hidden foot": (lifted(MUG, (0, 0, 0.4), occluded=0.4), DESK, ON_DESK),
    "a mug as wide as its coaster": (MUG, block((0, 0, 0.74), (0.1, 0.1, 0.01)), ON_DESK),
    "a lamp": (lifted(MUG, (0, 0, 0.2)), DESK, {"above", "near"}),
    "a canopy off to one side": (block((-0.1, 0, 1), (3, 0.1, 0.1)), MUG, {"above", "near"}),
    "a post through the desk": (block((0, 0, 0.3), (0.1, 0.1, 1)), DESK, {"near"}),
    "a desk pushed into another": (
        lifted(DESK, (0.5, 0, 0.045), high=(1.5, 1, 0.755)),
        DESK,
        {"near"},
    ),
    "a wide board over a mug": (
        block((-0.4, -0.4, 0.855), (0.9, 0.9, 0.05)),
        MUG,
        {"above", "near"},
    ),
    "a shelf over a counter's back": (
        block((0, 0, 0.8), (0.1, 0.1, 0.1)),
        block((-1, -1, 0.7), (2, 2, 1), support_z=0.75),
        {"near"},
    ),
    "a flat thing sunk in a desk": (
        block((0, 0, 0.745), (0.1, 0.1, 0.001)),
        block((-1, -1, 0.74), (2, 2, 0.5), support_z=0.75),
        {"near"},
    ),
    "further along": (MUG, lifted(MUG, (0, 1, 0)), AHEAD),
    "no position": (MUG, {**DESK, "valid": False}, set()),
}


TOP = {**DESK, "support_z": 0.75}


@pytest.mark.parametrize(
    ("base", "options", "is_on"),
    [
        (TOP, {"labels": ("chair", "dining table")}, False),
        (DESK, {"labels": ("chair", "unknown")}, False),
        (TOP, {"labels": ("chair", "surface")}, True),
        (TOP, {"labels": ("person", "unknown")}, False),
        (TOP, {"labels": ("cup", "keyboard")}, False),
        (TOP, {"labels": ("dining table",) * 2, "supporters": {0: 1}}, False),
        (lifted(DESK, (5, 0, 0)), {"supporters": {0: 1}}, True),
        (TOP, {"supporters": {0: 2}}, False),
        (TOP, {"supporters": {0: None, 1: None}}, True),
        (DESK, {"supporters": {0: None}}, False),
        (DESK, {"supporters": {1: None}}, False),
        (DESK, {"supporters": {1: 2}}, False),
        (TOP, {"supporters": {1: 0}}, False),
    ],
)
def test_labels_and_known_supporters_overrule_one_view(base, options, is_on):
    assert layout(MUG, base, lifted(MUG, (9, 0, 0)), **options).pairs().holds[ON, 0, 1] == is_on


@pytest.mark.parametrize("name", CASES)
def test_what_holds_between_two_blocks(name):
    first, second, expected = CASES[name]
    found = layout(first, second).pairs()
    assert said(found.holds) == expected
    converses = {meaning(predicate).converse for predicate in expected} - {""}
    assert said(found.holds, 1, 0) == converses
    assert not said(found.holds, 0, 0)
    if "on" in expected:
        assert found.distances[0, 1] == found.distances[1, 0] == 0


def test_of_two_sheets_that_could_each_be_on_the_other_neither_is():
    sheet = block((0, 0, 0.75), (0.2, 0.2, 0.02), support_z=0.75)
    assert not layout(sheet, sheet).pairs().holds[ON].any()


def test_a_thing_on_a_thin_mat_is_on_the_desk_too():
    assert layout(MUG, DESK, block((-0.2, -0.2, 0.749), (0.5, 0.5, 0.002))).pairs().holds[ON, 0, 1]


@pytest.mark.parametrize("unseen", [[0], [1]])
def test_the_order_of_depth_and_far_are_only_between_visible_things(unseen):
    assert not layout(MUG, lifted(MUG, (0, 1, 0)), unseen=unseen).pairs().holds.any()


def test_an_unseen_thing_stays_on_what_it_was_on_and_comes_to_be_on_nothing_else():
    off = lifted(MUG, (0, 2, 0))
    stayed = layout(off, DESK, unseen=[0], resting=[(0, 1), (0, 9), (9, 1)]).pairs().holds
    assert said(stayed) == ON_DESK and said(stayed, 1, 0) == {"near"}
    assert "on" not in said(layout(off, DESK, unseen=[1], resting=[(0, 1)]).pairs().holds)
    assert said(layout(MUG, DESK, unseen=[0]).pairs().holds) == {"near"}
    assert said(layout(lifted(MUG, (0, 0, 0.005)), DESK, unseen=[0]).pairs().holds) == {"near"}


def test_what_a_little_error_could_change_holds_but_not_clearly():
    hovering = layout(lifted(MUG, (0, 0, 0.02)), DESK)
    assert said(hovering.pairs().holds) == {"above", "near"}
    assert said(hovering.nearly_holds) == {"on", "above", "near"}
    assert said(hovering.clearly_holds()) == said(hovering.clearly_holds(), 1, 0) == {"near"}
    close = layout(MUG, lifted(MUG, (0, 0.13, 0), tolerance=0.05))
    assert "in_front_of" in said(close.pairs().holds)
    assert said(close.clearly_holds()) == said(close.clearly_holds(), 1, 0) == {"near"}


def test_what_is_surely_on_a_thing_is_not_even_nearly_above_or_before_it():
    perched = layout(lifted(MUG, (0, -1.05, 0.005), tolerance=0.1), DESK)
    assert said(perched.nearly_holds) == ON_DESK and said(perched.nearly_holds, 1, 0) == {"near"}


@pytest.mark.parametrize(
    ("offset", "fields", "is_far"),
    [(1, {}, True), (0.3, {}, False), (1, {"tolerance": 2}, False), (1, {"valid": False}, False)],
)
def test_things_are_not_near_only_across_a_sure_gap(offset, fields, is_far):
    assert layout(MUG, lifted(MUG, (offset, 0, 0), **fields)).not_near(0)[0, 1] == is_far


@pytest.mark.parametrize(
    ("predicate", "offset", "options", "is_disproved"),
    [
        ("on", (0, 0, 0.25), {}, True),
        ("on", (0, 0, -0.25), {}, True),
        ("on", (0, 0, 0.25), {"gravity": False}, False),
        ("in", (0, 0, -0.25), {}, False),
        ("next_to", (0.3, 0, 0), {"near": 0.1}, False),
        ("next_to", (0.6, 0, 0), {"near": 1}, False),
        ("under", (0.2, 0, 0), {}, False),
        ("under", (0, 0, -0.7), {}, False),
        ("under", (0.7, 0, 0), {}, True),
        ("under", (0.7, 0, 0), {"gravity": False}, False),
    ],
)
def test_what_the_solids_disprove(predicate, offset, options, is_disproved):
    edge = Edge(0, predicate, 1, 0.9)
    assert layout(lifted(MUG, offset), MUG, **options).disproves(edge) == is_disproved


def test_boxes_that_overlap_across_a_gap_in_depth_are_not_near():
    shot = view(standing("cup", 0, 1.8), Thing("clock", (0, 2.9, 0.62), (0.15, 0.05, 0.15)))
    near = ("cup", "near", "clock")
    assert near in relations(shot, basis="image", frame=replace(shot.frame, depth=None))
    assert near not in relations(shot, basis="image")
