from math import atan2, hypot, pi

import numpy as np
import pytest

from sgg_perception.errors import InputError
from sgg_perception.world.contents import Contents
from sgg_perception.world.landmark import Landmark
from sgg_perception.world.level import Level
from sgg_perception.world.look import Look
from sgg_perception.world.model import World
from sgg_perception.world.upright_box import between, corners, outside_by
from tests.world.rooms import MUG, ROOM, Room

TABLE = (0, 0, 0.375, 1.6, 0.8, 0.75, 0)
WIDE_FLOOR = (0, 0, 0, 8, 8, 0, 0)


def mug(x, y):
    return x, y, 0.8, 0.1, 0.1, 0.1, 0


def world_of(*boxes, floor=WIDE_FLOOR, tops=()):
    """The boxes get ids from 1 on. Surfaces are given as flat boxes."""
    contents = Contents("map")
    for box in boxes:
        landmark = Landmark(Look(np.zeros(3)), box=np.array(box, float))
        contents.publish(landmark)
        contents.put(landmark)
    for number, box in enumerate(filter(None, [floor, *tops]), 1):
        outline, is_raised = corners(np.array(box, float)), box is not floor
        level = Level(
            box[2], 20, np.full(2, -10.0), outline=outline, id=number, is_raised=is_raised
        )
        contents.surfaces[number] = level
        contents.put_level(level)
    return World(contents)


def best(world, near=(0, -3), **options):
    return world.facing_poses(1, near=near, **options)[0]


def test_it_faces_the_object_squarely_from_the_nearest_edge_of_its_table():
    pose = best(world_of(mug(0.1, 0.3), TABLE), near=(3, 0))
    assert pose.position == pytest.approx((0.1, 0.95, 0), abs=0.1)
    assert pose.yaw == pytest.approx(-pi / 2, abs=0.15)
    assert pose.distance == pytest.approx(0.6, abs=0.05) and pose.floor_seen
    assert (pose.object, pose.frame) == (1, "map")


def test_of_equal_sides_it_takes_the_one_nearer_the_robot():
    world = world_of(mug(0, 0), TABLE)
    assert best(world, near=(0, -3)).position[1] < -0.7 < 0.7 < best(world, (0, 3)).position[1]


def test_it_keeps_to_floor_that_was_seen_as_a_wall_may_stand_behind_the_table():
    pose = best(world_of(mug(0, 0.25), TABLE, floor=(0, -2, 0, 6, 3.2, 0, 0)))
    assert pose.position[1] < -0.7 and pose.floor_seen


def test_without_any_floor_it_keeps_to_the_robots_side():
    pose = best(world_of(mug(0, 0.25), TABLE, floor=None), near=(0, -1.5))
    assert pose.position[1] < -0.7 and not pose.floor_seen


def test_a_surface_without_an_object_is_in_the_way_and_a_lamp_overhead_is_not():
    lamp = (0, -0.8, 2.2, 1, 1, 0.2, 0)
    pose = best(world_of(mug(0, 0), lamp, tops=[(0, 0, 0.75, 1.6, 0.8, 0, 0)]))
    assert pose.position[:2] == pytest.approx((0, -0.85), abs=0.1)


def test_it_does_not_look_through_a_partition():
    partition = (0, -0.2, 0.8, 3, 0.05, 1.6, 0)
    poses = world_of(mug(0, 0), partition).facing_poses(1, near=(0, -3), limit=4)
    assert len(poses) == 4 and all(pose.position[1] > 0 for pose in poses)


@pytest.mark.parametrize("seed", range(10))
def test_every_pose_is_clear_of_everything_and_looks_at_its_object(seed):
    random = np.random.default_rng(seed)
    boxes = [
        np.array([*random.uniform(-2, 2, 2), 0.4, *random.uniform(0.05, 1, 2), 0.8, yaw])
        for yaw in random.uniform(-pi / 2, pi / 2, 8)
    ]
    radius = random.uniform(0.2, 0.5)
    poses = world_of(*boxes).facing_poses(1, robot_radius=radius, limit=8)
    assert len(poses) > 1
    angles = np.linspace(0, 2 * pi, 60)
    for pose in poses:
        rim = pose.position + radius * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        assert all(outside_by(between(box, -1, 1), rim).min() > 0 for box in boxes)
        dx, dy = boxes[0][:2] - pose.position[:2]
        assert pose.yaw == pytest.approx(atan2(dy, dx), abs=1e-3)
        others = [other.position for other in poses if other is not pose]
        assert min(hypot(*np.subtract(p, pose.position)) for p in others) > 0.49


def test_an_object_out_of_all_reach_has_no_pose():
    assert world_of(mug(0, 0), (0, 0, 0.375, 6, 6, 0.75, 0)).facing_poses(1) == []


def test_a_watched_room_is_approached_over_its_floor():
    room = Room()
    room.watch([*ROOM, MUG])
    found = room.at(MUG)
    pose = room.world.facing_poses(found.id)[0]
    assert pose.floor_seen and pose.distance < 0.85 and abs(pose.position[2]) < 0.01
    assert outside_by(np.array([0, 1.5, 0, 1.4, 0.8, 2, 0]), np.array([pose.position])) > 0.3
    for options, cause in [({"distance": 30}, "at most 3"), ({"robot_radius": -1}, "0 or more")]:
        with pytest.raises(InputError, match=cause):
            room.world.facing_poses(found.id, **options)
    room.world.hold(found.id)
    with pytest.raises(InputError, match="is held"):
        room.world.facing_poses(found.id)
