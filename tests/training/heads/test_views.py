import numpy as np
import pytest

from sgg_perception.boxes import area
from sgg_perception.models.heads.groups import GROUPS
from sgg_perception.training.heads import clutter, views
from sgg_perception.training.heads.clutter import cut_out, paste_objects
from sgg_perception.training.heads.labels import OTHER_OBJECT
from sgg_perception.training.heads.photos import Photo
from sgg_perception.training.heads.rendered_objects import Sprite
from sgg_perception.training.heads.rendered_tools import render_tool

BOX = np.float32([[200, 150, 330, 260]])


def red_patch(box=BOX):
    x0, y0, x1, y1 = box[0].astype(int)
    rgb, owners = np.full((480, 640, 3), 90, np.uint8), np.zeros((480, 640), np.uint16)
    rgb[y0:y1, x0:x1], owners[y0:y1, x0:x1] = (255, 0, 0), 1
    labels, weights = np.array([OTHER_OBJECT]), np.ones(len(GROUPS), np.float32)
    return Photo(rgb, box, labels, owners, weights, box[:0])


def test_boxes_and_masks_follow_their_pixels_through_crops_flips_and_mosaics(monkeypatch):
    monkeypatch.setattr(views, "through_camera", lambda rng, rgb: rgb)
    monkeypatch.setattr(views, "paste_objects", lambda rng, view, *_: view)
    source, seen = views.Views([red_patch()]), 0
    for seed in range(40):
        view = source.draw(np.random.default_rng(seed))
        for number, box in enumerate(view.boxes, 1):
            x0, y0, x1, y1 = box.round().astype(int)
            assert (view.rgb[y0:y1, x0:x1, 0] > 150).sum() > 0.85 * area(box)
            assert (view.owners[y0:y1, x0:x1] == number).sum() > 0.85 * area(box)
            seen += 1
    assert seen > 20


@pytest.mark.parametrize("seed", range(8))
def test_a_pasted_object_is_boxed_by_what_shows_of_it(seed):
    def square(size, pitch):
        side = int(size)
        sprite = Sprite(np.zeros((side, side, 3), np.uint8), np.full((side, side), 255, np.uint8))
        return sprite, OTHER_OBJECT

    photo = red_patch()
    empty = photo._replace(boxes=BOX[:0], labels=photo.labels[:0], owners=photo.owners * 0)
    view = paste_objects(np.random.default_rng(seed), empty, square, 200)
    assert view.owners.max() == len(view.boxes) == len(view.labels) > 0
    for number, box in enumerate(view.boxes, 1):
        y, x = np.nonzero(view.owners == number)
        assert box.tolist() == [x.min(), y.min(), x.max() + 1, y.max() + 1]


def test_a_row_of_rods_lies_side_by_side(monkeypatch):
    monkeypatch.setattr(clutter, "_ROW_SHARE", 1)
    rod = Sprite(np.zeros((8, 90, 3), np.uint8), np.full((8, 90), 255, np.uint8))
    photo = red_patch()
    view = paste_objects(np.random.default_rng(1), photo, lambda *_: (rod, OTHER_OBJECT), 90)
    across, down = np.ptp(view.boxes[1:, :2] + view.boxes[1:, 2:], axis=0) / 2
    assert across < 4 < 7 * (len(view.boxes) - 2) <= down


def test_only_whole_objects_are_cut_out():
    assert cut_out(red_patch(), 0).rgb.shape == (110, 130, 3)
    assert cut_out(red_patch(np.float32([[0, 150, 130, 260]])), 0) is None
    split = red_patch()
    split.owners[:, 260:270] = 0
    assert cut_out(split, 0) is None


def test_rendered_tools_fill_little_of_a_square_round_them():
    masks = [render_tool(np.random.default_rng(seed)).mask for seed in range(20)]
    assert all(0.005 < (mask > 127).sum() / max(mask.shape) ** 2 < 0.4 for mask in masks)
