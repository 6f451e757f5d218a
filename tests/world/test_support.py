import pytest

from sgg_perception.world.support import choose_owner, settle
from tests.world.layouts import RED, Layout, skin

MUG, BOX = (0.1, 0.1, 0.1), (0.3, 0.3, 0.2)


@pytest.mark.parametrize(
    ("label", "foot", "size", "rim", "is_on"),
    [
        ("cup", (0, 0, 0.8), MUG, 0, True),  # Its foot was not measured.
        ("cup", (0, 0, 0.85), MUG, 0, False),
        ("cup", (0, 0, 0.65), (0.1, 0.1, 0.3), 0, False),
        ("cup", (0, 0.54, 0.75), MUG, 0, True),  # It hides the top behind it.
        ("cup", (0, 0.54, 0.75), MUG, -2, False),  # It stands behind the table.
        ("cup", (0, 0.65, 0.75), MUG, 0, False),
        ("book", (0, 0.42, 0.75), (0.3, 0.4, 0.05), -2, True),  # It juts out.
        ("chair", (0, 0.4, 0.75), (0.4, 0.05, 0.2), 0, False),
        ("blinds", (0, 0.4, 0.75), (0.4, 0.05, 0.5), 0, False),
        ("tv", (0, 0, 0.75), (1.6, 1.5, 0.5), 0, False),
    ],
)
def test_what_stands_on_a_table(label, foot, size, rim, is_on):
    world = Layout()
    table = world.table(rim)
    assert (world.add(label, foot, size, RED).on == table.id) == is_on


@pytest.mark.parametrize(
    ("label", "bottom", "height", "stands"),
    [
        ("box", 0.15, 0.8, True),
        ("box", 0.15, 0.2, False),
        ("box", 0.3, 2, False),
        ("chair", 0.7, 0.2, True),
        ("chair", 1.2, 0.2, False),
    ],
)
def test_what_stands_on_the_floor(label, bottom, height, stands):
    world = Layout()
    floor = world.surface((0, 0, 0), (1, 1))
    assert (world.add(label, (0.7, 0, bottom), (0.3, 0.3, height)).surface == floor.id) == stands


@pytest.mark.parametrize(
    ("base", "load", "bears"),
    [
        (("box", (0, 0, 0.75), BOX), ((0, 0, 0.95), MUG), True),
        (("box", (0, 0, 0.75), (0.3, 0.3, 0.04)), ((0, 0, 0.79), MUG), True),
        (("box", (0, 0, 0.75), BOX), ((0, 0, 1.0), MUG), False),
        (("box", (0, 0, 0.75), BOX), ((0.16, 0, 0.95), MUG), False),
        (("book", (0, 0, 0.75), (0.3, 0.3, 0.02)), ((0, 0, 0.77), MUG), False),
        (("mouse", (0, 0, 0.75), (0.1, 0.06, 0.04)), ((0, 0, 0.79), (0.3, 0.2, 0.03)), False),
        (("card", (0, 0, 0.75), (0.3, 0.03, 0.2)), ((0, 0, 0.95), (0.2, 0.03, 0.2)), False),
        (("poster", (2, 0, 1), (0.3, 0.08, 0.3)), ((2, 0, 1.3), (0.3, 0.08, 0.3)), False),
        (("window", (2, 0, 1), BOX), ((2, 0, 1.2), MUG), False),
        (("chair", (0, 0.3, 0), (0.5, 0.5, 0.78)), ((0, 0.3, 0.78), MUG), False),
        (("chair", (2, 0, 0), (0.5, 0.5, 0.45)), ((2, 0, 0.45), MUG), True),
        (("carton", (0, 0, 0.75), (0.3, 0.1, 0.2)), ((0, 0, 0.95), MUG), True),
        (("crate", (0, 0, 0), (0.5, 0.5, 0.74)), ((0, 0, 0.75), MUG), False),  # Under the table.
    ],
)
def test_what_is_stacked_on_what(base, load, bears):
    world = Layout()
    world.table()
    base = world.add(*base)
    assert (world.add("thing", *load).on == base.id) == bears


def test_only_a_container_holds_things_inside_it():
    for label, bottom, size, is_inside in [
        ("bowl", 0.8, MUG, True),
        ("box", 0.8, MUG, False),
        ("bowl", 0.8, BOX, False),
        ("bowl", 1.0, MUG, False),
    ]:
        world = Layout()
        world.add(label, (0, 0, 0.75), BOX)
        assert world.add("apple", (0, 0, bottom), size).inside == is_inside


def test_the_floor_that_was_seen_elsewhere_bears_no_box():
    world = Layout()
    world.surface((0, 0, 0), (1, 1))
    assert world.add("box", (1.2, 0, 0), BOX).surface is None


def test_a_part_neither_rests_nor_bears_nor_owns_a_surface():
    world = Layout()
    table = world.table()
    stretch = world.add("unknown", (0, 0, 0.745), (1, 1, 0.04))
    assert (stretch.part_of, stretch.on) == (table.id, None)
    assert world.add("cup", (0, 0, 0.785), MUG).on == table.id
    table.measured = table.measured * 0
    choose_owner(world, world.surfaces[1])
    assert world.surfaces[1].owner is None


def test_nothing_rests_on_what_it_carries():
    world = Layout()
    lower = world.add("box", (0, 0, 0.75), BOX)
    upper = world.unpublished("box", (0, 0, 0.95), BOX)
    world.publish(upper)
    lower.on = upper.id
    settle(world, upper)
    assert upper.on is None


@pytest.mark.parametrize(
    ("blocks", "owner"),
    [
        ([("box", (0, 0, 0), (1, 1, 0.75))], 1),
        ([("book", (0, 0, 0.75), (0.3, 0.3, 0.01))], None),
        ([("cage", (0, 0, 0), (1.5, 1.5, 1.6))], None),  # It has no points in the surface.
        (
            [("cloth", (0, 0, 0.74), (1, 1, 0.01)), ("dining table", (0, 0, 0.71), (1, 0.5, 0.04))],
            2,
        ),
    ],
)
def test_whose_top_a_surface_is(blocks, owner):
    world = Layout()
    for block in blocks:
        world.add(*block)
    top = world.surface((0, 0, 0.75), (1, 1))
    cup = world.add("cup", (0.4, 0.4, 0.75), MUG)
    choose_owner(world, top)
    assert top.owner == cup.on == owner


@pytest.mark.parametrize(("label", "owns"), [("counter", True), ("chair", False)])
def test_a_counter_that_was_outlined_from_its_front_owns_its_top(label, owns):
    world, points = Layout(), skin((0, 0, 0), (1, 1, 0.75))
    world.add(label, None, None, points=points[(points[:, 2] < 0.7) | (points[:, 1] < -0.3)])
    top = world.surface((0, 0, 0.75), (1, 1))
    choose_owner(world, top)
    assert bool(top.owner) == owns


def test_a_surface_does_not_change_hands_between_equals():
    world = Layout()
    _, second, _ = (world.add("box", (0, 0, 0), (side, 1, 0.75)) for side in (0.95, 0.9, 0.93))
    top = world.surface((0, 0, 0.75), (1, 1), second)
    choose_owner(world, top)
    assert top.owner == second.id


def test_a_table_is_as_wide_as_its_top_whatever_its_mask_takes_in():
    world = Layout()
    table = world.add("dining table", (0, 0, 0.6), (1.5, 1.4, 0.3))
    world.surface((0, 0, 0.75), (1, 0.8), table)
    settle(world, table)
    assert table.state().size == pytest.approx((1, 0.8, 0.15), abs=0.03)
    table.label = "couch"
    settle(world, table)
    assert table.state().size == pytest.approx((1.5, 1.4, 0.3), abs=0.03)
