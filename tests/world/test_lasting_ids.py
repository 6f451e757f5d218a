import pytest

from sgg_perception.world.lasting_ids import absorb_double, admit, retire
from tests.world.layouts import GREY, RED, Layout

HERE, BOX, LOWER, MUG = (0, 0, 0), (0.3, 0.3, 0.3), (0.3, 0.3, 0.15), (0.1, 0.1, 0.1)
LARGE, SIDE = (0.8, 0.5, 0.6), (0.8, 0.02, 0.6)


@pytest.mark.parametrize(
    ("first", "second", "fields", "are_one"),
    [
        (("unknown", BOX), ("unknown", LOWER), {"last_update": 1}, True),
        (("unknown", BOX), ("unknown", LOWER, RED), {"last_update": 1}, False),
        (("unknown", BOX), ("unknown", MUG), {"last_update": 1}, False),
        (("unknown", BOX), ("unknown", MUG), {"last_update": 1, "was_whole": False}, True),
        (("unknown", BOX), ("unknown", LOWER), {}, False),  # One frame shows both.
        (("box", BOX), ("box", LOWER), {}, False),
        (("box", BOX), ("box", LOWER), {"was_whole": False}, True),
        (("bowl", BOX), ("unknown", (0.28, 0.28, 0.25)), {}, True),
        (("cabinet", SIDE), ("cabinet door", SIDE), {}, False),
        (("unknown", LARGE), ("unknown", SIDE), {}, True),
        (("unknown", LARGE), ("door", SIDE), {"last_update": 1}, False),
        (("unknown", LARGE), ("unknown", (0.8, 0.5, 0.3)), {}, False),
        (("unknown", BOX), ("unknown", (0.3, 0.02, 0.3)), {}, False),
        (("chair", LARGE), ("chair", (0.4, 0.4, 0.3)), {"last_update": 1}, True),
        (("cabinet", LARGE), ("cabinet", (0.3, 0.84, 0.5)), {}, True),
        (("crate", LARGE), ("crate", (0.3, 0.84, 0.5)), {"last_update": 1}, False),
        (("bench", LARGE), ("chair", (0.4, 0.4, 0.5)), {"last_update": 1}, False),
    ],
)
def test_which_two_in_one_place_are_one(first, second, fields, are_one):
    world = Layout()
    older = world.add(first[0], HERE, *first[1:])
    newer = world.add(second[0], HERE, *second[1:], **fields)
    assert (absorb_double(world, newer) is older) == are_one
    assert (world.resolve(2) is older) == are_one


def test_two_that_one_frame_showed_stay_two():
    world = Layout()
    older, newer = world.add("unknown", HERE, BOX), world.add("unknown", HERE, LOWER)
    for newer.last_update in (0, 1):
        assert absorb_double(world, newer) is newer
    assert absorb_double(world, older) is older


def test_a_name_that_a_user_gave_outlasts_a_merge():
    world = Layout()
    older, newer = world.add("cup", HERE, MUG), world.add("mine", HERE, MUG, is_renamed=True)
    assert (absorb_double(world, newer), older.label) == (older, "mine")


def test_a_twin_of_what_is_still_in_its_place_is_a_new_object():
    world = Layout()
    mug, twin = world.add("cup", HERE, MUG), world.unpublished("cup", (1, 0, 0), MUG, last_update=1)
    assert admit(world, twin, [mug]) is twin


@pytest.mark.parametrize(
    ("label", "size", "rgb", "is_it"),
    [
        ("cup", MUG, GREY, True),
        ("unknown", MUG, GREY, True),
        ("apple", MUG, GREY, False),
        ("cup", (0.2, 0.2, 0.2), GREY, False),
        ("cup", MUG, RED, False),
    ],
)
def test_what_is_known_again(label, size, rgb, is_it):
    world = Layout()
    mug = world.add("cup", HERE, MUG)
    world.set_gone(mug)
    newcomer = world.unpublished(label, (1, 0, 0), size, rgb, last_update=1)
    assert (admit(world, newcomer, []) is mug) == is_it


def test_of_two_that_are_gone_and_alike_the_nearer_has_come_back():
    world = Layout()
    far, near = (world.add("cup", (x, 0, 0), MUG) for x in (3, 1))
    for each in far, near:
        world.set_gone(each)
    assert admit(world, world.unpublished("cup", HERE, MUG, last_update=1), []) is near


def test_an_object_has_not_moved_to_a_twin_that_was_there_before_it_left():
    world = Layout()
    mug = world.add("cup", HERE, MUG, last_update=5)
    twin = world.add("cup", (1, 0, 0), MUG, first_update=3)
    retire(world, mug)
    assert (mug.status, twin.status) == ("gone", "present")


@pytest.mark.parametrize(
    ("foot", "is_it"), [((0, 0, 0.75), True), ((0.3, 0, 1.1), True), ((0.3, 0, 0.75), False)]
)
def test_a_twin_that_stands_elsewhere_is_not_what_is_held(foot, is_it):
    world = Layout()
    world.table()
    mug = world.add("cup", (0, 0, 0.75), MUG)
    world.set_status(mug, "held")
    assert (admit(world, world.unpublished("cup", foot, MUG, last_update=1), []) is mug) == is_it


@pytest.mark.parametrize(
    ("x", "rgb", "seen_with", "is_it"),
    [
        (0.11, GREY, (), True),
        (0.11, GREY, (1,), False),
        (0.11, RED, (), False),
        (0.2, GREY, (), False),
    ],
)
def test_a_close_twin_is_one_only_once_a_frame_has_shown_both(x, rgb, seen_with, is_it):
    world = Layout()
    mug = world.add("cup", HERE, MUG)
    newcomer = world.unpublished("cup", (x, 0, 0), MUG, rgb, seen_with=set(seen_with))
    assert (admit(world, newcomer, [mug]) is mug) == is_it
