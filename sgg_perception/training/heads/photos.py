"""Annotated photographs, loaded for training."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from sgg_perception.boxes import area
from sgg_perception.io.annotations import AnnotatedImage, read_annotations
from sgg_perception.io.inputs import read_annotated
from sgg_perception.training.heads.labels import Label, background_weights, label_of
from sgg_perception.training.heads.rendered_objects import Image

Boxes = NDArray[np.float32]
_CLASS_MAPS = "semantic"


class Photo(NamedTuple):
    """A picture and its n objects. Augmented views of photographs are of this type too."""

    rgb: Image
    boxes: Boxes
    labels: NDArray[np.int64]
    """A row for each object, with the fields of a `Label`."""
    owners: NDArray[np.uint16]
    """For each pixel, 1 + the index of its object. An object without a mask owns no pixel."""
    background_weights: NDArray[np.float32]
    """For each group, how surely an unlabelled place holds nothing of it."""
    ignored: Boxes
    """Places that are neither one object nor background, such as crowds."""


def load_photos(path: Path, background_weight: float, max_megapixels: float) -> list[Photo]:
    annotations = read_annotations(path)
    weights = np.array(background_weights(annotations.classes, background_weight), np.float32)
    photos = []
    for image in annotations.images:
        labels = {i: label for i, label in enumerate(map(label_of, image.labels)) if label}
        class_map = path.parent / _CLASS_MAPS / f"{image.path.stem}.png"
        photos.append(load_photo(image, labels, weights, max_megapixels, class_map))
    return photos


def load_photo(
    image: AnnotatedImage,
    labels: Mapping[int, Label],
    weights: NDArray[np.float32],
    max_megapixels: float,
    class_map: Path | None = None,
) -> Photo:
    """`labels` are by the index of their box. A box without one is left out."""
    ignored = [i for i, label in labels.items() if not label.sureness or image.crowd[i]]
    kept = [i for i in labels if i not in ignored]
    return Photo(
        read_annotated(image, max_megapixels).rgb,
        image.boxes[kept],
        np.array([labels[i] for i in kept], np.int64).reshape(-1, 3),
        _owners(image, kept, class_map),
        weights,
        image.boxes[ignored],
    )


def _owners(
    image: AnnotatedImage, kept: list[int], class_map_path: Path | None
) -> NDArray[np.uint16]:
    owners = np.zeros((image.height, image.width), np.uint16)
    classes = None
    if class_map_path and class_map_path.is_file():
        classes = cv2.imread(str(class_map_path), cv2.IMREAD_UNCHANGED)
    for row in np.argsort(-area(image.boxes[kept])):  # small objects lie on large ones
        x0, y0, x1, y1 = image.boxes[kept[row]].round().clip(min=0).astype(int)
        if (mask := image.mask(kept[row])) is not None:
            owners[mask] = row + 1
        elif classes is not None and classes.shape == owners.shape:
            owners[y0:y1, x0:x1][_spanning_class(classes[y0:y1, x0:x1])] = row + 1
    return owners


def _spanning_class(classes: Image) -> NDArray[np.bool_]:
    """The pixels of the one class that touches all four sides of a box, or else none."""
    sides = classes[:1], classes[-1:], classes[:, :1], classes[:, -1:]
    spanning = set.intersection(*(set(side.ravel().tolist()) for side in sides)) - {0}
    # What lies behind an object often touches all the sides too, but seldom holds the middle.
    rows, columns = classes.shape
    middle = classes[rows // 4 : rows - rows // 4, columns // 4 : columns - columns // 4]
    likeliest = max(spanning, key=lambda value: np.count_nonzero(middle == value), default=-1)
    return np.asarray(classes == likeliest)
