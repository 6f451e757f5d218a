"""Doubtful regions, through the whole pipeline, in rendered rooms."""

from dataclasses import replace

import numpy as np
import pytest

from sgg_perception import Config, Pipeline
from tests.geometry.rendering import FLOOR, WALL, Thing, render, standing, table
from tests.stand_in import Scripted

BLOCK = standing("block", 0, 1.4, (0.12, 0.1, 0.12))
DOUBTFUL, SURE = 0.4, 0.97


def shot_of(*things, **camera):
    return render([FLOOR, WALL, table(""), *things], **camera)


def box_of(shot, label="block"):
    return next(node.box for node in shot.seen.nodes if node.label == label)


def graph_of(frame, *regions, **settings):
    """Each region is a box with its objectness."""
    rows = [(box, None, 0.01, objectness) for box, objectness in regions]
    return Pipeline(Config(**{"surfaces": False, **settings}), model=Scripted(rows))(frame)


@pytest.mark.parametrize("sensor", [{}, {"noise": 0.002, "holes": 0.2}])
@pytest.mark.parametrize("lacks", [{}, {"pose": None}], ids=["gravity", "no gravity"])
def test_what_stands_on_a_table_is_an_object_though_the_model_doubts_it(sensor, lacks):
    shot = shot_of(BLOCK, **sensor)
    (node,) = graph_of(replace(shot.frame, **lacks), (box_of(shot), DOUBTFUL)).nodes
    assert (node.label, node.score) == ("unknown", Config().unknown_threshold)
    assert node.position is not None


def test_it_is_tracked_and_stands_on_a_surface():
    shot = shot_of(BLOCK)
    pipeline = Pipeline(model=Scripted([(box_of(shot), None, 0.01, DOUBTFUL)]))
    for step in range(12):
        graph = pipeline(shot.at(step / 6)[1])
        assert {(n.id, n.label) for n in graph.nodes} == {(1, "unknown"), (2, "surface")}
        assert (1, "on", 2) in {edge[:3] for edge in graph.edges}


def test_depth_does_not_vouch_for_a_class():
    shot = shot_of(BLOCK)
    model = Scripted([(box_of(shot), "cup", 0.9, DOUBTFUL)])
    config = Config(known_threshold=0.99, surfaces=False)
    (node,) = Pipeline(config, model=model)(shot.frame).nodes
    assert (node.label, node.unknown, node.nearest_class) == ("unknown", True, "cup")


@pytest.mark.parametrize(
    ("objectness", "lacks", "settings"),
    [
        (0.02, {}, {}),
        (DOUBTFUL, {"depth": None}, {}),
        (DOUBTFUL, {"intrinsics": None}, {}),
        (DOUBTFUL, {}, {"depth_evidence": 1}),
        (DOUBTFUL, {}, {"method": "none", "known_threshold": 0.99}),
        (DOUBTFUL, {}, {"unknown_threshold": 0.99}),
    ],
)
def test_without_depth_or_some_belief_or_the_settings_it_is_not(objectness, lacks, settings):
    shot = shot_of(BLOCK)
    assert not graph_of(replace(shot.frame, **lacks), (box_of(shot), objectness), **settings).nodes


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("lacks", [{}, {"pose": None}], ids=["gravity", "no gravity"])
def test_an_empty_room_stays_empty(seed, lacks):
    frame = shot_of(eye=(seed / 3, 0, 1.5), noise=0.002, holes=0.1, seed=seed).frame
    random = np.random.default_rng(seed)
    for _ in range(10):
        corners = random.uniform(0, (290, 210), (20, 2))
        boxes = np.hstack([corners, corners + random.uniform(10, 50, (20, 2))])
        graph = graph_of(replace(frame, **lacks), *((box, 0.35) for box in boxes), surfaces=True)
        assert not graph.nodes


NO_OBJECTS = {
    "a stain": [standing("block", 0, 1.4, (0.12, 0.1, 0.002))],
    "a ripple": [standing("block", 0, 1.4, (0.12, 0.1, 0.022))],
    "what hangs over the table": [Thing("block", (0, 1.4, 0.86), (0.12, 0.1, 0.1))],
    "the foot of a post": [BLOCK, standing("", 0, 1.4, (0.119, 0.099, 1.5))],
}


@pytest.mark.parametrize("name", NO_OBJECTS)
def test_what_does_not_stand_free_is_not_confirmed(name):
    shot = shot_of(*NO_OBJECTS[name])
    assert not graph_of(shot.frame, (box_of(shot), DOUBTFUL)).nodes


@pytest.mark.parametrize("lacks", [{}, {"pose": None}], ids=["gravity", "no gravity"])
def test_a_bump_on_a_wall_is_not_confirmed(lacks):
    bump = Thing("block", (0.3, 2.95, 1.4), (0.15, 0.1, 0.15), ball=True)
    shot = shot_of(bump, eye=(0, 2, 1.4), target=(0, 3, 1.4))
    assert not graph_of(replace(shot.frame, **lacks), (box_of(shot), DOUBTFUL)).nodes


def test_a_platform_is_too_large_to_be_confirmed():
    platform = standing("block", 0, 1.5, (1.2, 0.5, 0.3), base=0)
    shot = render([FLOOR, platform], (0, -1, 2), (0, 1.5, 0))
    assert not graph_of(shot.frame, (box_of(shot), DOUBTFUL)).nodes


def test_a_box_far_larger_than_its_thing_is_not_confirmed():
    shot = shot_of(BLOCK)
    assert not graph_of(shot.frame, (np.add(box_of(shot), (-12, 0, 12, 0)), DOUBTFUL)).nodes


def test_a_thing_whose_surroundings_give_no_depth_is_not_confirmed():
    shot = shot_of(BLOCK)
    _, y0, _, y1 = map(int, box_of(shot))
    depth = shot.frame.depth.copy()
    depth[: (y0 + y1) // 2 + 2][~shot.pixels[3][: (y0 + y1) // 2 + 2]] = 0
    assert not graph_of(replace(shot.frame, depth=depth), (box_of(shot), DOUBTFUL)).nodes


def test_a_group_around_an_object_is_no_second_one_but_a_table_under_it_is_no_rival():
    shot = render([FLOOR, WALL, table(), BLOCK])
    x0, y0, x1, y1 = box = box_of(shot)
    part = (x0, y0, (x0 + x1) / 2, (y0 + y1) / 2)
    assert [n.box for n in graph_of(shot.frame, (part, SURE), (box, 0.5)).nodes] == [part]
    assert len(graph_of(shot.frame, (box_of(shot, "dining table"), SURE), (box, 0.5)).nodes) == 2


def test_a_fridge_magnet_on_a_wall_is_not_confirmed():
    magnet = Thing("block", (0, 2.975, 1.4), (0.15, 0.05, 0.15))
    frame = (shot := shot_of(magnet, eye=(0, 2, 1.4), target=(0, 3, 1.4))).frame
    x0, y0, x1, y1 = map(int, box_of(shot))
    depth = frame.depth.copy()
    depth[y0:y1, x0:x1] = np.linspace(0.99, 0.93, x1 - x0)  # a wedge that touches the wall
    for pose in (frame.pose, None):
        assert not graph_of(replace(frame, depth=depth, pose=pose), (box_of(shot), 0.5)).nodes


@pytest.mark.parametrize(("y", "size"), [(1.8, (0.8, 0.05, 0.4)), (1.12, (0.5, 0.02, 0.13))])
def test_what_stands_well_behind_or_before_it_does_not_join_it(y, size):
    shot = shot_of(BLOCK, standing("", 0, y, size))
    assert len(graph_of(shot.frame, (box_of(shot), DOUBTFUL)).nodes) == 1


def test_only_the_believable_of_three_is_confirmed_and_the_sure_one_keeps_its_class():
    shot = shot_of(*(replace(BLOCK, centre=(x, *BLOCK.centre[1:])) for x in (-0.3, 0, 0.3)))
    sure, doubtful, weak = (node.box for node in shot.seen.nodes)
    rows = [(sure, "cup", 0.99, SURE), (doubtful, None, 0.01, 0.6), (weak, None, 0.01, 0.52)]
    scores = [node.score for node in Pipeline(model=Scripted(rows)).candidates(shot.frame).nodes]
    odds, limit = np.mean(scores[1:]) / (1 - np.mean(scores[1:])), scores[2] * 1.9
    config = Config(
        unknown_threshold=limit, depth_evidence=limit / (1 - limit) / odds, surfaces=False
    )
    graph = Pipeline(config, model=Scripted(rows))(shot.frame)
    assert [(node.label, node.box) for node in graph.nodes] == [
        ("cup", sure),
        ("unknown", doubtful),
    ]
