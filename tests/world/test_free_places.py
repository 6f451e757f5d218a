import pytest

from sgg_perception.world.model import World
from tests.world.layouts import Layout


@pytest.mark.parametrize(
    ("foot", "size", "is_free"),
    [
        ((0, 0, 0.75), (0.2, 0.2, 0.002), False),  # Depth alone takes a sheet for bare.
        ((0, 0, 1.0), (0.2, 0.2, 0.1), False),
        ((0, 0, 1.2), (0.2, 0.2, 0.1), True),
        ((0, 0, 0), (0.2, 0.2, 0.5), True),
        ((0, 0, 0), (1.1, 1.1, 2), True),  # The rack whose board this is.
    ],
)
def test_what_is_in_the_way(foot, size, is_free):
    layout = Layout()
    top = layout.surface((0, 0, 0.75), (1, 1))
    layout.add("thing", foot, size)
    (place,) = World(layout).free_places((0.05, 0.05), surface=top.id, near=(0, 0), limit=1)
    assert (max(map(abs, place.position[:2])) < 0.05) == is_free
