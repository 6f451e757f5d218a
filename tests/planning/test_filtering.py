import re

import numpy as np
import pytest

from sgg_perception.errors import InputError
from sgg_perception.planning import (
    Filter,
    describe,
    to_pddl,
    to_problem,
    to_sentences,
    world_to_pddl,
    world_to_sentences,
)
from tests.planning.places import PHOTO, ROOM, WITH_HANDLES


def ids_in(text):
    return {int(number) for number in re.findall(r"#(\d+)", text)}


@pytest.mark.parametrize(
    ("only", "ids"),
    [
        (Filter(labels="Mugs"), {1, 2, 3}),
        (Filter(labels=["chair", "#8"]), {7, 8}),
        (Filter(labels=7), {7}),
        (Filter(on="Floor"), {1, 2, 3, 4, 5, 6, 7}),
        (Filter(on="surface2"), {8}),
        (Filter(on="table"), {1, 2, 3, 4, 5, 6}),
        (Filter(on=2, min_score=0.5), {1, 2, 3}),
        (Filter(near=np.array([3, 3]), radius=0.5), {9}),
        (Filter(near=(3, 3, 0), radius=0.5), set()),
    ],
)
def test_one_filter_serves_each_form_of_the_world(only, ids):
    assert ids_in(describe(ROOM, only=only)) == ids
    assert ids_in(" ".join(world_to_sentences(ROOM, only=only))) == ids
    assert set(world_to_pddl(ROOM, only=only).objects.values()) == ids


@pytest.mark.parametrize(
    ("only", "ids"),
    [
        (Filter(min_score=0.6), {0, 1}),
        (Filter(labels="unknown"), {0, 2}),
        (Filter(labels="0"), {0}),
        (Filter(box=(0, 0, 20, 20)), {0, 1}),
        (Filter(on=0), {0, 1, 2}),
    ],
)
def test_one_filter_serves_each_form_of_a_graph(only, ids):
    assert ids_in(describe(PHOTO, only=only)) == ids
    assert ids_in(" ".join(to_sentences(PHOTO, only=only))) == ids
    assert set(to_pddl(PHOTO, only=only).objects.values()) == ids
    assert set(to_problem(PHOTO, only=only).objects.values()) == ids


def test_a_bare_surface_is_no_mistyped_name():
    assert describe(ROOM, only=Filter(on="surface2", labels="cup")) == "0 of 9 objects chosen."


def test_a_part_comes_with_its_whole():
    only = Filter(labels="#21")
    assert describe(WITH_HANDLES, only=only).endswith(
        "\n  red handle #21 10x8x10 (0.00,0.00,0.80), a part"
    )
    assert "a part of the dining table #1" in world_to_sentences(WITH_HANDLES, only=only)[1]
    assert world_to_pddl(WITH_HANDLES, only=only).facts[-1] == "(part_of handle_21 dining_table_1)"


def test_what_is_filtered_out_still_blocks_what_it_lies_on():
    assert "(clear book_2)" not in world_to_pddl(ROOM, only=Filter(labels="book")).facts


def test_relations_are_chosen_by_their_predicates():
    assert to_pddl(PHOTO, predicates=["on top of"]).facts[6:] == [
        "(on cup_1 dining_table_0)",
        "(on unknown_2 dining_table_0)",
    ]
    assert len(to_sentences(PHOTO, predicates="near")) == 4
    with pytest.raises(InputError, match="nearest is 'on'"):
        to_sentences(PHOTO, predicates=["onn"])


@pytest.mark.parametrize(
    ("scene", "options", "cause"),
    [
        (ROOM, {"min_score": 50}, "from 0 to 1"),
        (ROOM, {"radius": 1}, "needs near"),
        (ROOM, {"near": (1,)}, "x, y and perhaps z"),
        (ROOM, {"near": (0, float("nan"))}, "x, y and perhaps z"),
        (PHOTO, {"box": (50, 50, 20, 20)}, "x0 < x1"),
        (ROOM, {"box": (0, 0, 9, 9)}, "no pixels"),
        (PHOTO, {"near": (0, 0), "radius": 1}, "no node has a position"),
    ],
)
def test_a_filter_that_cannot_apply_is_refused(scene, options, cause):
    with pytest.raises(InputError, match=cause):
        describe(scene, only=Filter(**options))
