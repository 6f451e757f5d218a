import numpy as np
import pytest

from sgg_perception.world.model import World
from sgg_perception.world.support import settle
from tests.world.layouts import RED, Layout, skin

CABINET = "unknown", (0, 0, 0), (0.8, 0.5, 0.6)
HANDLE = "handle", (0, -0.27, 0.3), (0.15, 0.03, 0.03)
FRONT = (0, -0.25, 0.1), (0.4, 0.02, 0.2)
TABLE = "dining table", (0, 0, 0.71), (1, 1, 0.04)


@pytest.mark.parametrize(
    ("whole", "part", "belongs"),
    [
        (CABINET, HANDLE, True),
        (CABINET, ("handle", (0, -0.35, 0.3), HANDLE[2]), False),
        (CABINET, ("door", (0, -0.25, 0), (0.8, 0.02, 0.6)), True),
        (CABINET, ("cabinet door", (0.4, -0.45, 0), (0.02, 0.4, 0.6)), False),  # It stands open.
        (("cabinet", *FRONT), ("cabinet door", FRONT[0], (0.44, 0.02, 0.22)), True),
        (("blinds", *FRONT), ("door", *FRONT), False),
        (CABINET, ("unknown", *FRONT), True),
        (CABINET, ("unknown", *FRONT, RED), False),  # A leaflet.
        (CABINET, ("book", *FRONT), False),
        (CABINET, ("unknown", (0, 0, 0.2), FRONT[1]), False),  # It stands within a shelf.
        (CABINET, ("unknown", (0, -0.25, 0.6), (0.2, 0.07, 0.01)), False),  # It lies on top.
        (("unknown", (0, -0.2, 0.1), (0.4, 0.1, 0.25)), ("unknown", *FRONT), False),  # Two books.
        (TABLE, ("unknown", (0, 0, 0.74), (1.05, 1, 0.05)), True),
        (TABLE, ("skis", (0, 0, 0.75), (1, 0.2, 0.02)), False),
        (CABINET, ("unknown", (0, -0.25, 0.1), (0.4, 0.12, 0.3)), False),
        (TABLE, ("unknown", (0, 0, 0.75), (0.5, 0.4, 0.02)), False),  # A tray.
        (TABLE, ("unknown", (0, 0, 0.75), (1, 0.4, 0.4)), False),
        (("bed", (0, 0, 0), (2, 1, 0.75)), ("unknown", (0, 0, 0.74), (1, 0.9, 0.05)), False),
    ],
)
def test_what_is_a_part(whole, part, belongs):
    world = Layout()
    whole = world.add(*whole)
    assert (world.add(*part).part_of == whole.id) == belongs


def test_a_handle_is_no_part_of_a_chair_whose_box_it_lies_in():
    world, points = Layout(), skin((0, 0, 0), (1, 1, 1))
    world.add("chair", None, None, points=points[np.ptp(abs(points[:, :2]), 1) == 0])
    assert world.add("handle", (0, -0.45, 0.4), HANDLE[2]).part_of is None


def test_parts_are_found_on_request_and_go_with_their_whole():
    layout = Layout()
    world, door, handle = World(layout), layout.add("cabinet door", *FRONT), layout.add(*HANDLE)
    assert handle.part_of == door.id
    cabinet = layout.add(*CABINET)
    settle(layout, door)
    state = world.state()
    assert list(state.objects) == world.find() == [cabinet.state()]
    assert {each.id: each.part_of for each in state.parts} == {1: cabinet.id, 2: cabinet.id}
    assert set(world.find(part_of=cabinet.id)) == set(state.parts)
    assert world.find("handles") == world.find(like=door.id, near=HANDLE[1], limit=1)
    world.hold(cabinet.id)
    assert (world.state().parts, world.get(handle.id).status) == ((), "gone")
