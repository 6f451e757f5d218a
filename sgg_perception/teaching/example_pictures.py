"""The small picture that is kept of each example, and the images that are made from it."""

from base64 import b64decode, b64encode
from io import BytesIO

import cv2
import numpy as np
from PIL import Image

from sgg_perception.detections import Array
from sgg_perception.errors import InputError
from sgg_perception.masks import paste, window_of
from sgg_perception.sensors.encodings import decode_picture
from sgg_perception.teaching.colour_gaps import colour_gaps
from sgg_perception.teaching.store import MASK_SIDE, Picture, packed, unpacked

_LONGEST, _MARGIN = 224, 0.15
_SEEN_SIDE = 640
_CELL = np.array([213, 240])  # of a sheet, which has three across and two down
_VIEWS = (
    (0, True, 0.95, False),
    (1, False, 0.95, True),
    (3, True, 0.8, False),
    (2, False, 0.5, False),
    (1, True, 0.5, False),
    (0, False, 0.55, True),
)
"""Quarter turns, whether it is mirrored, the share of a cell that it fills, whether it is grey."""
_OTHER_TINT, _OTHER_LIGHT = 0.07, 2.2


def oval_mask() -> Array:
    """For a box in which the model outlined nothing. A box's corners mostly show what is behind."""
    offsets = np.linspace(-1, 1, MASK_SIDE, dtype=np.float32) ** 2
    return np.asarray(0.5 ** ((offsets + offsets[:, None]) ** 1.5))


def picture_of(rgb: Array, box: Array, soft_mask: Array | None) -> Picture:
    size = np.array(rgb.shape[1::-1] * 2)
    margin = _MARGIN * (box[2:] - box[:2]).max() * np.array([-1, -1, 1, 1])
    down, across = window_of((box + margin).tolist(), rgb.shape[:2])
    small, jpeg = Image.fromarray(rgb[down, across]), BytesIO()
    small.thumbnail((_LONGEST, _LONGEST))
    small.save(jpeg, "JPEG", quality=88)
    mask = oval_mask() if soft_mask is None else cv2.resize(soft_mask, (MASK_SIDE, MASK_SIDE))
    return Picture(
        jpeg=b64encode(jpeg.getvalue()).decode(),
        window=([across.start, down.start, across.stop, down.stop] / size).tolist(),
        box=(box / size).clip(0, 1).tolist(),
        aspect=float(np.clip(size[0] / size[1], 0.01, 100)),
        mask=packed(mask),
        colour=colour_of(rgb, box, mask).round(1).tolist(),
    )


def pixels_of(picture: Picture) -> Array:
    """Raises `InputError` if they are damaged."""
    try:
        return decode_picture(b64decode(picture.jpeg), max_megapixels=1)
    except ValueError as error:
        raise InputError(f"the picture is damaged: {error}") from error


def mask_of(picture: Picture) -> Array:
    return unpacked(picture.mask).reshape(MASK_SIDE, MASK_SIDE)


def inner_box(picture: Picture) -> Array:
    """The object's two corners, as shares of the small picture's sides."""
    window = np.reshape(picture.window, (2, 2))
    sides = np.ptp(window, axis=0).clip(min=1e-6)
    return np.asarray((np.reshape(picture.box, (2, 2)) - window[0]) / sides)


def restored(picture: Picture) -> tuple[Array, Array]:
    """An image with the object at the place and size that it had, and its box there."""
    size = np.ceil(_SEEN_SIDE * np.minimum([picture.aspect, 1 / picture.aspect], 1)).astype(int)
    window, box = (np.multiply(one, np.tile(size, 2)) for one in (picture.window, picture.box))
    return _placed(pixels_of(picture), window, size), box


def sheet_of(picture: Picture) -> tuple[Array, Array, Array]:
    """One image that shows the object six ways, and their boxes and masks.

    One pass of the model then learns it in poses and at distances in which nobody showed it.
    """
    pixels, inner = pixels_of(picture), inner_box(picture)
    sheet, boxes, masks = np.zeros((480, _SEEN_SIDE, 3), np.uint8), [], []
    for number, (turns, mirrored, fill, grey) in enumerate(_VIEWS):
        view, mask, corners = np.rot90(pixels, turns), np.rot90(mask_of(picture), turns), inner
        for _ in range(turns):
            corners = np.column_stack([corners[:, 1], 1 - corners[::-1, 0]])
        if mirrored:
            view, mask = view[:, ::-1], mask[:, ::-1]
            corners = np.column_stack([1 - corners[::-1, 0], corners[:, 1]])
        corners = corners * view.shape[1::-1]
        scale = fill * (_CELL / np.ptp(corners, axis=0).clip(min=1)).min()
        start = _CELL / 2 - scale * corners.mean(0)
        cell = _placed(view, np.r_[start, start + scale * np.array(view.shape[1::-1])], _CELL)
        x, y = _CELL * divmod(number, 3)[::-1]
        cell = cv2.cvtColor(cell, cv2.COLOR_RGB2GRAY)[..., None] if grey else cell
        sheet[y : y + _CELL[1], x : x + _CELL[0]] = cell
        boxes.append((start + scale * corners + [x, y]).ravel())
        masks.append(mask)
    return sheet, np.array(boxes), np.array(masks)


def _placed(pixels: Array, window: Array, size: Array) -> Array:
    """Stretched over `window` in an image of `size`, the rest of which its edges fill."""
    scale = (window[2:] - window[:2]).clip(min=1) / pixels.shape[1::-1]
    matrix = np.column_stack([np.diag(scale), window[:2] + (scale - 1) / 2])
    source = np.ascontiguousarray(pixels)
    return np.asarray(
        cv2.warpAffine(source, matrix, size.tolist(), borderMode=cv2.BORDER_REPLICATE)
    )


def colour_of(rgb: Array, box: Array, soft_mask: Array | None) -> Array:
    window, inside = paste(soft_mask, box.tolist(), rgb.shape[:2])
    return np.array(cv2.mean(rgb[window], inside.view(np.uint8))[:3])


def colours_agree(first: Array, second: Array) -> Array:
    """Whether two (..., 3) colours can be of one thing, in another light or exposure."""
    tint, light = colour_gaps(np.moveaxis(first, -1, 0), np.moveaxis(second, -1, 0))
    return np.asarray((tint < _OTHER_TINT) & (light < _OTHER_LIGHT))
