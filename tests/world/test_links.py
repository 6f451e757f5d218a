"""What a camera's graph gains from the world."""

from dataclasses import replace

import numpy as np
import pytest

from sgg_perception.detections import SOLID
from sgg_perception.world.links import steady
from tests.geometry.rendering import Thing
from tests.world.layouts import Layout
from tests.world.rooms import BOX, CAMERAS, MUG, ROOM, Room, moved

LEFT = {"left": CAMERAS["left"]}


def node_of(room, label):
    (node,) = (node for node in room.graphs["left"].nodes if node.label == label)
    return node


def steadied(world, landmarks, moving=(), support_z=np.nan):
    solids = np.zeros(len(landmarks), SOLID)
    solids["valid"], solids["support_z"] = True, support_z
    links = dict(enumerate(landmarks))
    return solids, steady(world, links, list(links), solids, set(moving), np.zeros(3))


def test_a_node_keeps_its_size_when_it_is_half_hidden_and_its_place_when_it_is_unseen():
    room = Room()
    room.watch([*ROOM, MUG, BOX], cameras=LEFT)
    screen = Thing("", (0.0, 1.3, 0.95), (0.2, 0.02, 0.4))
    for things, target in ([screen], BOX.centre), ([], (-2, 1, 0.75)):
        room.watch([*ROOM, MUG, BOX, *things], 2, LEFT, target)
        box = node_of(room, "unknown")
        assert (*box.position, *box.size) == pytest.approx((*BOX.centre, *BOX.size), abs=0.025)
    assert not box.visible


def test_a_node_that_creeps_is_followed_and_its_object_has_moved():
    room, events = Room(), []
    room.watch([*ROOM, MUG], cameras=LEFT)
    for step in range(1, 8):
        mug = moved(MUG, -0.3 + 0.02 * step, 1.4)
        events += room.watch([*ROOM, mug], 1, LEFT)
        assert node_of(room, "cup").position == pytest.approx(mug.centre, abs=0.03)
    assert events == [("moved", room.at(mug).id)]


def test_a_mask_that_wanders_over_a_still_object_is_no_move():
    room, size = Room(), (0.12, 0.2, 0.1)
    pieces = [replace(moved(BOX, x, 1.5), size=size, label="") for x in (-0.06, 0, 0.06, 0.12)]
    for shown in 0, 1, 2, 3:
        named = replace(pieces[shown], label="book", size=(0.121, 0.201, 0.101))
        events = room.watch([*ROOM, *pieces, named], 4, LEFT)
        assert "moved" not in dict(events)


def test_only_nodes_at_rest_take_their_objects_boxes_and_supporters():
    world = Layout()
    table = world.table()
    cups = [world.add("cup", (x, 0, 0.75), (0.1, 0.1, 0.1)) for x in (-0.3, 0, 0.3)]
    cups[2].empty_for = 0.2
    solids, supporters = steadied(world, [table, *cups, table], moving=[2])
    assert supporters == {0: None, 1: 0, 4: None}
    assert solids["high"][1:4, 2] == pytest.approx([0.85, 0, 0])


def test_a_chair_is_not_given_the_top_of_its_table():
    world = Layout()
    table, chair = world.table(), world.add("chair", (0, 0.5, 0), (0.5, 0.5, 0.9))
    solids, _ = steadied(world, [table, chair, chair], support_z=[0.75, 0.75, 0.45])
    assert np.isnan(solids["support_z"]).tolist() == [False, True, False]
