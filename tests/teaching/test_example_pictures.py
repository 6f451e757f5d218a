import numpy as np

from sgg_perception.masks import paste
from sgg_perception.teaching.example_pictures import picture_of, pixels_of, restored, sheet_of


def corner_piece():
    """A white L against the image's edge, so that its picture is lopsided."""
    rgb, mask = np.zeros((900, 1200, 3), np.uint8), np.zeros((28, 28), np.float32)
    rgb[300:580, 10:150], rgb[510:580, 10:570] = 255, 255
    mask[:, :7], mask[21:] = 1, 1
    return picture_of(rgb, np.array([10, 300, 570, 580]), mask)


def test_the_kept_picture_is_small_and_goes_back_to_its_place():
    picture = corner_piece()
    rgb, box = restored(picture)
    assert max(pixels_of(picture).shape) == 224 and rgb.shape == (480, 640, 3)
    rows, columns = np.nonzero(rgb[..., 0] > 128)
    np.testing.assert_allclose([columns.min(), rows.min(), columns.max(), rows.max()], box, atol=2)


def test_each_view_of_a_sheet_lies_under_its_own_mask():
    sheet, boxes, masks = sheet_of(corner_piece())
    assert len(boxes) == 6
    for box, mask in zip(boxes, masks, strict=True):
        window, inside = paste(mask, box, sheet.shape[:2])
        assert ((sheet[window][..., 0] > 128) == inside).mean() > 0.93
