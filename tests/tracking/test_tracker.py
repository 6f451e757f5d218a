from dataclasses import replace

import numpy as np
import pytest
from skimage import data as photographs

from sgg_perception.frame import Frame
from sgg_perception.graph import Edge, Node, SceneGraph
from sgg_perception.scene import MAX_STREAMS
from sgg_perception.sensors.upright import in_source_pixels, turned
from tests.geometry.rendering import Thing, standing
from tests.tracking.scripts import (
    AWAY,
    BOTH,
    BOTTLE,
    CHANGES,
    CUP,
    SENSORS,
    GraphFedBuilder,
    altered,
    builder,
    delay,
    happenings,
    holds,
    ids,
    moved,
    node,
    play,
    view,
)


def photograph(rgb, seconds, *nodes):
    frame = Frame(np.ascontiguousarray(rgb[:300, :400]), round(seconds * 1e9), stream="camera")
    return SceneGraph(400, 300, nodes, stamp_ns=frame.stamp_ns), frame


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("rate", [30, 6, 3, 1])
@pytest.mark.parametrize("change", CHANGES)
def test_a_real_change_shows_in_half_a_second_or_the_next_frame(change, rate, sensor):
    assert delay(change, rate, sensor) <= max(0.5, 1 / rate)


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize(("rate", "stride"), [(15, 1), (1, 5)])
def test_identical_objects_keep_their_ids_while_the_camera_pans(rate, stride, sensor):
    cups = tuple(standing("cup", x, 1.5) for x in (-0.2, 0.0, 0.2))
    shots = [view(*cups, target=(x, 1.5, 0.8)) for x in np.linspace(-0.3, 0.3, 16)[::stride]]
    graphs = play(shots, rate, sensor)
    orders = {
        tuple(n.id for n in sorted(graph.nodes, key=lambda n: n.box) if n.label == "cup")
        for graph in graphs
    }
    assert len(orders) == 1
    assert len(set(orders.pop())) == 3


def test_with_a_pose_an_object_is_remembered_out_of_view_and_found_from_another_side():
    back = view(CUP, BOTTLE, eye=(0.9, 0.5, 1.4))
    graphs = play([BOTH] * 6 + [AWAY] * 60 + [back] * 2, 6)
    cup = node(graphs[65], "cup")
    assert not cup.visible
    assert cup.last_seen_ns == graphs[5].stamp_ns
    assert cup.position == pytest.approx(CUP.centre, abs=0.02)
    assert holds(graphs[65], cup.id, "on", ids(graphs[0])["dining table"], "metric")
    assert not [edge for edge in graphs[65].edges if edge.basis == "image"]
    assert ids(graphs[-1], visible=False) == ids(graphs[0])
    assert happenings(graphs[1:]) == []


def test_a_sliver_at_the_border_with_no_depth_does_not_cost_an_object_its_place():
    def turned(x):
        return view(CUP, target=(x, 1.5, 0.8))

    pan = [turned(x / 10) for x in range(5)]
    sliver = turned(0.5)
    assert node(sliver.seen, "cup").box[0] == 0
    depth = sliver.frame.depth.copy()
    depth[:, :30] = 0
    # The pose is a little ahead of the picture.
    sliver = replace(sliver, frame=replace(sliver.frame, depth=depth, pose=turned(0.58).frame.pose))
    graphs = play([*pan, sliver, *[turned(0.8)] * 18, *pan[::-1]], 6)
    assert node(graphs[20], "cup").position == pytest.approx(CUP.centre, abs=0.02)
    assert ids(graphs[-1])["cup"] == ids(graphs[0])["cup"]


def test_a_missed_object_is_not_gone_for_a_pose_that_is_3_cm_off():
    screen = standing("tv", 0, 1.7, (0.4, 0.05, 0.3), colour=(20, 20, 20))
    missed = altered(view(screen), "tv")
    pose = missed.frame.pose.copy()
    pose[:3, 3] += 0.035 * pose[:3, 2]
    lit = missed.frame.rgb // 2 + 80
    missed = replace(missed, frame=replace(missed.frame, pose=pose, rgb=lit))
    assert ("gone", "tv") not in happenings(play([view(screen)] * 12 + [missed] * 6, 6))


def test_an_object_out_of_sight_is_lost_and_never_gone():
    graphs = play([BOTH] * 6 + [AWAY] * 40, 6, scene=builder(memory=5))
    assert ("lost", "cup") in happenings(graphs)
    assert ("gone", "cup") not in happenings(graphs)
    assert "cup" in ids(graphs[34], visible=False)
    assert "cup" not in ids(graphs[36], visible=False)


def test_an_object_taken_while_the_camera_looked_away_is_gone_when_it_looks_back():
    graphs = play([BOTH] * 6 + [AWAY] * 30 + [view(BOTTLE)] * 3, 6)
    assert happenings(graphs[1:36]) == []
    assert happenings(graphs[36:]) == [("gone", "cup")]


@pytest.mark.parametrize("sensor", SENSORS)
def test_an_occluded_object_is_not_gone_and_keeps_its_id(sensor):
    hand = Thing("", (-0.2, 0.95, 1.05), (0.25, 0.02, 0.25), (230, 180, 150))
    hidden = view(CUP, BOTTLE, hand)
    assert "cup" not in [node.label for node in hidden.seen.nodes]
    graphs = play([BOTH] * 10 + [hidden] * 15 + [BOTH], 10, sensor)
    assert not node(graphs[20], "cup").visible
    assert ids(graphs[-1]) == ids(graphs[0])
    assert happenings(graphs[1:]) == []


@pytest.mark.parametrize("sensor", SENSORS)
def test_a_moving_object_keeps_its_id_behind_a_screen(sensor):
    screen = standing("", 0, 1.2, (0.22, 0.02, 0.4), colour=(60, 160, 160))
    shots = [view(moved(CUP, x), screen) for x in np.arange(-0.55, 0.5, 0.035)]
    assert sum(len(shot.seen.nodes) == 1 for shot in shots) >= 5
    graphs = play(shots, 10, sensor)
    assert {n.id for g in graphs for n in g.nodes if n.label == "cup"} == {ids(graphs[0])["cup"]}


def test_a_hole_in_the_depth_is_not_an_empty_place():
    blind = altered(BOTH, "cup")
    depth = np.where(BOTH.frame.rgb[..., 0] == 220, 0, BOTH.frame.depth).astype(np.float32)
    blind = replace(blind, frame=replace(blind.frame, depth=depth))
    assert happenings(play([BOTH] * 12 + [blind] * 10, 6)[1:]) == []


@pytest.mark.parametrize("sensor", SENSORS)
def test_missed_detections_and_wrong_labels_do_not_show(sensor):
    noisy = [BOTH, altered(BOTH, "cup"), BOTH, altered(BOTH, "cup", label="vase"), BOTH] * 4
    graphs = play([BOTH] * 6 + noisy, 6, sensor)
    assert all(ids(graph) == ids(graphs[0]) for graph in graphs)
    assert not any(graph.events for graph in graphs[1:])


@pytest.mark.parametrize(("look", "label"), [((1, 0), "cup"), ((0, 1), "unknown")])
def test_a_doubtful_new_label_shows_in_time_if_the_appearance_has_changed_too(look, label):
    cup = altered(BOTH, "cup", appearance=np.array([1.0, 0]))
    other = altered(cup, "cup", label="unknown", unknown=True, score=0.6, appearance=np.array(look))
    graphs = play([cup] * 12 + [other] * 3, 6, scene=builder(unknown_threshold=0.5))
    assert ids(graphs[-1])[label] == ids(graphs[0])["cup"]


def test_a_weak_detection_keeps_a_track_alive_but_starts_none():
    weak = altered(BOTH, "cup", score=0.3)
    settings = {"known_threshold": 0.5}
    assert "cup" not in ids(play([weak] * 30, 6, scene=builder(**settings))[-1], visible=False)
    assert "cup" in ids(play([BOTH] * 30 + [weak] * 8, 6, scene=builder(**settings))[-1])


def test_a_doubtful_object_is_published_at_once_only_in_a_first_frame():
    doubtful, without = altered(BOTH, "cup", score=0.6), altered(BOTH, "cup")
    settings = {"known_threshold": 0.5}
    assert "cup" in ids(play([doubtful], 30, scene=builder(**settings))[0])
    blip = play([without, doubtful, without] + [without] * 20, 30, scene=builder(**settings))
    assert ("appeared", "cup") not in happenings(blip)
    lasting = play([without] + [doubtful] * 15, 30, scene=builder(**settings))
    assert "cup" in ids(lasting[-1])


def test_a_flickering_relation_holds_and_a_lasting_change_is_an_event():
    def stating(predicate):
        return replace(BOTH, seen=replace(BOTH.seen, edges=(Edge(3, predicate, 2, 0.8),)))

    on, inside = stating("on"), stating("in")
    graphs = play([on, inside, on, BOTH, on] + [inside] * 3, 6, "colour")
    stated = [[e.predicate for e in graph.edges if e.source == "model"] for graph in graphs]
    assert stated == [["on"]] * 7 + [["in"]]
    assert [(e.kind, e.subject_label, e.predicate, e.object_label) for e in graphs[-1].events] == [
        ("relation_removed", "cup", "on", "dining table"),
        ("relation_added", "cup", "in", "dining table"),
    ]


def test_a_frame_without_depth_gives_no_positions_and_keeps_the_ids():
    scene = builder(target_frame="map")
    first = scene(*BOTH.at(0))
    for seconds, lack in [(0.1, {"depth": None}), (0.2, {"pose": None})]:
        graph = scene(*BOTH.at(seconds, **lack))
        assert ids(graph) == ids(first)
        assert [node.position for node in graph.nodes] == [None] * 3
        assert graph.events == ()


def test_a_long_gap_in_the_depth_gives_events_that_pair_up():
    blind = replace(BOTH, frame=replace(BOTH.frame, depth=None))
    graphs = play([BOTH] * 6 + [blind] * 12 + [BOTH] * 6, 6, scene=builder(target_frame="map"))
    removed, added = (
        {replace(e, kind="") for graph in graphs[1:] for e in graph.events if e.kind == kind}
        for kind in ("relation_removed", "relation_added")
    )
    assert removed == added
    assert graphs[-1].edges == graphs[0].edges


def test_positions_in_a_frame_that_rides_with_the_camera_are_not_remembered():
    shots = [view(CUP, BOTTLE, target=(x, 1.5, 0.8)) for x in np.linspace(0, 0.8, 9)]
    riding = [replace(s, frame=replace(s.frame, pose=BOTH.frame.pose)) for s in shots]
    graphs = play(riding + riding[-1:] * 25, 10)
    assert not node(graphs[10], "cup").visible
    assert node(graphs[10], "cup").position is None
    assert happenings(graphs[1:]) == [("lost", "cup")]


@pytest.mark.parametrize("step", [0, 0.1, 1])
def test_unrelated_photographs_are_not_tracked_into_each_other(step):
    scene, cup = builder(known_threshold=0.5), Node(0, "cup", 0.6, (100, 100, 200, 200))
    pictures = [photographs.coffee(), photographs.astronaut(), photographs.chelsea()]
    graphs = [scene(*photograph(rgb, i * step, cup)) for i, rgb in enumerate(pictures)]
    assert [[(n.id, n.visible) for n in g.nodes] for g in graphs] == [
        [(i, True)] for i in (1, 2, 3)
    ]
    assert happenings(graphs[1:2]) == [("lost", "cup"), ("appeared", "cup")]


def test_a_camera_that_stamps_nothing_is_still_tracked():
    scene, coffee = builder(), photographs.coffee()
    for shift in range(0, 90, 15):
        cup = Node(0, "cup", 0.95, (170 - shift, 20, 400 - shift, 290))
        assert ids(scene(*photograph(coffee[:, shift:], 0, cup))) == {"cup": 1}


def test_a_black_frame_is_an_occlusion_and_not_a_cut():
    scene, cup = builder(), Node(0, "cup", 0.95, (170, 20, 400, 290))
    scene(*photograph(photographs.coffee(), 0, cup))
    scene(*photograph(photographs.coffee() * 0, 0.1))
    assert ids(scene(*photograph(photographs.coffee(), 0.2, cup))) == {"cup": 1}


def test_a_looping_bag_starts_a_new_epoch_and_publishing_goes_on():
    scene = GraphFedBuilder(builder().config, first_epoch=7)
    graphs = [scene(*BOTH.at(seconds)) for seconds in (10, 11, 30, 10, 11)]
    assert [graph.epoch for graph in graphs] == [7, 7, 7, 8, 8]
    assert all(len(ids(graph, visible=False)) == len(graph.nodes) == 3 for graph in graphs)
    assert ("appeared", "cup") in happenings(graphs[3:4])


def test_cameras_have_their_own_ids_and_epochs_and_reset_apart():
    scene = builder()
    left, right = scene(*BOTH.at(0, "left")), scene(*view(BOTTLE).at(0, "right"))
    scene.reset("left")
    assert scene(*BOTH.at(0.1, "left")).epoch not in (left.epoch, right.epoch)
    again = scene(*view(BOTTLE).at(0.1, "right"))
    assert (again.epoch, again.events, len(again.nodes)) == (right.epoch, (), 2)


@pytest.mark.parametrize(("stream", "tracking"), [(None, True), ("camera", False)])
def test_untracked_frames_share_nothing(stream, tracking):
    scene = builder(tracking=tracking)
    scene(*BOTH.at(0, stream))
    graph = scene(*view(BOTTLE).at(0.1, stream))
    assert (graph.epoch, graph.events) == (0, ())
    assert set(ids(graph, visible=False)) == {"dining table", "bottle"}


def test_live_settings_apply_to_what_is_tracked_already():
    scene = builder()
    scene(*BOTH.at(0))
    scene.config = scene.config.updated({"ignore_classes": ["cup"]})
    assert set(ids(scene(*BOTH.at(0.1)), visible=False)) == {"dining table", "bottle"}
    scene.config = scene.config.updated({"known_threshold": 0.99, "unknown_threshold": 0.99})
    assert scene(*BOTH.at(0.2)).nodes == ()


def test_the_longest_silent_stream_is_forgotten():
    scene = builder()
    epochs = [scene(*BOTH.at(0, str(name))).epoch for name in range(MAX_STREAMS + 1)]
    assert scene(*BOTH.at(0.1, "1")).epoch == epochs[1]
    assert scene(*BOTH.at(0.1, "0")).epoch not in epochs


@pytest.mark.parametrize("sensor", SENSORS)
def test_graphs_stay_whole_and_bounded_on_random_detections(sensor):
    random = np.random.default_rng(0)
    scene = builder(max_remembered=5, max_geometric_edges=60)
    alive, ever, seconds = set(), set(), 0
    for _ in range(150):
        corners = random.uniform(0, 235, (random.integers(0, 12), 2))
        boxes = np.hstack([corners, corners + random.uniform(1, 90, corners.shape)])
        nodes = tuple(
            Node(i, random.choice(["cup", "book"]), random.uniform(0.3, 1), tuple(box))
            for i, box in enumerate(boxes.clip(max=(320, 240, 320, 240)))
        )
        edges = tuple(Edge(i, "on", i - 1, 0.8) for i in range(1, len(nodes)))
        seconds += random.choice([0, 0.03, 0.2, 1])
        seen, frame = (AWAY if random.random() < 0.1 else BOTH).at(seconds, **SENSORS[sensor])
        graph = scene(replace(seen, nodes=nodes, edges=edges), frame)

        for event in graph.events:
            if event.kind == "appeared":
                assert event.subject not in ever
                alive.add(event.subject)
            elif event.object is None:
                alive.remove(event.subject)
            else:
                assert {event.subject, event.object} <= alive
        ever |= alive
        assert sorted(node.id for node in graph.nodes) == sorted(alive)
        visible = {node.id for node in graph.nodes if node.visible}
        assert len(alive - visible) <= 5
        for basis, allowed in [("image", visible), ("metric", alive)]:
            own = [edge for edge in graph.edges if edge.basis == basis]
            assert all({edge.subject, edge.object} <= allowed for edge in own)
            assert sum(edge.source == "geometry" for edge in own) <= 60
            facts = {edge[:3] for edge in own}
            for name, opposite in [("near", "far"), ("left_of", "right_of"), ("above", "below")]:
                assert not any((a, opposite, b) in facts for a, p, b in facts if p == name)
    assert len(ever) > 50


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("height", "width"), [(1, 1), (2, 3), (3, 900), (900, 3), (1500, 2000)])
def test_odd_images_boxes_and_depths_give_finite_graphs(height, width):
    random, scene = np.random.default_rng(0), builder()
    boxes = [(0, 0, width, height), (0, 0, 0, 0), (width - 1, height - 1, width, height)]
    for step, fill in enumerate([1.0, np.nan, 1.0, np.inf, -1.0, 0.0, 1.0]):
        depth = np.full((height, width), 2, np.float32)
        depth[::2] = fill
        rgb = random.integers(0, 255, (height, width, 3), np.uint8)[..., ::-1]
        camera = {"depth": depth, "intrinsics": BOTH.frame.intrinsics, "pose": BOTH.frame.pose}
        nodes = tuple(Node(i, "cup", 0.95, box) for i, box in enumerate(boxes[: step % 4]))
        frame = Frame(rgb, step * 10**8, stream="camera", pose_frame="map", **camera)
        graph = scene(SceneGraph(width, height, nodes), frame)
        assert sum(node.visible for node in graph.nodes) >= min(len(nodes), 1)
        assert all(
            np.isfinite([*n.box, *(n.position or ()), *(n.size or ())]).all() for n in graph.nodes
        )


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("turns", [1, 2, 3])
def test_ids_and_remembered_boxes_outlast_a_picture_that_is_turned_upright(turns, sensor):
    scene, missed = (
        builder(),
        altered(view(CUP, BOTTLE, Thing("", (-0.2, 0.95, 1.05), (0.25, 0.02, 0.25))), "cup"),
    )
    first, *_, before = play([BOTH] * 10 + [missed] * 2, 10, sensor, scene)
    seen, frame = missed.at(1.2, **SENSORS[sensor])
    if sensor == "depth":  # As a pipeline does, so that positions stay in the camera's own frame.
        frame = replace(frame, pose=np.eye(4), pose_frame=frame.frame_id)
    seen, frame = in_source_pixels(seen, replace(frame, turns=4 - turns)), turned(frame, turns)
    after = in_source_pixels(scene(seen, frame), frame)
    assert ids(after) == ids(before)
    assert node(after, "cup").box == node(first, "cup").box
