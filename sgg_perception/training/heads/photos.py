"""Annotated photographs, loaded for training."""

from pathlib import Path

import numpy as np

from sgg_perception.io.annotations import read_annotations
from sgg_perception.io.inputs import read_annotated
from sgg_perception.training.heads.views import Photo

# Announced as unknown objects, the parts of a building would bury the ones that matter.
SCENERY = {
    "blinds", "cabinet", "ceiling", "counter", "curtain", "door", "floor", "floor mat", "mirror",
    "otherstructure", "shower curtain", "wall", "window",
}  # fmt: skip


def load_photos(path: Path, background_weight: float, max_megapixels: float) -> list[Photo]:
    photos = []
    for image in read_annotations(path).images:
        rgb = read_annotated(image, max_megapixels).rgb
        things = np.array([label not in SCENERY for label in image.labels], bool)
        boxes, crowds = image.boxes[things & ~image.crowd], image.boxes[things & image.crowd]
        photos.append(Photo(rgb, boxes, crowds, background_weight))
    return photos
