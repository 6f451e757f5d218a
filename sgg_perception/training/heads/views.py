"""Random training views of annotated photographs."""

from collections.abc import Sequence

import cv2
import numpy as np

from sgg_perception.boxes import area
from sgg_perception.models.heads.groups import GROUPS, OBJECTS
from sgg_perception.training.heads.clutter import cut_out, keep_objects, paste_objects, turned
from sgg_perception.training.heads.labels import OTHER_OBJECT, UNNAMED, Label
from sgg_perception.training.heads.photos import Boxes, Photo
from sgg_perception.training.heads.rendered_objects import (
    Image,
    Sprite,
    random_colour,
    render_solid,
)
from sgg_perception.training.heads.rendered_tools import render_tool

CROP, WHOLE = (384, 384), (640, 480)
"""Widths and heights. Crops cost half as much, but only whole views teach the largest objects."""
_WHOLE_SHARE = 0.2
_MOST_CUT_OUTS_A_NAME = 150  # or half of them would be people


class Views:
    def __init__(self, photos: Sequence[Photo]) -> None:
        self._photos = photos
        # Many labels teach more, and so do complete ones.
        worth = np.sqrt([(1 + len(p.boxes)) * max(*p.background_weights, 0.1) for p in photos])
        self._chances = worth / worth.sum()
        by_name: dict[int, list[tuple[Sprite, Label]]] = {}
        for photo in photos:
            for index, label in enumerate(map(Label._make, photo.labels.tolist())):
                if label.group == OBJECTS and (sprite := cut_out(photo, index)):
                    by_name.setdefault(label.name, []).append((sprite, label))
        self._cut_outs = [
            one
            for name, found in by_name.items()
            for one in found[: _MOST_CUT_OUTS_A_NAME * (4 if name == UNNAMED else 1)]
        ]

    def draw(self, rng: np.random.Generator) -> Photo:
        self._rng = rng
        whole, kind = rng.random() < _WHOLE_SHARE, rng.random()
        width, height = WHOLE if whole else CROP
        bare = kind < (0.3 if whole else 0.12)
        if bare:
            view = self._bare(width, height)
        elif kind < 0.22:
            view = self._mosaic(width, height)
        else:
            view = self._crop(width, height, zoom=1.7 if kind > 0.9 else 1.0 if whole else 0.9)
        if rng.random() < (0.85 if bare else 0.38):
            view = paste_objects(rng, view, self._sprite, (0.9 if bare and whole else 0.42) * width)
        return view._replace(rgb=through_camera(rng, view.rgb))

    def _photo(self) -> Photo:
        return self._photos[self._rng.choice(len(self._photos), p=self._chances)]

    def _crop(self, width: int, height: int, zoom: float) -> Photo:
        rng, photo = self._rng, self._photo()
        full = np.array(photo.rgb.shape[1::-1])
        scale = zoom * 640 / full.max() * rng.lognormal(0, [0.25]) * rng.lognormal(0, 0.08, 2)
        size = np.maximum(
            full * scale * max(1, *([width, height] / (full * scale))), [width, height]
        )
        size = np.ceil(size).astype(int)
        x, y = rng.integers(0, size - [width, height] + 1)
        mirrored = rng.random() < 0.5

        def cropped(layer: Image, method: int) -> Image:
            resized = cv2.resize(layer, size.tolist(), interpolation=method)
            return resized[y : y + height, x : x + width][:, :: -1 if mirrored else 1].copy()

        def moved(boxes: Boxes) -> tuple[Boxes, Boxes]:
            whole = boxes * np.tile(size / full, 2) - [x, y, x, y]
            if mirrored:
                whole[:, [0, 2]] = width - whole[:, [2, 0]]
            shown = whole.clip(0, [width, height] * 2).astype(np.float32)
            return shown, area(shown) / area(whole).clip(min=1)

        boxes, share = moved(photo.boxes)
        owners = cropped(photo.owners, cv2.INTER_NEAREST_EXACT)
        for index in np.flatnonzero((share > 0) & (share < 0.99)):
            # What is left of a slanted object no longer fills what is left of its box.
            left, top, *sides = cv2.boundingRect((owners == index + 1).view(np.uint8))
            if min(sides):
                boxes[index] = left, top, left + sides[0], top + sides[1]
        view = photo._replace(
            rgb=cropped(photo.rgb, cv2.INTER_AREA if size[0] < full[0] else cv2.INTER_LINEAR),
            boxes=boxes,
            owners=owners,
            ignored=moved(photo.ignored)[0],
        )
        return keep_objects(view, (share > 0.25) & ((boxes[:, 2:] - boxes[:, :2]).min(1) > 3))

    def _mosaic(self, width: int, height: int) -> Photo:
        """Four photographs at half size, for small objects."""
        x, y = (int(self._rng.integers(side // 3, 2 * side // 3)) for side in (width, height))
        corners = np.array([(0, 0), (x, 0), (0, y), (x, y)])
        tiles = [
            self._crop(width - x if a else x, height - y if b else y, 0.55) for a, b in corners
        ]
        shifts = np.tile(corners, 2).astype(np.float32)
        firsts = np.cumsum([0, *(len(tile.boxes) for tile in tiles)]).astype(np.uint16)

        def joined(layers: list[Image]) -> Image:
            return np.vstack([np.hstack(layers[:2]), np.hstack(layers[2:])])

        return Photo(
            joined([tile.rgb for tile in tiles]),
            np.vstack([tile.boxes + shift for tile, shift in zip(tiles, shifts, strict=True)]),
            np.vstack([tile.labels for tile in tiles]),
            joined([(t.owners + n) * (t.owners > 0) for t, n in zip(tiles, firsts, strict=False)]),
            np.min([tile.background_weights for tile in tiles], 0),
            np.vstack([tile.ignored + shift for tile, shift in zip(tiles, shifts, strict=True)]),
        )

    def _bare(self, width: int, height: int) -> Photo:
        """A wall, a floor or a bench: smooth shading, with grain, streaks, tiles or scratches."""
        rng = self._rng
        colour = random_colour(rng) if rng.random() < 0.8 else np.full(3, rng.uniform(225, 270))
        rgb = (colour + np.zeros((height, width, 3))).astype(np.float32)
        fine = int(rng.choice([12, 48, 128, width]))
        for cells, most in (
            ((3, 3), 25),
            ((fine, fine), rng.choice([3, 12, 70])),
            (rng.permutation([4, 90]), rng.choice([0, 0, 20])),
        ):
            grain = rng.normal(0, rng.uniform(0, most), (*cells, rng.choice([1, 1, 3])))
            stretched = cv2.resize(grain, (width, height), interpolation=cv2.INTER_CUBIC)
            rgb += stretched.reshape(height, width, -1)
        if rng.random() < 0.15:
            tile = int(rng.integers(8, 120))
            squares = (np.arange(height)[:, None] // tile + np.arange(width) // tile) % 2
            rgb += squares[..., None] * rng.normal(0, 25)
        for _ in range(rng.choice([0, 0, 3, 12])):
            start, end = (rng.uniform(-0.5, 1.5, (2, 2)) * [width, height]).astype(int).tolist()
            cv2.line(rgb, start, end, (colour + rng.normal(0, 20)).tolist(), 1)
        no_boxes = np.zeros((0, 4), np.float32)
        return Photo(
            rgb.clip(0, 255).astype(np.uint8),
            no_boxes,
            np.zeros((0, 3), np.int64),
            np.zeros((height, width), np.uint16),
            np.ones(len(GROUPS), np.float32),
            no_boxes,
        )

    def _sprite(self, size: float, pitch: float) -> tuple[Sprite, Label]:
        rng = self._rng
        kind = rng.random()
        if kind < (0.45 if pitch > 0.7 and size > 40 else 0.08):
            return turned(render_tool(rng), size, rng.uniform(0, 360)), OTHER_OBJECT
        if not self._cut_outs or rng.random() < (0.45 if size > 30 else 0.7):
            return render_solid(rng, size, pitch, self._patch), OTHER_OBJECT
        sprite, label = self._cut_outs[rng.integers(len(self._cut_outs))]
        return turned(
            sprite, size, rng.uniform(0, 360) if pitch > 0.7 else rng.normal(0, 10)
        ), label

    def _patch(self) -> Image:
        rgb = self._photo().rgb
        y, x = self._rng.integers(0, np.array(rgb.shape[:2]) * 2 // 3 + 1)
        return rgb[y : y + len(rgb) // 3 + 1, x : x + len(rgb) // 3 + 1]


def through_camera(rng: np.random.Generator, rgb: Image) -> Image:
    """Grey, exposure, blur, noise and JPEG. They also hide the seams of pasted objects."""
    if rng.random() < 0.25:
        rgb = np.asarray(cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB))
    curve = 255 * np.linspace(0, 1, 256) ** rng.lognormal(0, 0.25) * rng.lognormal(-0.05, 0.18)
    image = cv2.LUT(rgb, curve.clip(0, 255).astype(np.uint8))
    image = cv2.GaussianBlur(image, (5, 5), rng.uniform(0.3, 0.8) if rng.random() < 0.8 else 1.3)
    noise = rng.standard_normal((*rgb.shape[:2], 1), np.float32) * rng.uniform(0, 4)
    image = (image + noise).clip(0, 255).astype(np.uint8)
    jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 98))])[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
