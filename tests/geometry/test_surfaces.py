from dataclasses import replace

import numpy as np
import pytest

from sgg_perception.config import Config
from sgg_perception.geometry.projection import DepthCamera
from sgg_perception.geometry.surfaces import find_surfaces
from tests.geometry.rendering import FLOOR, TABLE_HEIGHT, WALL, render, standing, table


def surface_under(shot, **changes):
    camera = DepthCamera.of(replace(shot.frame, **changes), Config())
    boxes = np.array([node.box for node in shot.seen.nodes])
    (surface,) = find_surfaces(camera, boxes, np.full(len(boxes), TABLE_HEIGHT))
    return surface


def test_an_object_that_hides_a_whole_strip_does_not_part_its_surface():
    crate = standing("crate", 0, 1.5, (0.3, 0.4, 0.1))
    solid = surface_under(render([FLOOR, WALL, table("", size=(1.2, 0.4)), crate])).solid[0]
    assert solid["high"][0] - solid["low"][0] == pytest.approx(1.2, abs=0.08)


def test_a_wall_that_meets_a_surface_is_no_part_of_it():
    things = [FLOOR, WALL, table("", (0, 2.7), (0.8, 0.6)), standing("cup", 0, 2.7)]
    solid = surface_under(render(things, (0, 1.2, 1.5), (0, 2.8, 0.8))).solid[0]
    assert solid["high"][0] - solid["low"][0] == pytest.approx(0.8, abs=0.08)


def test_stray_readings_at_its_height_do_not_stretch_a_surface():
    cup = standing("cup", 0, 1.5)
    small, wide = (render([FLOOR, table("", size=(x, 0.6)), cup]) for x in (0.5, 3))
    depth = np.where(small.frame.depth == wide.frame.depth, small.frame.depth, np.float32(0))
    depth[122, 2::10] = wide.frame.depth[122, 2::10]
    solid = surface_under(small, depth=depth).solid[0]
    assert solid["high"][0] - solid["low"][0] < 0.7


def test_a_surfaces_box_stays_in_the_image():
    shot = render([table("", size=(9, 9)), standing("cup", 0, 1.5)], width=323)
    assert (surface_under(shot).box[2:] <= (323, 242)).all()
