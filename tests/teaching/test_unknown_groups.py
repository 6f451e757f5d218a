import numpy as np

from sgg_perception.teaching import unknown_groups
from sgg_perception.teaching.store import Example


def sightings_of(vectors):
    sightings = unknown_groups.Sightings()
    for vector in vectors:
        sightings.add(Example(label="x", model="m", appearance=vector))
    return sightings


def test_a_long_recording_is_thinned_evenly(monkeypatch):
    monkeypatch.setattr(unknown_groups, "_MOST_SIGHTINGS", 10)
    groups = sightings_of([[1, 0]] * 48 + [[0, 1]] * 16).groups("m", 0.5)
    assert [(group.sightings, len(group.examples)) for group in groups] == [(48, 6), (16, 2)]


def test_a_sheet_shows_the_rarer_side_of_a_thing_too():
    (group,) = sightings_of([[1, 0]] * 30 + [[0.8, 0.6]] * 3).groups("m", 0.5)
    assert len(group.examples) == unknown_groups.SHOWN
    np.testing.assert_allclose([one.appearance for one in group.examples[:2]], [[1, 0], [0.8, 0.6]])
