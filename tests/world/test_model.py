"""The world of rendered rooms, as a planner sees it."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sgg_perception.errors import InputError
from tests.geometry.rendering import FLOOR, TABLE_HEIGHT, WALL, Thing, chair, standing, table
from tests.world.rooms import BOX, CAMERAS, GREEN, MUG, ROOM, Room, moved, random_changes

LEFT = {"left": CAMERAS["left"]}


@pytest.fixture
def room():
    room = Room()
    room.watch([*ROOM, MUG, BOX])
    return room


def test_two_cameras_see_one_set_of_objects(room):
    state = room.world.state()
    assert sorted(each.label for each in state.objects) == ["cup", "dining table", "unknown"]
    mug, (top,) = room.at(MUG), room.world.find("dining table")
    assert (mug.on, mug.colour, room.at(BOX).on) == (top.id, "red", top.id)
    assert mug.size == pytest.approx(MUG.size, abs=0.02)
    assert top.size == pytest.approx((1.4, 0.8, TABLE_HEIGHT), abs=0.05)
    (surface,) = (each for each in state.surfaces if each.object == top.id)
    assert surface.height == pytest.approx(TABLE_HEIGHT, abs=0.01)
    area = cv2.contourArea(np.float32(surface.polygon), oriented=True)
    assert area == pytest.approx(1.4 * 0.8, rel=0.1)
    for camera, graph in room.graphs.items():
        (node,) = (node for node in graph.nodes if node.label == "cup")
        assert room.world.object_of(camera, node.id, graph.epoch) == mug
    assert room.watch([*ROOM, MUG, BOX]) == []


@pytest.mark.parametrize("seed", range(3))
def test_moves_swaps_stacks_and_removals_are_followed(seed):
    assert [outcome[1:] for outcome in random_changes(seed)] == [(True, [])] * 4


@pytest.mark.parametrize("cameras", [CAMERAS, {"left": (-0.68, 0.2, 1.6)}])
def test_a_short_push_is_a_move(room, cameras):
    mug, pushed = room.at(MUG), moved(MUG, -0.18, 1.4)
    assert room.watch([*ROOM, pushed, BOX], cameras=cameras) == [("moved", mug.id)]
    assert room.at(pushed, within=0.02).id == mug.id


def test_a_push_is_a_move_though_the_old_and_the_new_place_overlap():
    room, board = Room(), Thing("door", (0, 2.4, 0.9), (0.8, 0.03, 0.8), GREEN)
    room.watch([*ROOM, board], cameras=LEFT)
    pushed = replace(board, centre=(0, 2.54, 0.9))
    events = room.watch([*ROOM, pushed], cameras={"left": (-0.68, 0.2, 1.6)})
    assert events == [("moved", room.world.find("door")[0].id)]


def test_what_is_hidden_undetected_or_out_of_view_is_not_gone(room):
    screen = Thing("", (-0.35, 1.2, 0.95), (0.5, 0.02, 0.4))
    assert room.watch([*ROOM, screen, BOX], cameras=LEFT) == []
    assert room.watch([*ROOM, replace(MUG, label=""), BOX]) == []
    room.seconds += 3600
    assert room.watch(ROOM, cameras=LEFT, target=(-3, 0.2, 1)) == []
    assert room.watch([*ROOM, MUG, BOX]) == []


def test_what_is_gone_is_remembered_and_known_again_elsewhere(room):
    mug = room.at(MUG)
    assert room.watch([*ROOM, BOX]) == [("gone", mug.id)]
    assert room.world.find("mug") == []
    (last,) = room.world.find("mug", gone=True)
    assert (last.status, last.position, last.on) == ("gone", mug.position, mug.on)
    other = replace(moved(MUG, 0, 1.3), colour=GREEN)
    assert [kind for kind, _ in room.watch([*ROOM, BOX, other])] == ["appeared"]
    assert room.watch([*ROOM, BOX, other, moved(MUG, -0.5, 1.7)]) == [("moved", mug.id)]


def test_an_object_that_is_found_before_it_is_missed_gets_its_id_back(room):
    mug, far = room.at(MUG), moved(MUG, -2.5, 1.0, base=0)
    ((_, passing),) = room.watch([*ROOM, far], cameras=LEFT, target=far.centre)
    assert room.watch([*ROOM, BOX, far], 9) == [("merged", passing), ("moved", mug.id)]
    assert room.world.get(passing).id == room.at(far).id == mug.id


def test_a_sheet_of_paper_is_missed_by_its_colour():
    room, paper = Room(), standing("book", 0, 1.4, (0.3, 0.2, 0.004), colour=(250, 250, 250))
    room.watch([*ROOM, paper])
    sheet = room.at(paper)
    assert room.watch([*ROOM, replace(paper, label="")]) == []
    assert room.watch(ROOM) == [("gone", sheet.id)]


def test_people_and_things_in_motion_leave_no_trail(room):
    for step in range(10):
        person = Thing("person", (-0.9 + 0.02 * step, 2.3, 0.85), (0.5, 0.3, 1.7))
        ball = standing("unknown", -0.55 + 0.1 * step, 1.78, colour=GREEN)
        assert room.watch([*ROOM, MUG, BOX, person, ball], 1) == []


def test_chairs_stand_on_the_floor_and_pictures_on_nothing():
    room, picture = Room(), Thing("tv", (0, 2.98, 0.9), (0.5, 0.04, 0.3))
    below = Thing("unknown", (0, 2.98, 0.64), (0.4, 0.04, 0.2), GREEN)
    room.watch([*ROOM, chair(0.2, 1.75, back=1), picture, below], 10)
    (seat,) = room.world.find("chair")
    assert (seat.on, room.at(picture).on, room.at(below).on) == (None, None, None)
    assert seat.size[2] == pytest.approx(0.93, abs=0.05)


def test_a_cabinet_on_unseen_feet_and_its_top_are_one_object_on_the_floor():
    room, body = Room(), Thing("unknown", (0, 1.5, 0.35), (0.8, 0.5, 0.5))
    room.watch([FLOOR, WALL, body, Thing("unknown", (0, 1.5, 0.6), (0.78, 0.48, 0.004))])
    (cabinet,) = room.world.find()
    assert cabinet.size == pytest.approx((0.8, 0.5, 0.6), abs=0.05)


def test_a_large_unknown_box_on_a_chair_stays_an_object_of_its_own():
    room, seat = Room(), chair(0, 1.5, back=1)
    box = Thing("unknown", (0, 1.48, 0.66), (0.44, 0.36, 0.37), seat.colour)
    room.watch([FLOOR, WALL, seat, box], 10)
    assert sorted(each.label for each in room.world.find()) == ["chair", "unknown"]


def test_a_label_must_suit_the_size_and_outvote_the_old_one(room):
    carton = standing("cell phone", 0, 1.75, (0.35, 0.28, 0.1), colour=GREEN)
    room.watch([*ROOM, MUG, BOX, carton])
    assert room.at(carton).unknown
    assert room.watch([*ROOM, replace(MUG, label="vase"), BOX, carton], 3) == []


def test_objects_follow_a_jump_of_the_localisation_once(room):
    mug, shift = room.at(MUG), np.eye(4)
    shift[:3, :3], shift[:2, 3] = Rotation.from_euler("z", 0.1).as_matrix(), (0.4, -0.2)
    assert room.watch([*ROOM, MUG, BOX], shift=shift) == []
    assert room.world.get(mug.id).position == pytest.approx(
        (shift @ (*MUG.centre, 1))[:3], abs=0.03
    )
    assert room.world.get(mug.id).on == mug.on


def test_what_an_earlier_run_placed_does_not_follow_a_jump():
    room, shift = Room(), np.eye(4)
    room.watch([*ROOM, MUG], cameras=LEFT)
    mug, shift[0, 3] = room.at(MUG), 0.4
    room.world.contents.objects[mug.id].placed_by = None
    room.watch([*ROOM, replace(MUG, label="")], 2, LEFT, shift=shift)
    assert room.world.get(mug.id).position[:2] == mug.position[:2]
    assert room.world.get(mug.on).position[0] == pytest.approx(0.4, abs=0.05)


def test_free_places_keep_off_edges_objects_and_undetected_things(room):
    stranger = standing("", 0, 1.3, (0.12, 0.12, 0.15))
    room.watch([*ROOM, MUG, BOX, stranger], 5)
    top = room.at(MUG).on
    places = room.world.free_places((0.06, 0.08), on=top, margin=0.04, limit=100)
    assert len(places) > 8
    for place in places:
        assert (abs(np.subtract(place.position, table().centre)[:2]) < (0.61, 0.31)).all()
        for thing in MUG, BOX, stranger:
            gap = abs(np.subtract(place.position, thing.centre)) - np.divide(thing.size, 2)
            assert np.hypot(*gap[:2].clip(0)) > 0.08
    (nearest,) = room.world.free_places((0.06, 0.06), on=top, near=(-5, 1.5), limit=1)
    assert nearest.position[0] < -0.5
    assert room.world.free_places((1, 1), on=top) == []


def test_space_that_was_never_seen_is_not_free():
    room, screen = Room(), Thing("", (0, 1.45, 0.9), (0.5, 0.02, 0.3))
    room.watch([*ROOM, screen], 10, {"front": (0, 0.2, 1.4)})
    (top,) = room.world.find("dining table")
    places = room.world.free_places((0.05, 0.05), on=top.id, margin=0, limit=200)
    assert places
    assert not [p for p in places if abs(p.position[0]) < 0.25 and p.position[1] > 1.45]


def test_a_table_that_is_taken_away_takes_its_surface_along(room):
    room.watch([FLOOR, WALL], 14)
    state = room.world.state()
    assert state.objects == ()
    assert [each.is_floor for each in state.surfaces] == [True]


def test_what_is_held_keeps_its_id_until_it_is_put_down(room):
    mug = room.world.hold(room.at(MUG).id)
    assert (mug.status, mug.on) == ("held", None)
    assert room.watch([*ROOM, BOX, moved(MUG, 0, 1.2, base=1.1)]) == [("held", mug.id)]
    assert room.world.put_down(mug.id, (-0.5, 1.7, TABLE_HEIGHT)).on == room.at(BOX).on
    placed = moved(MUG, -0.47, 1.72)
    assert room.watch([*ROOM, BOX, placed]) == [("put_down", mug.id)]
    assert room.at(placed, within=0.02).id == mug.id


def test_finding_renaming_and_removing(room):
    twin = moved(MUG, 0, 1.75)
    room.watch([*ROOM, MUG, BOX, twin])
    world, mug, other = room.world, room.at(MUG), room.at(twin)
    assert world.find("Mugs", near=(0, 3)) == [other, mug]
    assert world.find(like=mug.id) == [other]
    assert world.find(colour="blue", on=mug.on) == [room.at(BOX)]
    assert (abs(world.points(mug.id) - MUG.centre) < np.divide(MUG.size, 2) + 0.01).all()
    world.rename(mug.id, "Ann's mug")
    world.remove(other.id)
    room.watch([*ROOM, MUG, BOX])
    assert [each.id for each in world.find("ann's mug")] == [mug.id]
    assert world.find("cup", gone=True) == []

    for call, cause in [
        (lambda: world.get(other.id), "no object"),
        (lambda: world.find(colour="teal"), "no colour 'teal'"),
        (lambda: world.find(near=(np.nan, 0)), "a point is"),
        (lambda: world.rename(mug.id, " "), "a label must"),
        (lambda: world.rename(mug.id, "12"), "cannot be a label"),
        (lambda: world.put_down(mug.id, (0, 0, 0)), "is not held"),
        (lambda: world.free_places((0.1, -1), on=mug.on), "width must"),
        (lambda: world.free_places((0.1, 0.1), on=mug.id), "no level top"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
