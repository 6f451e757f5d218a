"""Stamps as drivers and bags really give them."""

import numpy as np
import pytest

from tests.tracking.scripts import AWAY, BOTH, BOTTLE, builder, happenings, ids, view

START = 1.7e9


def watch(seconds, views=None, **settings):
    """The camera sees the cup and the bottle, looks away, and looks back."""
    third, scene = len(seconds) // 3, builder(**settings)
    views = views or [BOTH] * third + [AWAY] * third + [BOTH] * (len(seconds) - 2 * third)
    return [scene(*shot.at(time)) for shot, time in zip(views, seconds, strict=True)]


def assert_undisturbed(graphs):
    assert {graph.epoch for graph in graphs} == {graphs[0].epoch}
    assert all(ids(graph, visible=False) == ids(graphs[0]) for graph in graphs)
    assert happenings(graphs[1:]) == []


@pytest.mark.parametrize("rate", [30, 6])
@pytest.mark.parametrize("odd", [3, 9])
@pytest.mark.parametrize(
    "after_the_last", [-0.001, 0, -0.09, 0.8, 100, 1e8, -START], ids=lambda s: f"{s:g} s"
)
def test_one_odd_stamp_changes_nothing(after_the_last, odd, rate):
    seconds = START + np.arange(18) / rate
    seconds[odd] = max(seconds[odd - 1] + after_the_last, 0)
    assert_undisturbed(watch(seconds))


def test_two_frames_that_trade_places_change_nothing():
    assert_undisturbed(watch(START + np.array([0, 1, 2, 3, 5, 4, 6, 7, 8]) / 6))


def test_two_wild_stamps_in_a_row_change_nothing():
    assert_undisturbed(watch(START + np.array([0, 0.1, 0.2, 0.3, 1e3, 1e6, 0.6, 0.7, 0.8])))


def test_stamps_that_jitter_by_25_ms_at_30_hz_give_one_epoch():
    jitter = np.random.default_rng(0).uniform(-0.025, 0.025, 150)
    assert_undisturbed(watch(START + np.arange(150) / 30 + jitter))


@pytest.mark.parametrize("back", [0.5, 100])
def test_a_stamp_from_the_past_affects_only_its_own_frame(back):
    seconds = START + np.arange(18) / 30
    seconds[9] -= back
    graphs = watch(seconds)
    assert_undisturbed(graphs[:9] + graphs[10:])


def test_a_wild_stamp_does_not_hasten_a_change():
    seconds = START + np.array([0, 0.1, 0.2, 0.3, 100, 0.5])
    assert happenings(watch(seconds, [BOTH] * 4 + [view(BOTTLE), BOTH])[1:]) == []


@pytest.mark.parametrize(("frames", "rate"), [(2, 1), (2, 6), (6, 30), (20, 6)])
def test_each_loop_of_a_bag_is_an_epoch(frames, rate):
    graphs = watch(np.tile(START + np.arange(frames) / rate, 3), [BOTH] * 3 * frames)
    assert [graph.epoch for graph in graphs] == np.repeat([1, 2, 3], frames).tolist()


def test_a_change_to_simulated_time_starts_an_epoch_once_it_lasts():
    graphs = watch([START, START + 0.1, 5, 5.1, 5.2], [BOTH] * 5)
    assert [graph.epoch for graph in graphs] == [1, 1, 1, 2, 2]


def test_a_real_pause_counts_against_the_memory_of_what_is_not_seen_again():
    seconds = START + np.array([0, 0.1, 0.2, 60, 60.1, 60.2])
    assert ("lost", "cup") in happenings(watch(seconds, [BOTH] * 3 + [AWAY] * 3))
    assert_undisturbed(watch(seconds, [BOTH] * 6))


def test_a_camera_that_slows_down_is_believed():
    seconds = START + np.array([0, 0.1, 0.2, 10, 20, 30])
    assert happenings(watch(seconds, [BOTH] * 5 + [view(BOTTLE)])[1:]) == [("gone", "cup")]
