from dataclasses import replace

import numpy as np
import pytest

from sgg_perception.config import Config
from sgg_perception.detections import Detections
from sgg_perception.geometry.measurement import measure
from sgg_perception.geometry.projection import DepthCamera
from tests.geometry.rendering import FLOOR, TABLE_HEIGHT, Thing, render, standing
from tests.tracking.scripts import builder, holds, view

LOW = {"eye": (0, 0, 1.1)}


def is_on_table(shot):
    return holds(builder()(shot.seen, shot.frame), 3, "on", 2, "metric")


@pytest.mark.parametrize("with_masks", [False, True])
def test_an_object_whose_foot_is_hidden_still_stands_on_its_table(with_masks):
    shot = view(
        standing("bottle", 0, 1.6, (0.08, 0.08, 0.25)),
        standing("box", 0, 1.42, (0.2, 0.05, 0.2)),
        **LOW,
    )
    assert is_on_table(shot.with_masks() if with_masks else shot)


def test_what_stands_on_an_undetected_shelf_is_not_on_the_table_under_it():
    shelf = Thing("", (0, 1.45, TABLE_HEIGHT + 0.14), (0.5, 0.6, 0.02))
    assert not is_on_table(
        view(
            standing("cup", 0, 1.6, base=shelf.high[2]), shelf, standing("mug", 0.5, 1.3)
        ).with_masks()
    )


def test_a_lamp_with_a_clear_view_under_it_is_not_on_the_table():
    lamp = Thing("lamp", (0, 1.6, 1.1), (0.1, 0.1, 0.1))
    beam = Thing("", (0, 1.3, 1.04), (0.4, 0.02, 0.06))
    assert not is_on_table(view(lamp, beam, **LOW))


def measured(shot, **changes):
    camera = DepthCamera.of(replace(shot.frame, **changes), Config())
    seen = Detections.from_nodes(shot.seen.nodes)
    return measure(camera, seen.updated(sure=np.ones(len(seen), bool)))


def test_an_object_reaches_down_to_the_level_that_it_stands_on():
    found = measured(view(standing("cup", 0, 1.5), Thing("lamp", (0.4, 1.5, 0.87), (0.1,) * 3)))
    assert found.solids["low"][1, 2] == pytest.approx(TABLE_HEIGHT, abs=0.012)
    assert found.ground[1] == pytest.approx(TABLE_HEIGHT, abs=0.004)
    assert np.isnan(found.ground[2]) and not found.solids["occluded"][1:].any()


def test_a_picture_does_not_stand_on_its_wall():
    strip = Thing("picture", (0, 2.99, 1.4), (0.5, 0.02, 0.06))
    assert np.isnan(measured(view(strip, eye=(0, 1, 1.4), target=(0, 3, 1.4))).ground).all()


def test_holes_lower_the_coverage_and_hide_nothing():
    shot = view(Thing("lamp", (0, 1.5, 1.0), (0.1, 0.1, 0.1)))
    depth = shot.frame.depth.copy()
    depth[int(shot.seen.nodes[1].centroid[1]) :] = 0
    (_, lamp) = measured(shot, depth=depth).solids
    assert lamp["coverage"] == pytest.approx(0.5, abs=0.1) and lamp["occluded"] == 0


def test_a_foot_is_hidden_by_something_close_in_front_when_seen_from_above():
    shot = view(
        standing("bottle", 0, 1.5, (0.08, 0.08, 0.25)),
        standing("box", 0, 1.42, (0.2, 0.04, 0.2)),
        eye=(0, 0.7, 1.6),
    )
    assert measured(shot.with_masks()).solids["occluded"][1] >= 0.1


def test_what_hides_a_gap_further_down_does_not_hide_the_foot():
    lamp = Thing("lamp", (0, 1.6, 1.0), (0.1, 0.1, 0.1))
    shot = view(lamp, standing("", 0, 1.3, (0.4, 0.02, 0.23)), eye=(0, 0.2, 1.5))
    assert measured(shot).solids["occluded"][1] == 0


def test_an_object_without_depth_stands_nowhere():
    shot = render([FLOOR, standing("cup", 0, 1.5, base=0)], (0, 0, 0.01), (0, 1.5, 0), width=640)
    assert np.isnan(measured(shot, depth=shot.frame.depth * ~shot.pixels[1]).ground).all()
