from pathlib import Path

import pytest

from sgg_perception.geometry import metric, pairs
from sgg_perception.predicates import PREDICATES, meaning, wording, yields_to_converse


@pytest.mark.parametrize("name", PREDICATES)
def test_the_table_agrees_with_itself(name):
    claim = PREDICATES[name]
    assert not claim.opposite or PREDICATES[claim.opposite].opposite == name
    assert claim.contact or not claim.rests
    if claim.converse:
        other = PREDICATES[claim.converse]
        assert (other.converse, other.order, other.rank) == (name, claim.order, -claim.rank)
        assert yields_to_converse(1, name, 2) != yields_to_converse(2, claim.converse, 1)


def test_what_geometry_states_is_in_the_table_and_the_manual():
    manual = (Path(__file__).parents[1] / "docs" / "planner.md").read_text()
    for name in (*pairs.IMAGE_PREDICATES, *metric.PREDICATES):
        assert name in PREDICATES and f"`{name}`" in manual


def test_another_models_predicate_claims_nothing():
    assert not any(meaning("looking_at"))
    assert wording("looking_at") == "looking at"
    assert not yields_to_converse(2, "looking_at", 1)
