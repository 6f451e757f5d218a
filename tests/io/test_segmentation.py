import numpy as np
import pytest
from pycocotools import mask as coco_mask

from sgg_perception.errors import InputError
from sgg_perception.io.segmentation import Segmentation

BLOCK = np.zeros((4, 5), bool)
BLOCK[1:3, 1:4] = True


@pytest.mark.parametrize(
    "stored",
    [
        [[1, 1, 4, 1, 4, 3, 1, 3]],
        [1, 1, 4, 1, 4, 3, 1, 3],
        [[1, 1, 2, 1, 2, 3, 1, 3], [2, 1, 4, 1, 4, 3, 2, 3], [0, 0, 4, 4]],
        {"size": [4, 5], "counts": [5, 2, 2, 2, 2, 2, 5]},
        {"size": [4, 5], "counts": "5220003"},
    ],
)
def test_each_form_gives_the_same_pixels_and_box(stored):
    mask = Segmentation(stored, 5, 4)
    assert np.array_equal(mask.pixels(), BLOCK)
    assert mask.bbox() == (1, 1, 3, 2)
    assert coco_mask.area(mask.rle()) == 6


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999, 1])
def test_decodes_what_pycocotools_encodes(share):
    pixels = np.random.default_rng(0).random((300, 200)) < share
    stored = coco_mask.encode(np.asfortranarray(pixels, np.uint8))
    assert np.array_equal(Segmentation(stored, 200, 300).pixels(), pixels)


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        ({"size": [5, 4], "counts": [20]}, r"size is \[5, 4\]"),
        ({"size": [4, 5], "counts": [5, 2]}, "do not add up"),
        ({"size": [4, 5], "counts": "522"}, "do not add up"),
        ({"size": [4, 5], "counts": "52é"}, "damaged"),
        ({"size": [4, 5]}, "no 'counts'"),
        ([[1, 1, 4, 1, 4, 3, 1]], "odd length"),
        ([[1, 1, 4, 1]], "three corners"),
        ([[1, 1, 4, 1, 4e9, 3]], "far outside"),
        (7, "no COCO mask"),
    ],
)
def test_a_bad_mask_is_named(stored, cause):
    with pytest.raises(InputError, match=f"annotation 3 .*{cause}"):
        Segmentation(stored, 5, 4, "annotation 3").pixels()
