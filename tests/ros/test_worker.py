"""Who is served when, without DDS."""

import threading
from types import SimpleNamespace

import pytest

from sgg_perception.config import Config
from sgg_perception.ros.worker import Worker
from sgg_perception.sensors.assembler import FrameAssembler
from sgg_perception.sensors.inbox import Inbox
from sgg_perception.sensors.transforms import TransformBuffer
from tests.sensors.camera_messages import camera_info, colour, depth, transform


def test_images_whose_depth_lags_by_several_frames_are_still_served():
    depth_up_to, skipped, served = -1, [], []
    inbox = Inbox(lambda number: number <= depth_up_to, 10, lambda: skipped.append(1))
    for number in range(10):
        inbox.put(number, now=number)
        depth_up_to = number - 3
        if arrival := inbox.take(now=number):
            served.append(arrival.message)
    assert (served, skipped) == ([0, 1, 2, 3, 4, 5, 6], [])


def test_the_default_wait_covers_a_10_hz_pose_that_comes_80_ms_late():
    config = Config(target_frame="map", camera_axes="optical")
    transforms, poses = TransformBuffer(), []
    camera = FrameAssembler(config, transforms, "front")
    camera.add_camera_info(camera_info())
    inbox = Inbox(camera.is_ready, config.sync_wait, lambda: None)
    for ms in range(0, 2000, 10):
        now = 10 + ms / 1000
        if ms % 100 == 80:
            transforms.add(transform("map", "camera", now - 0.08))
        if ms % 30 == 0:
            camera.add_depth(depth(now))
            inbox.put(camera.add_image(colour(now)), now)
        if arrival := inbox.take(now):
            poses.append(camera.assemble(arrival.message).pose)
    assert len(poses) >= 19 and all(pose is not None for pose in poses)


def test_the_wait_is_bounded_in_time_and_in_memory():
    skipped = []
    inbox = Inbox(lambda _: False, 0.5, lambda: skipped.append(1))
    inbox.put("first", now=1.0)
    assert (inbox.take(now=1.4), inbox.deadline()) == (None, 1.5)
    assert inbox.take(now=1.5).message == "first"
    for number in range(100):
        inbox.put(number, now=2.0)
    assert len(skipped) == 70
    assert inbox.take(now=2.5).message == 99


class BusyCamera:
    """Always has another frame."""

    served_at = 0.0

    def __init__(self, name, outcomes):
        self.inbox = SimpleNamespace(take=lambda now: name, deadline=lambda: 0.0)
        self.publish = lambda graph, *_: outcomes.append(graph)
        self.fail = lambda error: outcomes.append(f"{name} failed")

    def assemble(self, arrival):
        return arrival


def serve(names, batch_size, rounds):
    batches, outcomes, ended = [], [], threading.Event()

    def batch(frames):
        if len(batches) == rounds:
            raise SystemExit
        batches.append("".join(frames))
        return [ValueError() if frame == "x" else frame for frame in frames]

    worker = Worker(on_death=lambda _: ended.set())
    worker.cameras = [BusyCamera(name, outcomes) for name in names]
    worker.pipeline = SimpleNamespace(
        config=Config(), batch_size=batch_size, try_batch=batch, timings={}
    )
    worker.wake()
    assert ended.wait(60)
    return batches, outcomes


@pytest.mark.parametrize(
    ("batch_size", "expected"), [(1, ["a", "b", "c", "a", "b", "c"]), (4, ["abc"] * 6)]
)
def test_cameras_are_served_in_turn_or_together(batch_size, expected):
    assert serve("abc", batch_size, rounds=6)[0] == expected


def test_cameras_get_equal_shares_of_batches_that_cannot_hold_them_all():
    _, outcomes = serve("abc", batch_size=2, rounds=30)
    assert [outcomes.count(name) for name in "abc"] == [20, 20, 20]


def test_one_cameras_failure_does_not_cost_the_batch():
    assert serve("axc", batch_size=4, rounds=1)[1] == ["a", "x failed", "c"]
