import numpy as np
import pytest

from sgg_perception.world.look import Look
from sgg_perception.world.model import World
from tests.world.layouts import GREY, RED, Layout, look

PINK = (190, 100, 100)


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        (look(), look((100, 100, 100)), "like"),
        (look(), look((60, 60, 60)), ""),
        (look(), look((20, 20, 20)), "unlike"),
        (look(), look(PINK), ""),
        (look((2, 2, 6)), look((6, 2, 2)), "like"),
        (look(GREY, 0), look(PINK, 0.5), "like"),
        (look(GREY, 0), look(RED, 0), ""),
        (look(GREY, 0), look(GREY, 1.2), ""),
        (look(GREY, 0), look(RED, 1.2), "unlike"),
        (look(GREY, 0), look(GREY, 1.55), "unlike"),
        (look((30, 30, 220), 0), look(RED, 0), "unlike"),
    ],
)
def test_what_is_like_and_unlike(first, second, verdict):
    assert (first.is_like(second), first.is_unlike(second)) == (
        verdict == "like",
        verdict == "unlike",
    )
    cosines = np.array([first.sketch @ second.sketch])
    assert first.are_like(cosines, second.rgb[None]).tolist() == [verdict == "like"]


def test_colours_have_everyday_names():
    colours = (20, 20, 30), (230, 230, 240), GREY, (250, 140, 20), (120, 70, 20), (20, 120, 30)
    names = [look(rgb).colour for rgb in colours]
    assert names == ["black", "white", "grey", "orange", "brown", "green"]


def test_a_few_unlike_views_are_kept():
    known = look(GREY, 0)
    known.learn(look(GREY, 0.1), 0.5)
    assert len(known.views) == 1
    for angle in np.arange(0, 6, 0.6):
        known.learn(look(GREY, angle), 0.5)
    assert len(known.views) == 6


def test_likeness_is_found_among_many_long_appearances_and_follows_changes():
    layout, views = Layout(), np.random.default_rng(0).normal(size=(70, 1, 1000)) / 1000**0.5
    world, template = World(layout), layout.add("cup", (0, 0, 0), (0.1, 0.1, 0.1))
    views[69] = 0.85 * views[0] + 0.5 * views[69]
    for view in views:
        layout.publish(type(template)(Look(template.look.rgb, view), template.shape))
    world.remove(template.id)
    assert [each.id for each in world.find(like=2)] == [71]
    world.remove(71)
    assert world.find(like=2) == []
    layout.use_appearance("another model")
    assert len(world.find(like=2)) == 68
