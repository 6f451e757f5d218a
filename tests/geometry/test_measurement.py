import pytest

from tests.geometry.rendering import TABLE_HEIGHT, Thing, standing
from tests.tracking.scripts import builder, holds, view

LOW = {"eye": (0, 0, 1.1)}


def is_on_table(shot):
    return holds(builder()(shot.seen, shot.frame), 3, "on", 2, "metric")


@pytest.mark.parametrize("with_masks", [False, True])
def test_an_object_whose_foot_is_hidden_still_stands_on_its_table(with_masks):
    shot = view(
        standing("bottle", 0, 1.6, (0.08, 0.08, 0.25)),
        standing("box", 0, 1.42, (0.2, 0.05, 0.2)),
        **LOW,
    )
    assert is_on_table(shot.with_masks() if with_masks else shot)


def test_what_stands_on_an_undetected_shelf_is_not_on_the_table_under_it():
    shelf = Thing("", (0, 1.45, TABLE_HEIGHT + 0.14), (0.5, 0.6, 0.02))
    assert not is_on_table(
        view(
            standing("cup", 0, 1.6, base=shelf.high[2]), shelf, standing("mug", 0.5, 1.3)
        ).with_masks()
    )


def test_a_lamp_with_a_clear_view_under_it_is_not_on_the_table():
    lamp = Thing("lamp", (0, 1.6, 1.1), (0.1, 0.1, 0.1))
    beam = Thing("", (0, 1.3, 1.04), (0.4, 0.02, 0.06))
    assert not is_on_table(view(lamp, beam, **LOW))
