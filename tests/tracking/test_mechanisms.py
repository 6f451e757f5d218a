"""Each mechanism has a scene that comes out right with it, and wrong without it."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from skimage import data as photographs

from sgg_perception.frame import Frame
from sgg_perception.graph import Node, SceneGraph
from tests.geometry.rendering import FLOOR, WALL, Thing, render, standing, table
from tests.tracking import test_pose_check as poses
from tests.tracking import test_presence as absence
from tests.tracking import test_tracker as basics
from tests.tracking.scripts import (
    AWAY,
    BOTH,
    BOTTLE,
    CUP,
    altered,
    builder,
    delay,
    happenings,
    ids,
    node,
    play,
    rigid,
    view,
)
from tests.tracking.switches import SWITCHES

GREY = np.full((200, 400, 3), 128, np.uint8)
RED, BLUE = (200, 30, 30), (30, 30, 200)
WRONG = AssertionError, KeyError, ValueError
"""The last two are raised for a node that should be there, and is not."""
LOOKS = np.eye(6, dtype=np.float32)


def at(x, label="cup", score=0.95, look=None, width=40, y=20):
    appearance = None if look is None else LOOKS[look]
    return Node(0, label, score, (x, y, x + width, y + 40), appearance=appearance)


def watch(frames, pictures=None, rate=10):
    """The graphs of detections in a picture that shows nothing."""
    scene, graphs = builder(), []
    for step, nodes in enumerate(frames):
        seen = SceneGraph(400, 200, tuple(replace(n, id=i) for i, n in enumerate(nodes)))
        rgb = np.ascontiguousarray(pictures[step]) if pictures else GREY
        graphs.append(scene(seen, Frame(rgb, round(step * 1e9 / rate), stream="camera")))
    return graphs


def id_at(graph, x):
    return next((n.id for n in graph.nodes if n.visible and n.box[0] == x), None)


def a_pan_of_more_than_a_box(stride):
    coffee = photographs.coffee()
    pictures = [coffee[100:300, x : x + 400] for x in (0, stride)]
    assert id_at(watch([[at(250)], [at(250 - stride)]], pictures)[-1], 250 - stride) == 1


def a_fast_object_is_missed_for_a_moment():
    graphs = watch([[at(15 * step)] * (not 8 <= step < 13) for step in range(14)])
    assert id_at(graphs[-1], 195) == 1


def a_still_object_is_covered_from_one_side():
    covering = [[at(100, width=width)] for width in (60, 60, 48, 36, 24)]
    assert id_at(watch(covering + [[]] * 12 + [[at(100, width=60)]])[-1], 100) == 1


def a_thin_object_sets_off():
    assert id_at(watch([[at(100, width=8)]] * 3 + [[at(108, width=8)]])[-1], 108) == 1


def two_kinds_pass_each_other():
    graphs = watch([[at(100), at(120, "bowl")]] * 5 + [[at(112), at(108, "bowl")]])
    assert id_at(graphs[-1], 112) == 1


def two_of_a_kind_pass_each_other(spoilt=False):
    others = [at(200, look=2), at(300, look=3)]
    frames = [[at(100, look=0), at(120, look=1), *others]] * 10
    frames += [[at(100, look=4), at(120, look=4), *others]] * spoilt
    graphs = watch([*frames, [at(112, look=0), at(108, look=1), *others]])
    assert id_at(graphs[-1], 112) == 1


def painted(*stripes):
    """Each stripe is an x, and the colours of the upper and lower half of the box `at` it."""
    rgb = GREY.copy()
    for x, upper, lower in stripes:
        rgb[20:40, x : x + 20], rgb[40:60, x : x + 20] = upper, lower
    return rgb


def two_people_in_the_same_colours_pass_each_other(spoilt=False):
    """One has a red shirt and blue trousers, and the other a blue shirt and red trousers."""
    apart, passed = ([at(x, width=20) for x in xs] for xs in ((100, 120), (118, 102)))
    before, after = (painted((a, RED, BLUE), (b, BLUE, RED)) for a, b in ((100, 120), (118, 102)))
    mixed_up = before.copy()
    mixed_up[20:60:2, 100:140], mixed_up[21:60:2, 100:140] = RED, BLUE
    pictures = [before] * 10 + [mixed_up] * spoilt + [after]
    assert id_at(watch([apart] * (10 + spoilt) + [passed], pictures)[-1], 118) == 1


def a_twin_appears_while_something_passes_in_front():
    first, twin = at(100, width=20), at(300, width=20)
    pictures = [painted((100, RED, RED))] * 5 + [painted((100, BLUE, BLUE), (300, RED, RED))]
    assert id_at(watch([[first]] * 5 + [[twin]], pictures)[-1], 300) == 2


def a_faint_double_does_not_take_over():
    graphs = watch([[at(100)]] * 10 + [[at(100, score=0.2), at(108)]])
    assert id_at(graphs[-1], 108) == 1


def a_near_object_passes_before_a_far_one():
    taller = replace(at(101), box=(101, 10, 141, 70))
    assert id_at(watch([[at(100)]] * 10 + [[taller, at(111)]])[-1], 111) == 1


def another_object_takes_the_place():
    other = replace(CUP, label="bowl", colour=(40, 200, 60))
    graphs = play([BOTH] * 6 + [view(other, BOTTLE)] * 3, 6, "colour")
    assert ids(graphs[-1])["bowl"] != ids(graphs[0])["cup"]


def a_nearer_object_lines_up_with_a_remembered_one():
    nearer = Thing("cup", (-0.21, 0.98, 1.046), (0.06, 0.06, 0.08), CUP.colour)
    graphs = play([BOTH] * 6 + [AWAY] * 18 + [view(CUP, BOTTLE, nearer)] * 2, 6)
    assert ids(graphs[-1])["cup"] != ids(graphs[0])["cup"]


def the_picture_misleads_but_the_place_does_not():
    shot = view(CUP, BOTTLE, target=(0.3, 1.5, 0.8))
    flat = replace(shot, frame=replace(shot.frame, rgb=shot.frame.rgb * 0 + BOTH.frame.rgb[0, 0]))
    first = replace(BOTH, frame=replace(BOTH.frame, rgb=flat.frame.rgb))
    graphs = play([first, flat], 6)
    assert ids(graphs[1]) == ids(graphs[0])


def only_the_end_of_a_couch_returns():
    couch = standing("couch", 0, 1.5, (1.2, 0.3, 0.2))
    whole = render([FLOOR, WALL, couch], eye=(-0.3, 1.49, 3.5))
    end = render([FLOOR, WALL, couch], eye=(1.15, 0.2, 1.4), target=(1.15, 1.5, 0.8))
    graphs = play([whole] * 6 + [render([FLOOR, WALL], target=(0, -2, 0))] * 6 + [end] * 3, 6)
    assert ids(graphs[-1])["couch"] == ids(graphs[0])["couch"]


def a_table_is_seen_only_as_a_surface_and_in_part():
    room = [FLOOR, WALL, table(size=(3, 0.8)), CUP, standing("cup", 1.1, 1.5)]
    first, then = render(room, eye=(0, -1, 1.8)), render(room, (1.1, 0.9, 1.2), (1.1, 1.5, 0.8))
    graphs = play([first] * 6 + [altered(then, "dining table")] * 3, 6)
    assert ids(graphs[-1]).get("dining table") == ids(graphs[0])["dining table"]


def the_camera_returns_by_a_way_that_the_picture_does_not_show():
    missed = altered(view(CUP, BOTTLE, target=(0.3, 1.5, 0.8)), "cup")
    gone = view(BOTTLE, target=(0.3, 1.5, 0.8))
    flat = [replace(s, frame=replace(s.frame, rgb=s.frame.rgb * 0)) for s in (BOTH, missed, gone)]
    found = view(CUP, BOTTLE, target=(0.3, 1.5, 0.8))
    holes = replace(
        found.frame,
        rgb=flat[0].frame.rgb,
        depth=np.where(found.frame.rgb[..., 0] == 220, 0, found.frame.depth),
    )
    graphs = play([flat[0]] * 6 + [flat[1]] * 6 + [replace(found, frame=holes)], 6)
    assert ids(graphs[-1])["cup"] == ids(graphs[0])["cup"]


def a_sure_object_shows_at_first_sight():
    assert id_at(watch([[], [at(100)]])[-1], 100) == 1


def a_false_detection_is_forgotten():
    ghost = altered(BOTH, "cup")
    assert ("lost", "cup") in happenings(play([BOTH] * 3 + [ghost] * 18, 6))


def an_occluded_object_is_not_forgotten():
    hidden = view(CUP, BOTTLE, Thing("", (-0.2, 0.95, 1.05), (0.25, 0.02, 0.25)))
    assert happenings(play([BOTH] * 3 + [hidden] * 18, 6)[1:]) == []


def an_object_that_was_detected_twice_is_one_node():
    twice = (*BOTH.seen.nodes, replace(node(BOTH.seen, "cup"), id=9))
    graphs = play([replace(BOTH, seen=replace(BOTH.seen, nodes=twice))] * 12 + [BOTH] * 6, 6)
    assert [each.label for each in graphs[-1].nodes].count("cup") == 1


def a_sliver_is_not_looked_for():
    sliver = view(CUP, target=(0.5, 1.5, 0.8))
    assert node(sliver.seen, "cup").box[0] == 0
    graphs = play([sliver] * 6 + [view(target=(x / 10, 1.5, 0.8)) for x in (4, 3, 2, 1, 0)], 6)
    assert ("gone", "cup") not in happenings(graphs)


def a_model_wavers_between_labels_at_a_low_rate():
    labels = ["cabinet"] * 4 + ["refrigerator", "cabinet", "microwave", "microwave", "cabinet"]
    graphs = watch([[at(100, label, look=0)] for label in labels], rate=1.5)
    assert all(ids(graph) == {"cabinet": 1} for graph in graphs)


def parallax_takes_a_missed_object_out_of_its_box():
    near = Thing("cup", (0, 0.7, 1.15), (0.03, 0.03, 0.04), CUP.colour)
    shots = [view(near, eye=(x / 20, 0.2, 1.4), target=(x / 20, 1.5, 0.8)) for x in range(5)]
    shots = [shots[0]] * 6 + [altered(shot, "cup") for shot in shots[1:] + shots[-1:] * 4]
    assert ("gone", "cup") not in happenings(play(shots, 6, "colour"))


def an_object_is_taken_after_the_room_has_changed():
    def deepened(shot):
        depth = np.where(shot.frame.rgb[..., 0] == 220, 1, 1.4) * shot.frame.depth
        return altered(replace(shot, frame=replace(shot.frame, depth=depth)), "dining table")

    graphs = play([view(CUP)] * 6 + [deepened(view(CUP))] * 18 + [deepened(view())] * 3, 6)
    assert ("gone", "cup") in happenings(graphs[24:])


def a_jump_where_no_keyframe_is():
    shots = [BOTH] * 6 + [altered(BOTH, "cup")] * 3
    graphs = play(poses.in_moved_maps(shots, [np.eye(4)] * 6 + [rigid((3, 0, 0))] * 3), 6)
    assert node(graphs[-1], "cup").position == pytest.approx(
        np.add(CUP.centre, (3, 0, 0)), abs=0.03
    )


def in_time(change):
    assert delay(change, 6, "colour") <= 0.5


SCENES = {
    "camera motion": partial(a_pan_of_more_than_a_box, 60),
    "corner matching": partial(a_pan_of_more_than_a_box, 160),
    "velocity": a_fast_object_is_missed_for_a_moment,
    "velocity from both sides": a_still_object_is_covered_from_one_side,
    "lead behind an occluder": partial(
        basics.test_a_moving_object_keeps_its_id_behind_a_screen, "pose"
    ),
    "prediction by the pose": the_camera_returns_by_a_way_that_the_picture_does_not_show,
    "buffered boxes": a_thin_object_sets_off,
    "label cue": two_kinds_pass_each_other,
    "appearance cue": two_of_a_kind_pass_each_other,
    "averaged appearance": partial(two_of_a_kind_pass_each_other, spoilt=True),
    "colour cue": two_people_in_the_same_colours_pass_each_other,
    "averaged colours": partial(two_people_in_the_same_colours_pass_each_other, spoilt=True),
    "height cue": a_near_object_passes_before_a_far_one,
    "sure detections first": a_faint_double_does_not_take_over,
    "colour veto": another_object_takes_the_place,
    "depth veto": a_nearer_object_lines_up_with_a_remembered_one,
    "nearness in 3D": the_picture_misleads_but_the_place_does_not,
    "truncated parts": only_the_end_of_a_couch_returns,
    "level surfaces": a_table_is_seen_only_as_a_surface_and_in_part,
    "re-identification": partial(in_time, "moved"),
    "no re-identification from behind": a_twin_appears_while_something_passes_in_front,
    "weak detections": basics.test_a_weak_detection_keeps_a_track_alive_but_starts_none,
    "coasting in plain view": partial(
        basics.test_missed_detections_and_wrong_labels_do_not_show, "colour"
    ),
    "confirmation": basics.test_a_doubtful_object_is_published_at_once_only_in_a_first_frame,
    "confirmation at first sight": a_sure_object_shows_at_first_sight,
    "ending false tracks": a_false_detection_is_forgotten,
    "ending doubles": an_object_that_was_detected_twice_is_one_node,
    "fusing places": (
        basics.test_a_sliver_at_the_border_with_no_depth_does_not_cost_an_object_its_place
    ),
    "label votes": a_model_wavers_between_labels_at_a_low_rate,
    "relabelling by appearance": partial(
        basics.test_a_doubtful_new_label_shows_in_time_if_the_appearance_has_changed_too,
        (0, 1),
        "unknown",
    ),
    "relabelling by score": partial(in_time, "replaced by a look-alike"),
    "occlusion test": an_occluded_object_is_not_forgotten,
    "no gone for slivers": a_sliver_is_not_looked_for,
    "no gone for carried boxes": parallax_takes_a_missed_object_out_of_its_box,
    "allowance for drift": (
        absence.test_a_missed_object_is_not_gone_for_drift_that_no_keyframe_could_show
    ),
    "following jumps": a_jump_where_no_keyframe_is,
    "keyframes": partial(
        poses.test_drift_that_built_up_elsewhere_is_corrected_on_return, "bottle", 0.1
    ),
    "auditing keyframes": partial(
        poses.test_a_map_that_drifts_30_cm_in_20_s_keeps_every_id, (1, 0, 0), ""
    ),
    "dropping stale keyframes": an_object_is_taken_after_the_room_has_changed,
    "pose delay": partial(poses.test_positions_are_right_once_a_delay_has_shown, 1),
    "riding frames": partial(
        poses.test_a_camera_that_rides_on_a_moving_base_remembers_no_stale_place, "turning", 0.0005
    ),
}


@pytest.mark.parametrize("mechanism", SWITCHES)
def test_a_scene_is_right_with_the_mechanism_and_wrong_without(mechanism):
    SCENES[mechanism]()
    with SWITCHES[mechanism](), pytest.raises(WRONG):
        SCENES[mechanism]()
