"""Odd stamps, played in the order of arrival. A wall's distance tells which depth was taken."""

import numpy as np
import pytest

from sgg_perception.config import Config
from sgg_perception.sensors.assembler import FrameAssembler
from sgg_perception.sensors.inbox import Inbox
from sgg_perception.sensors.transforms import TransformBuffer
from tests.sensors.camera_messages import camera_info, depth, image, transform

PERIOD = 1 / 30
TIMES = 100 + PERIOD * np.arange(12)
ALL = list(range(1, 13))


def play(image_stamps, depth_stamps, late=0.002, frozen=False, **settings):
    """The frames, from a camera that moves at 1 m/s and whose nth wall is n metres away."""
    config = Config(**settings)
    camera = FrameAssembler(config, TransformBuffer(), "front")
    camera.expects_depth = True
    camera.add_camera_info(camera_info("optical"))
    inbox, frames = Inbox(camera.is_ready, config.sync_wait), []
    events = [
        (t + delay, n, kind) for n, t in enumerate(TIMES) for kind, delay in enumerate((0, late))
    ]
    for now, number, is_depth in sorted(events):
        arrival_ns = round(now * 1e9)
        if is_depth:
            wall = depth(depth_stamps[number], 1000 * (number + 1), frame_id="optical")
            camera.add_depth(wall, arrival_ns)
        else:
            camera.transforms.add(transform("map", "optical", now, (now - 100, 0, 0)))
            rgb = np.random.default_rng(0 if frozen else number).integers(0, 255, (48, 64, 3), "u1")
            message = image(rgb, "rgb8", image_stamps[number], "optical")
            inbox.put(camera.add_image(message, arrival_ns), now)
        frames += [camera.assemble(due.message) for due in inbox.take_all(now)]
    return frames + [camera.assemble(due.message) for due in inbox.take_all(np.inf)], camera


def walls(frames):
    return [None if frame.depth is None else round(float(frame.depth[0, 0])) for frame in frames]


@pytest.mark.parametrize("late", [0.002, 0.012, -0.004])
@pytest.mark.parametrize(
    ("image_stamps", "depth_stamps"),
    [(0 * TIMES, 0 * TIMES), (TIMES, 0 * TIMES), (0 * TIMES, TIMES), (TIMES, TIMES + 10**6)],
    ids=["none", "none on depth", "none on colour", "another clock"],
)
def test_without_comparable_stamps_depth_is_paired_by_arrival(image_stamps, depth_stamps, late):
    frames, camera = play(image_stamps, depth_stamps, late, target_frame="map")
    assert walls(frames) == ALL
    assert [frame.stamp_ns / 1e9 for frame in frames] == pytest.approx(TIMES)
    assert [frame.pose[0, 3] for frame in frames] == pytest.approx(TIMES - 100)
    assert "times of arrival" in camera.warning


def test_a_stuck_stamp_does_not_hold_the_depth_or_the_pose_back():
    frames, _ = play([100] * 12, [100] * 12, target_frame="map")
    assert walls(frames) == ALL
    assert [frame.pose[0, 3] for frame in frames] == pytest.approx(TIMES - 100)


def test_a_frozen_picture_is_blind_and_gets_no_fresh_depth():
    frames, camera = play([100] * 12, TIMES, frozen=True)
    assert walls(frames) == [1] * 12
    assert "repeats one frame" in camera.blind


def test_frozen_depth_is_not_given_to_fresh_pictures():
    assert walls(play(TIMES, [100] * 12)[0])[1:] == [None] * 11


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("late", [0.002, 0.05])
def test_jitter_that_reorders_stamps_keeps_each_pair(seed, late):
    stamps = TIMES + np.random.default_rng(seed).uniform(-0.025, 0.025, 12)
    assert walls(play(stamps, stamps, late)[0]) == ALL


@pytest.mark.parametrize("error", [-50, 5, 1000])
@pytest.mark.parametrize("odd", ["image", "depth", "both"])
def test_a_wild_stamp_costs_at_most_its_own_frame(odd, error):
    wild = TIMES + error * (np.arange(12) == 5)
    frames, _ = play(TIMES if odd == "depth" else wild, TIMES if odd == "image" else wild)
    assert walls(frames) == [*ALL[:5], 6 if odd == "both" else None, *ALL[6:]]
