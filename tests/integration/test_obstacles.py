from dataclasses import replace
from math import pi

import pytest

from sgg_perception.integration.obstacles import obstacles
from sgg_perception.world.upright_box import bottom_of, corners, top_of
from tests.integration.states import FLOOR, MUG, TABLE, TOP, state, surface, thing


def heights(*things):
    found = obstacles(state(*things))
    return {
        name: (round(bottom_of(e.box), 3), round(top_of(e.box), 3)) for name, e in found.items()
    }


def test_a_table_is_solid_from_the_floor_to_its_top_and_the_floor_is_no_obstacle():
    expected = {"sgg_object_1": (0, 0.75), "sgg_object_2": (0.75, 0.85)}
    assert heights(TABLE, MUG, FLOOR, TOP) == expected


def test_where_no_floor_was_seen_a_table_reaches_down_past_any_floor():
    assert heights(TABLE, TOP)["sgg_object_1"] == (-0.45, 0.75)


def test_a_nameless_table_loses_the_noise_over_its_top_but_a_chair_keeps_its_back():
    nameless = thing(1, "unknown", (0, 0, 0.73), (1.6, 0.8, 0.1))
    assert heights(nameless, FLOOR, TOP) == {"sgg_object_1": (0, 0.75)}
    chair = thing(1, "chair", (0, 0, 0.45), (0.4, 0.4, 0.9))
    assert heights(chair, FLOOR, surface(2, 0.45, owner=1)) == {"sgg_object_1": (0, 0.9)}


def test_a_surface_of_no_object_is_a_table_unless_it_is_a_shelf_over_another():
    counter, shelf = surface(2, 0.9), surface(3, 1.4, y=(0.1, 0.4))
    expected = {"sgg_surface_2": (0, 0.9), "sgg_surface_3": (1.37, 1.4)}
    assert heights(FLOOR, counter, shelf) == expected


def test_a_slanted_surface_far_from_the_origin_keeps_its_outline():
    outline = [(5e6 + x, 4e5 + y) for x, y in [(0, 0), (0.8, 0.6), (0.5, 1.0), (-0.3, 0.4)]]
    (board,) = obstacles(state(replace(surface(2, 0.7), polygon=tuple(outline)))).values()
    assert sorted(corners(board.box).round(3).tolist()) == sorted(map(list, outline))


def test_a_sheet_has_some_thickness_and_what_is_held_is_left_out():
    sheet = thing(3, "unknown", (0, 0, 0.75), (0.3, 0.2, 0.0))
    assert heights(sheet, replace(MUG, status="held")) == {"sgg_object_3": (0.745, 0.755)}


@pytest.mark.parametrize(
    ("change", "is_like"),
    [
        ({"position": (0.205, 0.1, 0.8)}, True),
        ({"yaw": 0.5 - pi}, True),
        ({"position": (0.215, 0.1, 0.8)}, False),
        ({"size": (0.12, 0.08, 0.13)}, False),
        ({"yaw": 1.0}, False),
        ({"label": "tea"}, False),
    ],
)
def test_a_box_has_changed_once_it_is_a_centimetre_off(change, is_like):
    (before,), (after,) = (obstacles(state(e)).values() for e in (MUG, replace(MUG, **change)))
    assert before.is_like(after) == is_like
