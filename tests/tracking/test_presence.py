"""What counts as evidence that an object has gone, and what does not."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from sgg_perception import Config, Pipeline
from tests.geometry.rendering import standing
from tests.tracking.patch_model import PatchModel
from tests.tracking.scripts import (
    AWAY,
    BOTH,
    BOTTLE,
    CUP,
    SENSORS,
    altered,
    happenings,
    ids,
    play,
    view,
)

SHEET = standing("book", 0.4, 1.4, (0.2, 0.25, 0.002), colour=(250, 250, 250))
BLINDNESS = {
    "black": np.zeros_like,
    "white": lambda rgb: np.full_like(rgb, 255),
    "blurred": lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 25),
}


def blinded(shot, spoil=np.copy):
    frame = replace(shot.frame, rgb=spoil(shot.frame.rgb), blind="it cannot see")
    return replace(shot, frame=frame, seen=replace(shot.seen, nodes=()))


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("cause", BLINDNESS)
def test_blind_frames_are_no_evidence_of_absence(cause, sensor):
    shot = view(CUP, BOTTLE, SHEET)
    # Whatever blinds the camera, its depth may be wrong as well.
    blind = blinded(view(), BLINDNESS[cause])
    graphs = play([shot] * 6 + [blind] * 6 + [shot], 6, sensor)
    assert happenings(graphs[1:]) == []
    assert not any(node.visible for node in graphs[8].nodes)
    assert ids(graphs[-1]) == ids(graphs[0])


def test_a_blind_frame_does_not_cost_an_unstamped_camera_its_ids():
    graphs = play([BOTH] * 3 + [blinded(BOTH, np.zeros_like)] * 3 + [BOTH], np.inf)
    assert happenings(graphs[1:]) == []


def test_what_went_while_the_camera_was_blind_is_gone_once_it_sees():
    graphs = play([BOTH] * 6 + [blinded(view(BOTTLE), np.zeros_like)] * 6 + [view(BOTTLE)] * 3, 6)
    assert happenings(graphs[1:12]) == []
    assert happenings(graphs[12:]) == [("gone", "cup")]


def test_a_depth_camera_without_a_pose_still_sees_an_object_go_after_minutes():
    graphs = play([BOTH] * 5 + [view(BOTTLE)], 0.02, "depth")
    assert happenings(graphs[1:]) == [("gone", "cup")]


def test_an_object_taken_while_the_camera_went_round_the_table_is_gone():
    behind = {"eye": (0.3, 2.8, 1.5), "target": (0, 1.5, 0.8)}
    graphs = play([BOTH] * 6 + [AWAY] * 18 + [view(BOTTLE, **behind)] * 3, 6)
    assert happenings(graphs[1:]) == [("gone", "cup")]


def test_a_missed_object_is_not_gone_for_drift_that_no_keyframe_could_show():
    missed = altered(view(CUP, BOTTLE, eye=(0.3, 2.8, 1.5)), "cup")
    pose = missed.frame.pose.copy()
    pose[0, 3] += 0.12
    drifted = replace(missed, frame=replace(missed.frame, pose=pose))
    assert ("gone", "cup") not in happenings(play([BOTH] * 6 + [AWAY] * 48 + [drifted] * 6, 6))


def test_a_frozen_camera_keeps_its_objects_and_its_epoch():
    pipeline = Pipeline(Config(surfaces=False), model=PatchModel(None))
    rgb = np.where(BOTH.frame.rgb[..., :1] == 220, BOTH.frame.rgb, 0).astype(np.uint8)
    stamps = [1, 1.1, 1.2, *[1.2] * 30, 4.3, 4.4]
    graphs = [pipeline(BOTH.at(seconds, rgb=rgb)[1]) for seconds in stamps]
    assert happenings(graphs) == [("appeared", "unknown")]
    assert {graph.epoch for graph in graphs} == {1}
