"""One rendered frame, given to the world again and again with one thing changed."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from sgg_perception.world.contents import Contents
from sgg_perception.world.model import World
from sgg_perception.world.vacancy import seen_empty
from tests.geometry.rendering import FLOOR, WALL, Thing, standing, table
from tests.world.layouts import Layout, skin
from tests.world.rooms import GREEN, MUG, ROOM, Room, moved


@cache
def view_of(*things, eye=(0, 0.2, 1.6)):
    room, views = Room(), []
    room.world.update = views.append
    room.watch(things, 3, {"front": eye})
    return views[-1]


def feed(world, view, frames=7, **changes):
    """`changes` are to each sighting."""
    for _ in range(frames):
        again = replace(view)
        vars(again)["sightings"] = [each._replace(**changes) for each in again.sightings]
        world.update(again)
    return world


def world_of(*things, frames=7, **changes):
    return feed(World(Contents("map")), view_of(*things), frames, **changes)


def labels(world):
    return sorted(each.label for each in world.find())


def distrusted(view):
    verdict = view.update.verdict._replace(is_trusted=False)
    return replace(view, update=view.update._replace(verdict=verdict))


def test_what_enters_the_world():
    person = Thing("person", (0, 2.3, 0.85), (0.5, 0.3, 1.7))
    badge = Thing("unknown", (0, 2.16, 1.0), (0.3, 0.03, 0.3), GREEN)
    far = Thing("tv", (1.5, 6.5, 0.5), (1, 0.1, 1))
    assert labels(world_of(FLOOR, person, badge, far)) == []
    assert labels(world_of(FLOOR, replace(WALL, label="unknown"), table())) == ["dining table"]
    assert labels(world_of(*ROOM, MUG, frames=2)) == []
    assert labels(world_of(*ROOM, MUG, is_moving=True)) == []


def test_a_pose_that_does_not_fit_the_picture_starts_nothing():
    state = feed(World(Contents("map")), distrusted(view_of(*ROOM, MUG))).state()
    assert state.objects == state.surfaces == ()


def test_a_glimpse_is_forgotten():
    world = feed(world_of(*ROOM, MUG, frames=2), view_of(*ROOM), 1)
    assert labels(feed(world, view_of(*ROOM, MUG), 2)) == ["dining table"]


def test_an_object_is_not_gone_while_its_like_is_under_way():
    world, carried = world_of(*ROOM, MUG), view_of(*ROOM, moved(MUG, 0.2, 1.4, base=0.9))
    assert labels(feed(world, carried, 8, is_moving=True)) == ["cup", "dining table"]


def test_a_taught_name_soon_outvotes_the_model():
    world, view = world_of(*ROOM, MUG), view_of(*ROOM, MUG)
    nodes = {n: replace(node, label="mine", source="taught") for n, node in view.nodes.items()}
    assert labels(feed(world, replace(view, nodes=nodes), 2)) == ["mine", "mine"]


def test_a_name_outvotes_more_views_without_one():
    world = feed(world_of(*ROOM, MUG), view_of(*ROOM, replace(MUG, label="unknown")), 12)
    assert labels(world) == ["cup", "dining table"]


@pytest.mark.parametrize("rest", ["", "unknown"])
def test_a_box_shrinks_where_the_depth_or_the_outline_speaks_against_it(rest):
    wide, left = (standing("box", x, 1.4, (side, 0.1, 0.1)) for x, side in ((0, 0.4), (-0.1, 0.2)))
    right = [replace(left, label="", centre=(0.1, *left.centre[1:]))] if rest else []
    world = feed(world_of(*ROOM, wide, frames=3), view_of(*ROOM, left, *right), 6 if rest else 2)
    assert world.find("box")[0].size[0] == pytest.approx(0.2, abs=0.04)


def test_a_place_that_is_mostly_holes_is_not_empty():
    tall = standing("vase", 0, 1.4, (0.1, 0.1, 0.4))
    world, view = world_of(*ROOM, tall), view_of(*ROOM)
    vase = [each for each in world.contents.objects.values() if each.label == "vase"]
    assert seen_empty(view, vase).all()
    depth = view.camera.depth.copy()
    depth[int(view.camera.project(np.array(tall.centre))[1]) :] = 0
    assert not seen_empty(replace(view, camera=replace(view.camera, depth=depth)), vase).any()


def test_a_node_stays_with_its_object_when_its_mask_strays():
    world, view = world_of(*ROOM, MUG), view_of(*ROOM, MUG)
    stray = view_of(*ROOM, replace(MUG, label=""), moved(MUG, 0.3, 1.4))
    (node,) = (number for number, each in view.nodes.items() if each.label == "cup")
    assert feed(world, stray, 1).object_of("front", node) == world.find("cup")[0]


def test_an_object_has_a_picture_of_its_largest_view():
    def picture(world):
        jpeg = np.frombuffer(world.picture(world.find("cup")[0].id), np.uint8)
        return cv2.imdecode(jpeg, cv2.IMREAD_COLOR)[..., ::-1]

    world = world_of(*ROOM, MUG)
    first = picture(world)
    assert first[len(first) // 2, first.shape[1] // 2] == pytest.approx(MUG.colour, abs=40)
    larger = len(picture(feed(world, view_of(*ROOM, MUG, eye=(-0.6, 1.0, 1.2)), 2)))
    assert len(picture(feed(world, view_of(*ROOM, MUG), 2))) == larger > len(first)


def raised(world):
    return [each for each in world.contents.surfaces.values() if each.is_raised]


def test_a_gap_parts_two_tables_and_what_stands_on_one_does_not():
    two = [table("", (x, 1.5), (0.6, 0.8)) for x in (-0.36, 0.36)]
    assert len(raised(world_of(FLOOR, WALL, *two, frames=15))) == 2
    (top,) = raised(world_of(*ROOM, standing("", 0, 1.7, (0.25, 0.1, 0.3)), frames=10))
    assert top.inset(0, 1.8) > 0


def test_a_slope_and_a_ledge_are_no_surfaces():
    ledge = Thing("", (0, 1.2, 0.73), (1.4, 0.08, 0.04))
    assert raised(world_of(FLOOR, WALL, ledge)) == []
    view, tilt = view_of(FLOOR), np.eye(4)
    tilt[1:3, 1:3] = [[np.cos(0.2), -np.sin(0.2)], [np.sin(0.2), np.cos(0.2)]]
    tilted = replace(view, camera=replace(view.camera, pose=tilt @ view.camera.pose))
    assert feed(World(Contents("map")), tilted).state().surfaces == ()


def test_a_pose_that_is_a_little_high_does_not_clutter_a_surface():
    world, view, drop = world_of(*ROOM), view_of(*ROOM), np.eye(4)
    drop[2, 3], raised(world)[0].views = 0.04, 100
    raised(world)[0].bare[:] = True
    area = raised(world)[0].area
    feed(world, replace(view, camera=replace(view.camera, pose=drop @ view.camera.pose)), 8)
    assert [each.area for each in raised(world)] == pytest.approx([area], rel=0.1)
    assert raised(world)[0].bare[raised(world)[0].firm].mean() > 0.9


def test_a_view_that_the_edge_cuts_says_little_of_label_and_colour():
    other = view_of(*ROOM, replace(MUG, label="vase", colour=GREEN))
    (mug,) = feed(world_of(*ROOM, MUG), other, 14, is_whole=False).find("cup")
    assert mug.colour == "red"


def test_a_label_yields_only_to_a_clear_majority():
    world = feed(world_of(*ROOM, MUG), view_of(*ROOM, replace(MUG, label="vase")), 8)
    assert "cup" in labels(world)


def test_a_place_that_looks_empty_now_and_then_is_not():
    world = world_of(*ROOM, MUG)
    for _ in range(6):
        feed(feed(world, view_of(*ROOM), 1), view_of(*ROOM, replace(MUG, label="")), 4)
    assert "cup" in labels(world)


def test_twins_that_stand_side_by_side_are_two():
    world = feed(world_of(*ROOM, MUG), view_of(*ROOM, MUG, moved(MUG, -0.19, 1.4)))
    assert labels(world) == ["cup", "cup", "dining table"]


@pytest.mark.parametrize(("length", "enters"), [(0.6, ["chair"]), (1.3, [])])
def test_a_row_of_chairs_is_no_chair(length, enters):
    assert labels(world_of(FLOOR, Thing("chair", (0, 1.8, 0.4), (length, 0.4, 0.8)))) == enters


@pytest.mark.parametrize(("label", "length"), [("chair", 0.5), ("bench", 1.5)])
def test_a_chair_does_not_grow_into_its_neighbours(label, length):
    landmark = Layout().add(label, (0, 0, 0), (0.5, 0.5, 0.8))
    landmark.add_points(skin((0.5, 0, 0), (1.5, 0.5, 0.8)))
    assert landmark.box[3] == pytest.approx(length, abs=0.26)
