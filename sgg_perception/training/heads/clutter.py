"""Pastes objects into a picture: scattered, side by side, stacked and hiding each other."""

from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from sgg_perception.training.heads.labels import Label
from sgg_perception.training.heads.photos import Photo
from sgg_perception.training.heads.rendered_objects import Image, Sprite

Maker = Callable[[float, float], tuple[Sprite, Label]]
"""Gives an object of about this size in pixels, seen from this many radians above."""
_Sized = Callable[[float], tuple[Sprite, Label]]
_Placed = tuple[Sprite, Label, NDArray[np.float64]]
"""With the middle of its lower edge."""
_LEAST_TYPICAL = 15  # pixels across
_MOST = 18
_ROW_SHARE = 0.15
_LEAST_VISIBLE = 0.3
_LEAST_CUT_OUT = 36  # pixels across
_LEAST_IN_ONE_PIECE = 0.95


def cut_out(photo: Photo, index: int) -> Sprite | None:
    """An object by its mask, or None if it has none, or is small, cut off or in pieces."""
    x0, y0, x1, y1 = photo.boxes[index].round().astype(int)
    rows, columns = photo.owners.shape
    if min(x0, y0, columns - x1, rows - y1) < 3 or max(x1 - x0, y1 - y0) < _LEAST_CUT_OUT:
        return None
    mask = (photo.owners[y0:y1, x0:x1] == index + 1).astype(np.uint8) * 255
    if not mask.any():
        return None
    pieces = cv2.connectedComponentsWithStats(mask)[2][1:, cv2.CC_STAT_AREA]
    if pieces.max() < _LEAST_IN_ONE_PIECE * pieces.sum():
        return None
    return Sprite(photo.rgb[y0:y1, x0:x1], np.asarray(cv2.blur(mask, (3, 3))))


def turned(sprite: Sprite, size: float, degrees: float) -> Sprite:
    """`sprite` rotated, and scaled to about `size` pixels across."""
    rows, columns = sprite.mask.shape
    scale = 1.2 * size / max(rows, columns)
    shape = max(round(columns * scale), 2), max(round(rows * scale), 2)
    side = int(np.hypot(*shape)) + 2
    matrix = cv2.getRotationMatrix2D((shape[0] / 2, shape[1] / 2), degrees, 1)
    matrix[:, 2] = matrix[:, 2] + (side - np.array(shape)) / 2
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    rgb, mask = (cv2.resize(layer, shape, interpolation=method) for layer in sprite)
    rgb = cv2.warpAffine(rgb, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)
    mask = cv2.warpAffine(mask, matrix, (side, side))
    x, y, width, height = cv2.boundingRect(mask)
    window = np.s_[y : y + max(height, 1), x : x + max(width, 1)]
    return Sprite(np.asarray(rgb[window]), np.asarray(mask[window]))


def paste_objects(rng: np.random.Generator, view: Photo, make: Maker, largest: float) -> Photo:
    """Draws on `view`, and returns it with the objects that still show. Sizes are in pixels."""
    extent = np.array(view.owners.shape[::-1])
    typical = np.exp(rng.uniform(np.log(max(_LEAST_TYPICAL, largest / 12)), np.log(largest)))
    pitch = rng.uniform(0.1, 0.7) if rng.random() < 0.5 else rng.uniform(0.7, 1.5)
    arrange = _in_a_row if rng.random() < _ROW_SHARE else _scattered
    shadow = rng.normal([0, 0.04], 0.04), rng.uniform(0, 0.6)

    def some_size() -> float:
        return float(np.clip(typical * rng.lognormal(0, 0.4), 9, largest * 1.1))

    before, owners = len(view.boxes), view.owners.copy()
    areas, labels = [], []
    for sprite, label, foot in arrange(rng, lambda size: make(size, pitch), some_size, extent):
        areas.append(np.count_nonzero(sprite.mask > 127))
        labels.append(label)
        offset = shadow[0] * min(*sprite.mask.shape, 150)
        _paste(view.rgb, owners, before + len(areas), sprite, foot, offset, shadow[1])

    shown = [_uncovered(owners > before, box) for box in view.boxes]
    boxes = list(view.boxes)
    for number, area in enumerate(areas, before + 1):
        showing = (owners == number).view(np.uint8)
        x, y, width, height = cv2.boundingRect(showing)
        boxes.append(np.array([x, y, x + width, y + height]))
        shown.append(np.count_nonzero(showing) > _LEAST_VISIBLE * area)
    pasted = view._replace(
        boxes=np.array(boxes, np.float32), labels=np.vstack([view.labels, labels]), owners=owners
    )
    return keep_objects(pasted, np.array(shown))


def _scattered(
    rng: np.random.Generator, make: _Sized, some_size: Callable[[], float], extent: NDArray[Any]
) -> Iterator[_Placed]:
    """Here and there or in a heap, back to front, and some on top of others."""
    typical = np.median([some_size() for _ in range(5)])
    count = int(rng.integers(1, 2 + min(int(1.7 * extent.max() / typical), _MOST)))
    if typical > extent.min() / 2:
        count = int(rng.choice([1, 1, count]))
    if rng.random() < 0.6:
        spread = min(typical * np.sqrt(count) * rng.uniform(0.25, 0.9), extent.min() / 3.5)
        centres = rng.uniform(0.3, 0.7, 2) + rng.normal(0, [1, 0.6], (count, 2)) * spread / extent
    else:
        centres = rng.random((count, 2))
    for centre in centres[centres[:, 1].argsort()]:
        size = some_size()
        sprite, label = make(size)
        rows, columns = sprite.mask.shape
        # Mostly within the picture.
        foot = centre * (extent - [0.9 * columns, 0.9 * rows]) + [0.45 * columns, 0.95 * rows]
        yield sprite, label, foot
        while size > 18 and sprite.mask.mean() > 0.6 * 255 and rng.random() < 0.35:
            foot = foot + np.array([rng.normal(0, 0.12) * columns, -rng.uniform(0.5, 0.9) * rows])
            size = max(size * rng.uniform(0.2, 0.9), 9)
            sprite, label = make(size)
            rows, columns = sprite.mask.shape
            yield sprite, label, foot


def _in_a_row(
    rng: np.random.Generator, make: _Sized, some_size: Callable[[], float], extent: NDArray[Any]
) -> Iterator[_Placed]:
    """Like objects side by side, which the heads would otherwise take for one."""
    sprite, label = make(max(some_size(), some_size()))
    _, sides, degrees = cv2.minAreaRect(np.argwhere(sprite.mask.max() / 2 <= sprite.mask.T))
    across = np.radians(degrees + 90 * (sides[0] > sides[1]))
    step = np.array([np.cos(across), np.sin(across)]) * (min(sides) + 2) * rng.uniform(1, 1.7)
    count, middle = int(rng.integers(2, 8)), rng.uniform(0.35, 0.65, 2) * extent
    growth, fan = rng.normal(0, 0.04), rng.choice([0, 0, 5])
    for place in np.arange(count) - (count - 1) / 2:
        size = max(sprite.mask.shape) / 1.2 * (1 + growth * place)
        one = turned(sprite, size, fan * place + rng.normal(0, 2))
        yield one, label, middle + place * step + [0, len(one.mask) / 2]


def keep_objects(view: Photo, kept: NDArray[np.bool_]) -> Photo:
    """The others are ignored, as what shows of them is not background."""
    numbers = np.r_[0, kept.cumsum() * kept].astype(np.uint16)
    return view._replace(
        boxes=view.boxes[kept],
        labels=view.labels[kept],
        owners=numbers[view.owners],
        ignored=np.vstack([view.ignored, view.boxes[~kept]]),
    )


def _paste(
    rgb: Image,
    owners: Image,
    number: int,
    sprite: Sprite,
    foot: NDArray[np.float64],
    shadow_offset: NDArray[np.float64],
    darkness: float,
) -> None:
    rows, columns = sprite.mask.shape
    corner = foot - [columns / 2, rows]
    margin = min(max(rows, columns), 150) // 4 + 2
    x0, y0 = np.maximum(corner - margin, 0).astype(int)
    x1, y1 = np.maximum(corner + margin + [columns, rows], 0).astype(int)
    window = rgb[y0:y1, x0:x1]
    if not window.size:
        return

    def placed(layer: Image, at: NDArray[np.float64], border: int) -> NDArray[np.float32]:
        shift = np.c_[np.eye(2), np.round(at - [x0, y0])]
        return cv2.warpAffine(layer, shift, window.shape[1::-1], borderMode=border).astype(
            np.float32
        )

    alpha = placed(sprite.mask, corner, cv2.BORDER_CONSTANT) / 255
    shade = placed(sprite.mask, corner + shadow_offset, cv2.BORDER_CONSTANT) / 255
    ground = window * (1 - darkness * cv2.blur(shade, (margin // 2 + 1,) * 2))[..., None]
    window[:] = (
        ground + (placed(sprite.rgb, corner, cv2.BORDER_REPLICATE) - ground) * alpha[..., None]
    )
    owners[y0:y1, x0:x1][alpha > 0.5] = number


def _uncovered(covered: NDArray[np.bool_], box: NDArray[np.float32]) -> bool:
    x0, y0, x1, y1 = box.astype(int)
    return bool(covered[y0 : y1 + 1, x0 : x1 + 1].mean() < 0.6)
