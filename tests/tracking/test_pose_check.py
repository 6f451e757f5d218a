"""Poses that do not say how the camera moved. Nothing in these scenes moves unless it says so."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from tests.geometry.rendering import Thing, standing
from tests.tracking.scripts import (
    BOTH,
    BOTTLE,
    CUP,
    altered,
    builder,
    happenings,
    node,
    play,
    rigid,
    view,
)

OTHER_CUP = standing("cup", 0.45, 1.6)
RATE = 6


def panned(x, *things):
    return view(*(things or (CUP, BOTTLE, OTHER_CUP)), target=(round(x, 2), 1.5, 0.8))


def posed(shot, pose):
    return replace(shot, frame=replace(shot.frame, pose=pose))


def in_moved_maps(shots, maps):
    return [posed(shot, moved @ shot.frame.pose) for shot, moved in zip(shots, maps, strict=True)]


def worst_error(graph, moved):
    """How far the small objects are from where a moved map has them."""
    places = [(moved @ (*thing.centre, 1))[:3] for thing in (CUP, BOTTLE, OTHER_CUP)]
    found = [node.position for node in graph.nodes if node.label in ("cup", "bottle")]
    assert len(found) == len(places)
    return np.linalg.norm(np.array(found)[:, None] - places, axis=2).min(0).max()


THERE_AND_BACK = (
    [0] * 4 + [x / 10 for x in range(10)] + [1] * 4 + [x / 10 for x in range(9, -1, -1)]
)
JUMPS = {
    "11 cm": rigid((0.11, 0, 0)),
    "11 cm along the view": rigid((0, 0.11, 0)),
    "34 cm and a turn": rigid((0.3, -0.16, 0), (0, 0, 0.1)),
    "1.1 m": rigid((-0.9, 0.6, 0.05), (0, 0, -0.5)),
}


@pytest.mark.parametrize("jump", JUMPS)
@pytest.mark.parametrize("at", [2, 8, 16], ids=["at rest", "while turning", "out of view"])
def test_a_loop_closure_moves_every_place_and_keeps_every_id(jump, at):
    shots = list(map(panned, THERE_AND_BACK))
    maps = [np.eye(4)] * at + [JUMPS[jump]] * (len(shots) - at)
    graphs = play(in_moved_maps(shots, maps), RATE)
    assert happenings(graphs[1:]) == []
    assert max(map(worst_error, graphs, maps)) < 0.06


def test_a_loop_closure_between_blind_frames_is_made_up_for():
    shots = list(map(panned, THERE_AND_BACK))
    shots[15:17] = [replace(s, frame=replace(s.frame, blind="it is blurred")) for s in shots[15:17]]
    maps = [np.eye(4)] * 16 + [JUMPS["1.1 m"]] * (len(shots) - 16)
    graphs = play(in_moved_maps(shots, maps), RATE)
    assert happenings(graphs[1:]) == []
    assert node(graphs[15], "bottle").position is not None
    assert node(graphs[16], "bottle").position is None
    assert worst_error(graphs[17], maps[17]) < 0.06


def test_a_loop_closure_is_followed_in_a_room_without_corners():
    def bare(shot):
        rgb = np.where(shot.frame.rgb[..., :1] == 220, shot.frame.rgb, 120).astype(np.uint8)
        return replace(shot, frame=replace(shot.frame, rgb=rgb))

    shot, maps = bare(altered(view(CUP), "dining table")), [np.eye(4)] * 6 + [JUMPS["1.1 m"]] * 6
    assert happenings(play(in_moved_maps([shot] * 12, maps), RATE)[1:]) == []


@pytest.mark.parametrize(("direction", "world"), [((1, 0, 0), "map"), ((0, -1, 0), "")])
def test_a_map_that_drifts_30_cm_in_20_s_keeps_every_id(direction, world):
    away = [x / 10 for x in range(21)]
    shots = list(map(panned, [0] * 6 + away + [2] * 66 + away[::-1] + [0] * 6))
    maps = [rigid(np.multiply(direction, metres)) for metres in np.linspace(0, 0.3, len(shots))]
    graphs = play(in_moved_maps(shots, maps), RATE, scene=builder(target_frame=world))
    assert happenings(graphs[1:]) == []
    assert max(map(worst_error, graphs, maps)) < 0.06


@pytest.mark.parametrize(("missed", "metres"), [("", 0.03), ("bottle", 0.1)])
def test_drift_that_built_up_elsewhere_is_corrected_on_return(missed, metres):
    """What is not detected again gets the share of a steady drift since it was last seen."""
    last = altered(panned(0), missed)
    elsewhere = [view(eye=(x / 10, 0.2, 1.4), target=(x / 10, -2, 0)) for x in range(12)]
    shots = [panned(0)] * 6 + elsewhere + [last] * 6
    maps = [rigid((metres, 0, 0)) for metres in [0] * 18 + [0.25] * 6]
    graphs = play(in_moved_maps(shots, maps), RATE)
    assert [event for event in happenings(graphs[1:]) if event[1] != "dining table"] == []
    assert worst_error(graphs[-1], maps[-1]) < metres


@pytest.mark.parametrize("stride", [1, 3])
def test_a_pose_that_is_a_frame_late_keeps_every_id(stride):
    shots = list(map(panned, [0] * 3 + THERE_AND_BACK[::stride] + [0] * 3))
    late = [posed(now, before.frame.pose) for before, now in pairwise(shots)]
    graphs = play(late, RATE)
    assert happenings(graphs[1:]) == []
    assert worst_error(graphs[-1], np.eye(4)) < 0.03


def delayed(frames):
    """A camera that pans to and fro, and whose poses are those of so many frames before."""
    shots = list(map(panned, [0] * 3 + [0.1, 0.2, 0.3, 0.4, 0.4, 0.3, 0.2, 0.1, 0, 0] * 2))
    last = len(shots) - 1
    return [posed(s, shots[np.clip(n - frames, 0, last)].frame.pose) for n, s in enumerate(shots)]


@pytest.mark.parametrize("frames", [2, -1])
def test_positions_are_right_once_a_delay_has_shown(frames):
    graphs = play(delayed(frames), 10)
    assert happenings(graphs[1:]) == []
    assert max(worst_error(graph, np.eye(4)) for graph in graphs[13:]) < 0.03


def test_a_delay_is_made_known_and_a_blind_frame_then_gives_no_position(caplog):
    shots = delayed(1)[:16]
    shots[-1] = replace(shots[-1], frame=replace(shots[-1].frame, blind="it is blurred"))
    *_, seeing, blind = play(shots, 10)
    assert caplog.text.count("camera: the poses are 0.10 s late") == 1
    assert node(seeing, "bottle").position and not node(blind, "bottle").position


@pytest.mark.parametrize("at", [3, 5])
def test_a_jump_along_the_cameras_way_is_no_delay(at, caplog):
    shots = list(map(panned, THERE_AND_BACK[1:16]))
    step = shots[4].frame.pose @ np.linalg.inv(shots[5].frame.pose)
    play(in_moved_maps(shots, [np.eye(4)] * at + [step] * (len(shots) - at)), 10)
    assert not caplog.text


def test_an_object_that_is_taken_as_the_map_jumps_is_still_gone():
    shots = [BOTH] * 6 + [view(BOTTLE)] * 3
    graphs = play(in_moved_maps(shots, [np.eye(4)] * 6 + [JUMPS["1.1 m"]] * 3), RATE)
    assert happenings(graphs[1:]) == [("gone", "cup")]


def test_a_large_thing_that_passes_a_fixed_camera_does_not_move_the_map():
    crates = [Thing("", (x / 10, 1.05, 1), (0.6, 0.05, 0.5), (90, 200, 90)) for x in range(-6, 7)]
    graphs = play([BOTH] * 3 + [view(CUP, BOTTLE, crate) for crate in crates], RATE)
    assert happenings(graphs[1:]) == []
    for graph in graphs:
        assert node(graph, "cup").position == pytest.approx(CUP.centre, abs=0.06)


DRIVES = {
    "turning": [{"target": (x / 10, 1.5, 0.8)} for x in range(10)],
    "sideways": [{"eye": (x / 8, 0.2, 1.4), "target": (x / 8, 1.5, 0.8)} for x in range(10)],
    "creeping back": [
        {"eye": (0, 0.2 - y / 50, 1.4), "target": (0, 1.5 - y / 50, 0.8)} for y in range(20)
    ],
}


@pytest.mark.parametrize("noise", [0, 0.0005, 0.002])
@pytest.mark.parametrize("drive", DRIVES)
def test_a_camera_that_rides_on_a_moving_base_remembers_no_stale_place(drive, noise):
    random = np.random.default_rng(0)
    shots = [view(CUP, BOTTLE, **camera) for camera in DRIVES[drive]]
    shots = [shots[0]] * 12 + shots[:2] + [altered(shot, "cup") for shot in shots[2:]]
    mounts = [BOTH.frame.pose @ rigid(*random.normal(0, noise, (2, 3))) for _ in shots]
    graphs = play(list(map(posed, shots, mounts)), 10)
    assert ("gone", "cup") not in happenings(graphs)
    for graph, shot, mount in zip(graphs, shots, mounts, strict=True):
        if (position := node(graph, "cup").position) is not None:
            true = mount @ np.linalg.solve(shot.frame.pose, (*CUP.centre, 1))
            assert position == pytest.approx(true[:3], abs=0.06)
    assert node(graphs[-1], "cup").position is None
