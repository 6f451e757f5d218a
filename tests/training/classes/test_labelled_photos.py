import cv2
import numpy as np

from sgg_perception.io.annotations import AnnotatedImage
from sgg_perception.io.segmentation import Segmentation
from sgg_perception.models.heads.groups import GROUPS
from sgg_perception.training.classes.labelled_photos import labelled_photo, on_its_side


def test_boxes_follow_their_masks_when_a_photo_is_shrunk_and_turned(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((600, 1920, 3), np.uint8))
    boxes = np.float32([(100, 40, 500, 200), (900, 0, 1000, 600), (5, 5, 5, 9)])
    masks = {0: Segmentation([100, 40, 500, 40, 500, 200, 100, 200], 1920, 600)}
    labels, crowd = ["hand", "door", "hand"], np.zeros(3, bool)
    image = AnnotatedImage(tmp_path / "a.png", 1920, 600, boxes, labels, crowd, masks=masks)
    photo = on_its_side(labelled_photo(image, ["door", "hand"], 64))
    x, y, width, height = cv2.boundingRect((photo.owners == 1).astype(np.uint8))
    assert photo.rgb.shape == (960, 300, 3)
    np.testing.assert_allclose(photo.boxes[0], [x, y, x + width, y + height], atol=1)
    assert photo.labels[:, :2].tolist() == [[0, 1], [GROUPS.index(("door",)), 0]]
