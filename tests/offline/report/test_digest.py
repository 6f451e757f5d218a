import pytest

from sgg_perception.offline.report.digest import EvenSample, Leaders, Peaks


@pytest.mark.parametrize("length", [1, 10, 11, 19, 20, 21, 10_000])
def test_a_sample_has_the_stated_size_and_spans_the_run(length):
    sample = EvenSample(10)
    for number in range(length):
        if sample.wants(number):
            sample.add(number)
    items = sample.items()
    assert len(set(items)) == min(length, 10)
    assert items[0] == 0
    assert items[-1] >= 0.9 * length - 1


def test_a_timeline_stays_short_and_keeps_a_spike_in_its_place():
    timeline = Peaks(most_spans=10)
    for number in range(1000):
        timeline.add(99 if number == 700 else 1)
    assert timeline.span == 128
    assert timeline.peaks == [[1]] * 5 + [[99]] + [[1]] * 2


def test_full_leaders_keep_the_highest_scores():
    leaders = Leaders(size=2)
    for key, score in [("a", 0.5), ("b", 0.7), ("b", 0.9), ("c", 0.6), ("d", 0.1), ("b", 0.2)]:
        leaders.offer(key, score)
    assert [(each.score, each.offers) for each in leaders.ranked()] == [(0.9, 3), (0.6, 1)]
    assert leaders.overflowed
