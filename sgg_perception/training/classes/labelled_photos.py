"""A user's labelled pictures, as the heads' training takes them."""

from collections.abc import Sequence

import cv2
import numpy as np

from sgg_perception.io.annotations import AnnotatedImage
from sgg_perception.models.heads.groups import GROUPS
from sgg_perception.training.heads.labels import OTHER_OBJECT, Label, label_of
from sgg_perception.training.heads.photos import Boxes, Photo, load_photo

_LONGEST = 960  # pixels; no view is sharper, and all the photographs are in memory


def labelled_photo(image: AnnotatedImage, classes: Sequence[str], max_megapixels: float) -> Photo:
    """Its objects' names are indices into `classes`, and all that has no box is background."""
    # A door stays in the group in which the shipped heads have learnt to find doors.
    labels = {
        row: Label((label_of(name) or OTHER_OBJECT).group, classes.index(name))
        for row, name in enumerate(image.labels)
        if name in classes and (np.diff(image.boxes[row].reshape(2, 2), axis=0) > 0).all()
    }
    photo = load_photo(image, labels, np.ones(len(GROUPS), np.float32), max_megapixels)
    if (scale := _LONGEST / max(photo.owners.shape)) >= 1:
        return photo
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    return photo._replace(
        rgb=np.asarray(cv2.resize(photo.rgb, size, interpolation=cv2.INTER_AREA)),
        owners=np.asarray(cv2.resize(photo.owners, size, interpolation=cv2.INTER_NEAREST_EXACT)),
        boxes=photo.boxes * np.float32(scale),
        ignored=photo.ignored * np.float32(scale),
    )


def on_its_side(photo: Photo) -> Photo:
    """After a quarter turn anticlockwise. It shares the pixels of `photo`."""
    width = photo.owners.shape[1]

    def moved(boxes: Boxes) -> Boxes:
        x0, y0, x1, y1 = boxes.T
        return np.column_stack([y0, width - x1, y1, width - x0])

    return photo._replace(
        rgb=np.rot90(photo.rgb),
        owners=np.rot90(photo.owners),
        boxes=moved(photo.boxes),
        ignored=moved(photo.ignored),
    )
