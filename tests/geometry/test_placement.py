from dataclasses import replace

import numpy as np
import pytest

from sgg_perception.config import Config
from sgg_perception.detections import Detections
from sgg_perception.errors import ConfigError
from sgg_perception.geometry.placement import place
from sgg_perception.geometry.projection import DepthCamera
from sgg_perception.graph import Node
from tests.geometry.rendering import FLOOR, TABLE_HEIGHT, WALL, Thing, render, standing, table
from tests.geometry.scenes import errors, random_view
from tests.tracking.scripts import BOTTLE, CUP, builder, holds, view


def graph_of(shot, nodes=None, settings=None, **changes):
    seen = replace(shot.seen, nodes=tuple(nodes or shot.seen.nodes))
    return builder(**settings or {})(seen, replace(shot.frame, **changes))


def by_label(graph):
    return {node.label: node for node in graph.nodes}


@pytest.mark.parametrize("sensor", [{}, {"noise": 0.002, "holes": 0.28}])
def test_positions_in_random_scenes(sensor):
    distances = []
    for seed in range(1, 13):
        shot = random_view(seed, **sensor)
        distances += [d for label, d in errors(shot, graph_of(shot))[0] if label != "dining table"]
    assert np.mean(np.array(distances) < 0.02) > 0.93
    assert max(distances) < 0.06


def test_a_side_that_is_seen_almost_edge_on_belongs_to_its_object():
    shot = random_view(124, width=640)
    assert dict(errors(shot, graph_of(shot))[0])["lamp"] < 0.02


@pytest.mark.parametrize("padding", [0, 0.15, 0.3])
def test_the_table_and_wall_in_a_loose_box_do_not_drag_the_object(padding):
    shot = view(BOTTLE)
    x0, y0, x1, y1 = shot.seen.nodes[1].box
    dx, dy = padding * (x1 - x0), padding * (y1 - y0)
    (bottle,) = graph_of(
        shot, [Node(0, "bottle", 0.9, (x0 - dx, y0 - dy, x1 + dx, y1 + dy))]
    ).nodes[:1]
    assert bottle.position == pytest.approx(BOTTLE.centre, abs=0.02)
    assert bottle.size == pytest.approx(BOTTLE.size, abs=0.035)
    assert bottle.position_frame == "map"


def test_something_in_front_does_not_drag_the_object():
    pole = Thing("", (0.05, 0.9, 1.0), (0.03, 0.03, 2))
    crate = standing("crate", 0.1, 1.5, (0.25, 0.2, 0.2))
    assert by_label(graph_of(view(crate, pole)))["crate"].position == pytest.approx(
        crate.centre, abs=0.02
    )


def test_a_flat_object_lies_on_the_table():
    paper = standing("book", 0, 1.4, (0.2, 0.28, 0.002))
    graph = graph_of(view(paper))
    assert by_label(graph)["book"].position == pytest.approx(paper.centre, abs=0.02)
    assert [edge[:3] for edge in graph.edges if edge.predicate == "on"] == [(3, "on", 2)]


def test_an_object_that_gives_no_depth_does_not_take_the_backgrounds():
    shot = view(standing("ball", 0, 1.5, (0.2,) * 3, ball=True))
    depth = np.where(shot.frame.rgb[..., 0] == 220, np.float32(0), shot.frame.depth)
    assert by_label(graph_of(shot, depth=depth))["ball"].position is None


def test_without_a_pose_positions_are_in_the_optical_frame_and_know_no_gravity():
    shot = view(CUP)
    graph = graph_of(shot, pose=None)
    cup = by_label(graph)["cup"]
    assert cup.position_frame == "camera_optical"
    assert (shot.frame.pose @ (*cup.position, 1))[:3] == pytest.approx(CUP.centre, abs=0.03)
    assert {edge.predicate for edge in graph.edges if edge.basis == "metric"} == {"near"}


def test_without_its_transform_a_target_frame_gives_the_2d_graph():
    graph = graph_of(view(CUP), settings={"target_frame": "map"}, pose=None)
    assert [node.position for node in graph.nodes] == [None, None]
    assert {edge.basis for edge in graph.edges} == {"image"}


def test_a_map_far_from_its_origin_loses_no_precision():
    shot, shift = view(CUP), np.array([500_000, 4_000_000, 300])
    pose = shot.frame.pose.copy()
    pose[:3, 3] += shift
    graph = graph_of(shot, pose=pose)
    assert by_label(graph)["cup"].position - shift == pytest.approx(CUP.centre, abs=0.02)
    assert holds(graph, 3, "on", 2, "metric")


def test_the_range_filter():
    shot = render([FLOOR, WALL, table(""), standing("cup", 0, 1.2), standing("vase", 0.3, 1.8)])
    for settings, kept in [({"max_range": 1.4}, "cup"), ({"min_range": 1.4}, "vase")]:
        assert list(by_label(graph_of(shot, settings=settings | {"surfaces": False}))) == [kept]
    assert len(graph_of(shot, settings={"max_range": 0.1}, depth=None).nodes) == 2
    with pytest.raises(ConfigError, match="max_range must be over min_range"):
        Config().updated({"min_range": 2, "max_range": 1})


def test_each_nameless_surface_that_holds_something_is_one_node():
    shelf = Thing("", (0, 2.85, 0.98), (1.2, 0.3, 0.04))
    vase = standing("vase", 0.2, 2.85, (0.12, 0.12, 0.2), base=1.0)
    shot = render([FLOOR, WALL, table(""), shelf, CUP, BOTTLE, vase], (0, 0.2, 1.7), width=640)
    graph = graph_of(shot)
    lower, upper = sorted(
        (n for n in graph.nodes if n.label == "surface"), key=lambda n: n.position[2]
    )
    assert (lower.source, lower.unknown) == ("surface", False)
    assert lower.position == pytest.approx((0, 1.5, TABLE_HEIGHT), abs=0.03)
    assert lower.size[:2] == pytest.approx((1.4, 0.8), abs=0.08)
    assert upper.position[2] == pytest.approx(1.0, abs=0.02)
    on = {(edge.subject, edge.object) for edge in graph.edges if edge.predicate == "on"}
    assert on == {(4, lower.id), (5, lower.id), (6, upper.id)}
    assert "surface" not in by_label(graph_of(shot, settings={"surfaces": False}))


def test_a_table_is_not_also_a_surface_even_when_the_detector_misses_it():
    shot, scene = view(CUP), builder()
    named = by_label(scene(*shot.at(0)))
    assert set(named) == {"dining table", "cup"}
    for step in range(1, 30):
        seen, frame = shot.at(step / 6)
        graph = scene(replace(seen, nodes=seen.nodes[1:]), frame)
        assert {n.label: n.id for n in graph.nodes if n.visible} == {
            k: n.id for k, n in named.items()
        }
        assert holds(graph, named["cup"].id, "on", named["dining table"].id, "metric")


def test_the_range_filter_keeps_what_has_no_position_and_takes_the_surface_with_its_object():
    shot = render([FLOOR, WALL, table(""), standing("vase", 0.3, 1.8)])
    assert not graph_of(shot, settings={"max_range": 1.6}).nodes
    holes = shot.frame.depth * ~shot.pixels[3]
    assert list(by_label(graph_of(shot, settings={"min_range": 1}, depth=holes))) == ["vase"]


def test_a_doubtful_table_gives_way_to_its_surface_and_a_faint_cup_makes_none():
    shot = view(CUP)
    desk, cup = shot.seen.nodes

    def placed(*nodes):
        camera = DepthCamera.of(shot.frame, Config())
        return list(place(Detections.from_nodes(nodes), camera, Config()).label)

    assert placed(replace(desk, score=Config().known_threshold * 0.9), cup) == ["cup", "surface"]
    assert placed(replace(cup, score=0.01)) == []
    assert placed(replace(cup, id=0, score=0.01, box=(0, 0, 9, 9)), cup) == ["cup", "surface"]


@pytest.mark.parametrize("growth", [(-30, -80, 30, 60), (60, 0, -60, 0)], ids=["loose", "tight"])
def test_a_table_has_the_footprint_of_its_top_however_it_is_boxed(growth):
    shot = view(CUP)
    desk, cup = shot.seen.nodes
    box = tuple(np.add(desk.box, growth).clip(0, (320, 240) * 2))
    found = by_label(graph_of(shot, [replace(desk, box=box), cup]))
    assert "surface" not in found
    assert found["dining table"].size[:2] == pytest.approx((1.4, 0.8), abs=0.1)


def test_a_nameless_outline_may_own_a_table_top_and_never_the_floor():
    assert "surface" not in by_label(graph_of(render([FLOOR, WALL, table("unknown"), CUP])))
    crate = standing("crate", 0, 1.5, (0.2, 0.2, 0.2), base=0)
    graph = graph_of(render([replace(FLOOR, label="unknown"), crate], target=crate.centre))
    assert holds(graph, by_label(graph)["crate"].id, "on", by_label(graph)["surface"].id, "metric")


def test_a_tray_that_fills_a_surface_is_not_that_surface():
    tray = standing("tray", 0, 1.5, (0.5, 0.4, 0.002))
    graph = graph_of(render([FLOOR, WALL, table("", size=(0.75, 0.6)), tray]))
    assert set(by_label(graph)) == {"tray", "surface"}


@pytest.mark.parametrize("lacks", [{"pose": None}, {"depth": None}])
def test_what_is_too_faint_to_track_is_dropped_without_gravity_too(lacks):
    shot = view(CUP)
    seen = Detections.from_nodes([replace(shot.seen.nodes[1], score=0.01)])
    assert not place(seen, DepthCamera.of(replace(shot.frame, **lacks), Config()), Config())


def test_confirming_changes_neither_a_taught_name_nor_another_object():
    shot = view(CUP, BOTTLE, standing("unknown", 0.4, 1.5))
    desk, cup, bottle, thing = shot.seen.nodes
    nodes = [desk, replace(cup, score=0.1, source="taught"), replace(bottle, score=0.1), thing]
    seen = Detections.from_nodes(nodes).updated(plausible=np.ones(4, bool))
    placed = place(seen, DepthCamera.of(shot.frame, Config()), Config())
    assert list(placed.label) == ["dining table", "cup", "unknown", "unknown"]
    assert placed.sure.all() and placed.unknown.tolist() == [False, False, True, True]
