"""The size filters and the ignore mask."""

from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from sgg_perception.boxes import area
from sgg_perception.config.openset import PublishSettings
from sgg_perception.detections import Array
from sgg_perception.errors import ConfigError, InputError
from sgg_perception.sensors.encodings import decode_picture
from sgg_perception.sensors.pictures import BLACK

_LEAST_SIDE = 1.0  # pixels
_MASK_MEGAPIXELS = 64


class Filters:
    """`labels` are all that nodes can have, against which the class filters are checked."""

    def __init__(self, settings: PublishSettings, labels: Collection[str]) -> None:
        self._settings = settings
        self._masked = _masked_area(settings) if settings.ignore_mask else None
        for name in (*settings.classes, *settings.ignore_classes):
            if name not in labels:
                (nearest,) = get_close_matches(name, labels, n=1, cutoff=0)
                raise ConfigError(f"no object has the label {name!r}; the nearest is {nearest!r}")

    def allows_boxes(self, boxes: Array, width: int, height: int) -> NDArray[np.bool_]:
        sides = boxes[:, 2:] - boxes[:, :2]
        allowed: NDArray[np.bool_] = (
            (sides.min(1) >= _LEAST_SIDE)
            & (sides.max(1) >= self._settings.min_box_size)
            & (area(boxes) <= self._settings.max_box_share * width * height + 1)
        )
        if (sums := self._masked) is not None:  # the mask is stretched over the image
            scale = np.tile((np.array(sums.shape[::-1]) - 1) / (width, height), 2)
            cells = np.c_[np.floor(boxes * scale)[:, :2], np.ceil(boxes * scale - 1e-3)[:, 2:]]
            x0, y0, x1, y1 = cells.astype(int).T
            allowed &= sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0] <= area(cells) / 2
        return allowed


def _masked_area(settings: PublishSettings) -> NDArray[np.int32]:
    """The mask's summed-area table."""
    try:
        rgb = decode_picture(
            Path(settings.ignore_mask).expanduser().read_bytes(), _MASK_MEGAPIXELS, BLACK
        )
    except (OSError, InputError) as error:
        raise ConfigError(f"ignore_mask {settings.ignore_mask}: {error}") from error
    white = rgb.max(2) > 127
    if white.all() or not white.any():
        raise ConfigError(f"ignore_mask {settings.ignore_mask} needs both white and black parts")
    return np.asarray(cv2.integral(white.astype(np.uint8)))
