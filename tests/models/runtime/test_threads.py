import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from sgg_perception.models.runtime import threads
from sgg_perception.models.runtime.threads import FreeCores, Usage, torch_threads


@pytest.mark.parametrize(
    ("limit", "idle", "own", "expected"),
    [
        (2, 0.0, 1.9, 2),  # alone, and working
        (2, 1.8, 0.0, 2),  # waiting for a frame, beside a camera driver
        (2, 0.0, 1.33, 1),  # three threads on two cores
        (2, 0.0, 1.0, 1),  # one of them has stepped back
        (2, 1.0, 1.0, 2),  # the other program has ended
        (2, 0.0, 0.2, 1),
        (8, 1.0, 4.0, 5),
        (4, 4.0, 4.0, 4),
    ],
)
def test_threads_follow_the_cores_that_others_leave(monkeypatch, limit, idle, own, expected):
    readings = iter([Usage(-9.0, 50.0, 7.0), Usage(-7.0, 50 + 2 * idle, 7 + 2 * own)])
    monkeypatch.setattr(threads, "_usage", readings.__next__)
    assert FreeCores().threads(limit) == expected


def test_a_load_that_begins_within_a_frame_is_met_at_the_next_layer(monkeypatch):
    free, used, before = iter([3, 3, 1, 1, 3]), [], torch.get_num_threads()
    monkeypatch.setattr(FreeCores, "threads", lambda *_: next(free))

    class Layer(torch.nn.Module):
        def forward(self):
            used.append(torch.get_num_threads())

    with FreeCores().followed():
        for _ in range(4):
            Layer()()
        with ThreadPoolExecutor(1) as pool:  # another pipeline's layers are not this one's to set
            pool.submit(torch.nn.Identity(), 0).result()
    Layer()()
    assert used == [3, 1, 1, 3, before]


def test_only_the_cores_that_the_process_may_use_are_counted(monkeypatch, tmp_path):
    stat = tmp_path / "stat"
    stat.write_text("cpu 9 9 9 9000 9\ncpu0 1 2 3 700 0 0\ncpu1 1 2 3 250 50 0\nctxt 5\n")
    monkeypatch.setattr(threads, "_STAT", stat)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {1})
    assert threads._usage().idle == 300 / os.sysconf("SC_CLK_TCK")


def test_a_system_that_does_not_tell_gets_all_threads(monkeypatch, tmp_path):
    monkeypatch.setattr(threads, "_STAT", tmp_path / "absent")
    assert FreeCores().threads(6) == 6


def test_the_callers_own_thread_count_is_given_back():
    before = torch.get_num_threads()
    with torch_threads(before + 1):
        assert torch.get_num_threads() == before + 1
    assert torch.get_num_threads() == before
