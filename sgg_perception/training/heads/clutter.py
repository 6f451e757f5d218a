"""Pastes heaps of objects into a picture: side by side, stacked and hiding each other."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from sgg_perception.training.heads.rendered_objects import Image, Sprite

Boxes = NDArray[np.float32]
_LEAST_VISIBLE = 0.3


def cut_out(rgb: Image, box: Boxes) -> Sprite | None:
    """The object in `box` by GrabCut, or None where the cut does not fit the box."""
    margin = np.tile(box[2:] - box[:2], 2) * [-0.2, -0.2, 0.2, 0.2]
    x0, y0, x1, y1 = (box + margin).round().astype(int)
    if min(x0, y0) < 0 or x1 > rgb.shape[1] or y1 > rgb.shape[0]:
        return None
    patch, side, border = rgb[y0:y1, x0:x1], 70, 10
    labels = np.zeros((side, side), np.uint8)
    inner = border, border, side - 2 * border, side - 2 * border
    small = cv2.resize(patch, (side, side), interpolation=cv2.INTER_AREA)
    cv2.grabCut(
        small, labels, inner, np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_RECT
    )
    contours, _ = cv2.findContours(labels & 1, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return None
    outline = max(contours, key=cv2.contourArea)
    if min(cv2.boundingRect(outline)[2:]) < 0.85 * inner[2]:
        return None
    solid = cv2.fillPoly(np.zeros_like(labels), [outline], (255,))
    mask = np.asarray(cv2.resize(cv2.blur(solid, (2, 2)), (x1 - x0, y1 - y0)))
    return Sprite(patch.copy(), mask)


def turned(sprite: Sprite, size: float, degrees: float) -> Sprite:
    """`sprite` rotated, and scaled to about `size` pixels across."""
    rows, columns = sprite.mask.shape
    scale = 1.4 * size / max(rows, columns)
    shape = max(round(columns * scale), 2), max(round(rows * scale), 2)
    side = int(np.hypot(*shape)) + 2
    matrix = cv2.getRotationMatrix2D((shape[0] / 2, shape[1] / 2), degrees, 1)
    matrix[:, 2] = matrix[:, 2] + (side - np.array(shape)) / 2
    scaled = (cv2.resize(layer, shape, interpolation=cv2.INTER_AREA) for layer in sprite)
    rgb, mask = (np.asarray(cv2.warpAffine(layer, matrix, (side, side))) for layer in scaled)
    x, y, width, height = cv2.boundingRect(mask)
    window = np.s_[y : y + max(height, 1), x : x + max(width, 1)]
    return Sprite(rgb[window], mask[window])


def paste_heap(
    rng: np.random.Generator, rgb: Image, boxes: Boxes, make: Callable[[float, float], Sprite]
) -> Boxes:
    """Draws on `rgb`, and returns all boxes that still show. `make` takes a size and a pitch."""
    side = len(rgb)
    typical = np.exp(rng.uniform(np.log(22), np.log(160)))
    count = int(rng.integers(1, 3 + int(600 / typical)))
    pitch = rng.uniform(0.1, 0.7) if rng.random() < 0.6 else rng.uniform(0.7, 1.5)
    spread = min(typical * np.sqrt(count) * rng.uniform(0.3, 0.9), side / 3.5)
    feet = rng.uniform(0.3, 0.75, 2) * side + rng.normal(0, [spread, spread * 0.6], (count, 2))
    feet[:, 1] += typical / 3  # so that large objects fit into the picture
    shadow = rng.normal([0, 0.06], 0.06), rng.uniform(0, 0.6)

    owner = np.zeros((side, side), np.uint8)
    areas = []
    for foot in feet[feet[:, 1].argsort()]:  # back to front
        size = float(np.clip(typical * rng.lognormal(0, 0.45), 9, 330))
        while True:
            sprite = make(size, pitch)
            areas.append(np.count_nonzero(sprite.mask > 127))
            _paste(rgb, owner, len(areas), sprite, foot, shadow[0] * size, shadow[1])
            rows, columns = sprite.mask.shape
            if size < 22 or rng.random() > 0.3:
                break
            foot = foot + np.array([rng.normal(0, 0.12) * columns, -rng.uniform(0.55, 0.9) * rows])
            size *= rng.uniform(0.3, 0.95)

    kept = [box for box in boxes if _uncovered(owner, box)]
    for number, area in enumerate(areas, 1):
        showing = (owner == number).view(np.uint8)
        x, y, width, height = cv2.boundingRect(showing)
        if np.count_nonzero(showing) > _LEAST_VISIBLE * area:
            kept.append(np.array([x, y, x + width, y + height]))
    return np.array(kept, np.float32).reshape(-1, 4)


def _paste(
    rgb: Image,
    owner: Image,
    number: int,
    sprite: Sprite,
    foot: NDArray[np.float64],
    shadow_offset: NDArray[np.float64],
    darkness: float,
) -> None:
    rows, columns = sprite.mask.shape
    corner = foot - [columns / 2, rows]
    margin = max(rows, columns) // 4 + 2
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
    owner[y0:y1, x0:x1][alpha > 0.5] = number


def _uncovered(owner: Image, box: Boxes) -> bool:
    x0, y0, x1, y1 = box.astype(int)
    return bool((owner[y0 : y1 + 1, x0 : x1 + 1] == 0).mean() > 0.4)
