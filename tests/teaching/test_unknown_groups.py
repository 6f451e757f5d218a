import numpy as np

from sgg_perception.teaching import unknown_groups
from sgg_perception.teaching.store import Example


def groups_of(vectors, sightings):
    sample = [Example(label="x", model="m", appearance=vector) for vector in vectors]
    return unknown_groups.grouped(sample, sightings, "m", 0.5)


def test_a_sample_stands_for_all_the_sightings():
    groups = groups_of([[0, 1]] * 2 + [[1, 0]] * 6, 64)
    assert [(group.sightings, len(group.examples)) for group in groups] == [(48, 6), (16, 2)]


def test_a_sheet_shows_the_rarer_side_of_a_thing_too():
    (group,) = groups_of([[1, 0]] * 30 + [[0.8, 0.6]] * 3, 33)
    assert len(group.examples) == unknown_groups.SHOWN
    np.testing.assert_allclose([one.appearance for one in group.examples[:2]], [[1, 0], [0.8, 0.6]])
