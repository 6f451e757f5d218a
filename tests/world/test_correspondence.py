import pytest

from sgg_perception.world.correspondence import match
from tests.world.layouts import GREY, RED, Layout, look, sighting

HERE, BOX, SMALLER = (0, 0, 0), (0.5, 0.5, 0.5), (0.22, 0.22, 0.22)


@pytest.mark.parametrize(
    ("known", "seen", "is_linked", "matches"),
    [
        ("unknown", ("unknown", (0.1, 0, 0), BOX), False, True),
        ("unknown", ("unknown", (0.4, 0, 0), BOX), False, False),
        ("unknown", ("unknown", (0.4, 0, 0), BOX), True, True),
        ("box", ("box", (0.4, 0, 0), BOX), False, True),
        ("unknown", ("unknown", HERE, SMALLER), False, False),
        ("unknown", ("unknown", HERE, SMALLER, GREY, False), False, True),
        ("box", ("box", HERE, (0.05, 0.05, 0.05)), False, False),
        ("box", ("box", HERE, (0.05, 0.05, 0.05), GREY, False), False, True),
        ("box", ("box", (0.35, 0, 0), (0.05, 0.5, 0.5)), False, False),
        ("chair", ("chair", (0.35, 0, 0), (0.05, 0.5, 0.5)), False, True),
        ("box", ("bag", (0.4, 0, 0), BOX), False, False),
        ("couch", ("chair", (0.35, 0, 0), (0.05, 0.5, 0.5)), False, False),
        ("door", ("door", (0.25, 0, 0), (0.02, 0.5, 0.5)), True, True),  # It has swung.
        ("box", ("box", HERE, BOX, RED), False, False),
        ("box", ("box", HERE, BOX, RED, False), False, True),
        ("chair", ("chair", HERE, BOX, RED), False, True),  # Its other side, or what is on it.
        ("unknown", ("door", (0.25, 0, 0), (0.02, 0.5, 0.5)), True, False),
    ],
)
def test_which_sighting_shows_an_object(known, seen, is_linked, matches):
    landmark = Layout().add(known, HERE, BOX)
    matched, _ = match([sighting(*seen)], [landmark], {1: landmark} if is_linked else {})
    assert bool(matched) == matches


def test_a_place_is_taken_only_by_what_fills_it():
    landmark = Layout().add("box", HERE, BOX)
    assert match([sighting("box", HERE, BOX, RED)], [landmark], {})[1] == {landmark}
    assert match([sighting("box", HERE, SMALLER, RED)], [landmark], {})[1] == set()
    assert match([sighting("box", (0.4, 0, 0), BOX, RED)], [landmark], {})[1] == set()
    landmark.was_whole = False
    assert match([sighting("box", HERE, BOX, RED)], [landmark], {})[1] == set()


def test_an_object_is_seen_once_in_a_frame_and_by_what_looks_most_like_it():
    landmark, seen = Layout().add("box", HERE, BOX), sighting("box", HERE, BOX)
    landmark.look = look(GREY, 0)
    both = [seen._replace(look=look(GREY, angle)) for angle in (0.8, 0.1)]
    assert match(both, [landmark], {})[0] == {1: landmark}


def test_a_sighting_goes_to_its_own_object_before_a_newcomer_that_fits_a_little_better():
    world = Layout()
    known, newcomer = world.add("box", (0.03, 0, 0), BOX), world.unpublished("box", HERE, BOX)
    assert match([sighting("box", HERE, BOX)], [newcomer, known], {})[0] == {0: known}
