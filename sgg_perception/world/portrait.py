"""A small picture of an object, for people and language models to know it by."""

from __future__ import annotations

from typing import NamedTuple

import cv2

from sgg_perception.geometry.projection import Array

_SIDE = 96
_MARGIN = 0.1
_CUT_WORTH, _BETTER = 0.1, 1.5


class Portrait(NamedTuple):
    jpeg: bytes = b""
    worth: float = 0.0
    """About the pixels that it was made of."""

    def or_better(self, rgb: Array, outline: Array, is_whole: bool) -> Portrait:
        """A clearly larger view takes its place, and one that the image's edge cuts counts less."""
        sides = outline[2:] - outline[:2]
        worth = float(sides.prod()) * (1 if is_whole else _CUT_WORTH)
        if worth <= _BETTER * self.worth:
            return self
        x0, y0 = (outline[:2] - _MARGIN * sides).clip(0).astype(int).tolist()
        x1, y1 = (outline[2:] + _MARGIN * sides + 1).astype(int).tolist()
        step = max(1, int(sides.max()) // (2 * _SIDE))  # So that a large image costs no more.
        crop = rgb[y0:y1:step, x0:x1:step]
        if not crop.size:
            return self
        scale = min(1, _SIDE / max(crop.shape))
        size = [max(1, round(side * scale)) for side in crop.shape[1::-1]]
        small = cv2.cvtColor(cv2.resize(crop, size), cv2.COLOR_RGB2BGR)
        return Portrait(cv2.imencode(".jpg", small)[1].tobytes(), worth)
