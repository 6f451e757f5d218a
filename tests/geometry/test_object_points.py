from dataclasses import replace

import numpy as np
import pytest

from sgg_perception.detections import Detections
from sgg_perception.frame import Intrinsics
from sgg_perception.geometry.measurement import measure
from sgg_perception.geometry.object_points import masks_from_depth
from sgg_perception.geometry.projection import DepthCamera
from sgg_perception.geometry.refinement import is_possible
from sgg_perception.graph import Node
from sgg_perception.masks import id_image
from tests.geometry.rendering import FLOOR, WALL, Thing, chair, render, rod, standing, table
from tests.geometry.scenes import crowded_view, errors, roughly_seen
from tests.tracking.scripts import CUP, builder, view


def graph_of(shot, **changes):
    return builder()(shot.seen, replace(shot.frame, **changes))


def overlap(shot, graph, node_id, thing=None):
    found, true = id_image(graph) == node_id, shot.pixels[thing or node_id]
    return (found & true).sum() / (found | true).sum()


def test_masks_place_things_that_hide_each_other():
    shots = [crowded_view(seed, noise=0.002, holes=0.2) for seed in range(6)]

    def share_within_3_cm(seen):
        return np.mean([d < 0.03 for shot in seen for _, d in errors(shot, graph_of(shot))[0]])

    assert share_within_3_cm(shot.with_masks() for shot in shots) > 0.8
    assert share_within_3_cm(roughly_seen(shot, 0) for shot in shots) > 0.55
    assert share_within_3_cm(shots) < 0.75


def test_an_object_seen_through_a_gap_does_not_take_the_place_of_what_hides_it():
    shot = view(
        standing("crate", 0, 1.7, (0.3, 0.1, 0.3)), Thing("", (0, 1.2, 1), (0.17, 0.02, 0.5))
    )
    crate = graph_of(shot.with_masks()).nodes[1]
    assert crate.position == pytest.approx(np.mean(shot.extents[3], 0), abs=0.02)


def test_a_mask_that_spills_onto_the_wall_and_table_does_not_drag_its_object():
    shot = view(standing("bottle", 0, 1.85, (0.08, 0.08, 0.25)))
    bottle = shot.seen.nodes[1]
    spilt = replace(
        bottle, box=tuple(np.add(bottle.box, (-3, -3, 3, 3))), soft_mask=np.ones((28, 28))
    )
    found = graph_of(replace(shot, seen=replace(shot.seen, nodes=(spilt,)))).nodes[0]
    assert found.position == pytest.approx(shot.things[3].centre, abs=0.03)


def test_a_thin_thing_needs_depth_only_on_itself():
    shot = view(rod(0, 1.4, 0.5), width=640)
    depth = shot.frame.depth * shot.pixels[3] * (np.arange(640) % 8 < 3)
    found = graph_of(shot.with_masks(), depth=depth.astype(np.float32)).nodes[1]
    assert found.position == pytest.approx(shot.things[3].centre, abs=0.04)


@pytest.mark.parametrize(("holes", "least"), [(0, 0.7), (0.2, 0.65)])
def test_depth_outlines_objects_for_a_model_without_masks(holes, least):
    shot = render([FLOOR, WALL, chair(0, 1.5, back=1)], (0.8, 0, 1.2), (0, 1.5, 0.4), holes=holes)
    assert overlap(shot, graph_of(shot), 2) > least
    assert overlap(shot, graph_of(shot, depth=None), 2) < 0.55


def test_a_surface_has_the_mask_of_its_patch():
    camera = {"eye": (0.9, 0.1, 1.6), "holes": 0.1}
    named, nameless = (render([FLOOR, WALL, table(n), CUP], **camera) for n in ("table", ""))
    graph = graph_of(nameless.with_masks())
    (surface,) = (node for node in graph.nodes if node.label == "surface")
    assert overlap(named, graph, surface.id, thing=2) > 0.75


def test_a_cabinet_keeps_its_place_behind_its_doors_and_a_handle_stands_out_of_them():
    body = Thing("cabinet", (0, 2.0, 0.5), (0.8, 0.5, 1))
    doors = [Thing("cabinet door", (x, 1.74, 0.5), (0.38, 0.02, 0.96)) for x in (-0.2, 0.2)]
    handle = Thing("handle", (0.1, 1.7, 0.6), (0.03, 0.06, 0.15))
    shot = render([FLOOR, WALL, body, *doors, handle], (0, 0, 0.9), (0, 2, 0.5), width=480)
    for seen in (shot, shot.with_masks()):
        depths = [node.position[1] for node in graph_of(seen).nodes[:4]]
        assert depths == pytest.approx((1.74, 1.73, 1.73, 1.68), abs=0.025)


def test_a_mask_tells_a_flat_object_from_the_table_in_its_box():
    shot = view(standing("sheet", 0, 1.4, (0.3, 0.3, 0.001)))
    left = np.tile(np.arange(28) < 14, (28, 1)).astype(np.float32)
    nodes = (replace(shot.seen.nodes[1], soft_mask=left),)
    sheet = graph_of(replace(shot, seen=replace(shot.seen, nodes=nodes))).nodes[0]
    assert sheet.position[0] == pytest.approx(-0.08, abs=0.02)


def test_a_glass_whose_middle_gives_no_depth_is_not_taken_for_the_table_at_its_corners():
    shot = view(standing("glass", 0, 1.4, (0.2, 0.25, 0.001)))
    x0, y0, x1, y1 = map(int, shot.seen.nodes[1].box)
    depth = shot.frame.depth.copy()
    depth[y0 + 3 : y1 - 3, x0 + 8 : x1 - 8] = 0
    assert graph_of(shot, depth=depth).nodes[1].position is None


def solids_of(depth, *boxes):
    """Of boxes in a 96 x 96 picture, with no gravity. It is 1 m wide at a depth of 1 m."""
    camera = DepthCamera(np.float32(depth), Intrinsics(96, 96, 48, 48), np.eye(4), "", False)
    seen = Detections(box=np.float32(boxes), sure=np.ones(len(boxes), bool))
    return measure(camera, seen).solids


@pytest.mark.parametrize("towards", [-1, 1])
def test_a_ramp_that_runs_on_from_an_object_is_cut_off_at_the_objects_width(towards):
    depth = np.zeros((96, 96))
    depth[40:56, 40:56] = 3 + towards * 0.25 * (np.arange(16) - 10).clip(min=0)
    (solid,) = solids_of(depth, (40, 40, 56, 56))
    assert solid["back"] - solid["front"] < 0.6


def test_a_small_box_takes_from_a_large_one_only_its_own_objects_points():
    depth = np.zeros((96, 96))
    depth[16:80, 16:80] = 2
    depth[16:40, 16:40] = 2.2
    depth[16:40, 24:40] = depth[24:40, 16:40] = 1
    large, small = solids_of(depth, (16, 16, 80, 80), (16, 16, 40, 40))
    assert (large["back"], small["back"]) == pytest.approx((2.2, 1))


def test_an_outline_from_depth_alone_rules_out_no_contact():
    kept = np.zeros((1, 256), bool)
    kept[0, :16] = True
    (outline,) = masks_from_depth(kept, np.ones((1, 256)))
    desk = Node(0, "table", 1, (0, 0, 400, 400), soft_mask=outline)
    assert outline[8:].max() < 0.5 and is_possible("on", Node(1, "", 1, (90, 300, 120, 330)), desk)
