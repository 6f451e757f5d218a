"""Random training views of annotated photographs, for the proposal head."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from sgg_perception.boxes import area
from sgg_perception.training.heads.clutter import Boxes, cut_out, paste_heap, turned
from sgg_perception.training.heads.rendered_objects import (
    Image,
    Sprite,
    random_colour,
    render_solid,
)

SIDE = 384
_CUT_OUTS = 700


class Photo(NamedTuple):
    rgb: Image
    boxes: Boxes
    crowds: Boxes
    background_weight: float
    """How surely an unlabelled place is no object."""


class View(NamedTuple):
    rgb: Image
    boxes: Boxes
    background_weight: NDArray[np.float32]
    """For each pixel."""


class Views:
    def __init__(self, photos: Sequence[Photo], rng: np.random.Generator) -> None:
        self._photos, self._rng = photos, rng
        whole = [(p.rgb, box) for p in photos for box in p.boxes if 40**2 < area(box) < 260**2]
        cuts = (cut_out(*whole[index]) for index in rng.permutation(len(whole))[: 2 * _CUT_OUTS])
        self._cut_outs = [sprite for sprite in cuts if sprite is not None]

    def draw(self) -> View:
        rng = self._rng
        kind = rng.random()
        bare = kind < 0.14
        if bare:
            view = self._bare()
        elif kind < 0.36:
            view = self._mosaic()
        else:
            view = self._crop(SIDE, SIDE, zoom=1.7 if kind > 0.88 else 1.0)
        if rng.random() < (0.75 if bare else 0.45):
            view = view._replace(boxes=paste_heap(rng, view.rgb, view.boxes, self._sprite))
            x0, y0, x1, y1 = view.boxes.astype(int).T
            for box in zip(y0, y1, x0, x1, strict=True):  # a part of an object is no object
                inside = view.background_weight[box[0] : box[1], box[2] : box[3]]
                np.maximum(inside, 0.5 * (inside > 0), out=inside)
        return view._replace(rgb=_through_camera(rng, view.rgb))

    def _photo(self) -> Photo:
        return self._photos[self._rng.integers(len(self._photos))]

    def _crop(self, width: int, height: int, zoom: float = 1.0) -> View:
        rng, photo = self._rng, self._photo()
        full = np.array(photo.rgb.shape[1::-1])
        scale = zoom * 640 / full.max() * rng.lognormal(-0.05, [0.25]) * rng.lognormal(0, 0.08, 2)
        size = np.maximum(
            full * scale * max(1, *([width, height] / (full * scale))), [width, height]
        )
        size = np.ceil(size).astype(int)
        x, y = rng.integers(0, size - [width, height] + 1)
        rgb = cv2.resize(
            photo.rgb,
            size.tolist(),
            interpolation=cv2.INTER_AREA if size[0] < full[0] else cv2.INTER_LINEAR,
        )
        rgb = rgb[y : y + height, x : x + width]

        def moved(boxes: Boxes) -> tuple[Boxes, Boxes]:
            whole = boxes * np.tile(size / full, 2) - [x, y, x, y]
            shown = whole.clip(0, [width, height] * 2).astype(np.float32)
            return shown, area(shown) / area(whole).clip(min=1)

        boxes, share = moved(photo.boxes)
        kept = (share > 0.3) & ((boxes[:, 2:] - boxes[:, :2]).min(1) > 3)
        weight = np.full((height, width), photo.background_weight, np.float32)
        for x0, y0, x1, y1 in np.vstack([moved(photo.crowds)[0], boxes[~kept]]).astype(int):
            weight[y0:y1, x0:x1] *= 0.1
        boxes = boxes[kept]
        if rng.random() < 0.5:
            rgb, weight = rgb[:, ::-1], weight[:, ::-1]
            boxes[:, [0, 2]] = width - boxes[:, [2, 0]]
        return View(rgb.astype(np.uint8, order="C"), boxes, weight.copy())

    def _mosaic(self) -> View:
        """Four photographs at half size, for small objects."""
        x, y = self._rng.integers(SIDE // 3, 2 * SIDE // 3, 2).tolist()
        corners = [(0, 0), (x, 0), (0, y), (x, y)]
        tiles = [self._crop(SIDE - x if a else x, SIDE - y if b else y, 0.55) for a, b in corners]
        rgb, weight = (
            np.vstack([np.hstack(layers[:2]), np.hstack(layers[2:])])
            for layers in ([t.rgb for t in tiles], [t.background_weight for t in tiles])
        )
        boxes = [
            tile.boxes + np.array(at * 2, np.float32)
            for tile, at in zip(tiles, corners, strict=True)
        ]
        return View(rgb, np.vstack(boxes), np.asarray(weight, np.float32))

    def _bare(self) -> View:
        """A wall, a floor or noise: smooth shading with grain at some scale."""
        rng = self._rng
        rgb = random_colour(rng) + np.zeros((SIDE, SIDE, 3), np.float32)
        for cells, most in (
            (3, 25),
            (int(rng.choice([12, 48, 128, SIDE])), rng.choice([3, 12, 70])),
        ):
            grain = rng.normal(0, rng.uniform(0, most), (cells, cells, rng.choice([1, 1, 3])))
            rgb += cv2.resize(grain, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC).reshape(
                SIDE, SIDE, -1
            )
        no_boxes = np.zeros((0, 4), np.float32)
        return View(rgb.clip(0, 255).astype(np.uint8), no_boxes, np.ones((SIDE, SIDE), np.float32))

    def _sprite(self, size: float, pitch: float) -> Sprite:
        rng = self._rng
        if not self._cut_outs or rng.random() < 0.55:
            return render_solid(rng, size, pitch, self._patch)
        degrees = rng.uniform(0, 360) if pitch > 0.7 else rng.normal(0, 10)
        return turned(self._cut_outs[rng.integers(len(self._cut_outs))], size, degrees)

    def _patch(self) -> Image:
        rgb = self._photo().rgb
        y, x = self._rng.integers(0, np.array(rgb.shape[:2]) * 2 // 3 + 1)
        return rgb[y : y + len(rgb) // 3 + 1, x : x + len(rgb) // 3 + 1]


def _through_camera(rng: np.random.Generator, rgb: Image) -> Image:
    """Grey, exposure, blur, noise and JPEG. They also hide the seams of pasted objects."""
    if rng.random() < 0.3:
        rgb = np.asarray(cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB))
    curve = 255 * np.linspace(0, 1, 256) ** rng.lognormal(0, 0.25) * rng.lognormal(-0.05, 0.18)
    image = cv2.LUT(rgb, curve.clip(0, 255).astype(np.uint8))
    image = cv2.GaussianBlur(image, (5, 5), rng.uniform(0.3, 0.8) if rng.random() < 0.8 else 1.3)
    noise = rng.standard_normal((SIDE, SIDE, 1), np.float32) * rng.uniform(0, 4)
    image = (image + noise).clip(0, 255).astype(np.uint8)
    jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 98))])[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
