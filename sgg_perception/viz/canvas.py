"""Boxes, arrows and text that suit the size of a picture and show on any background."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from sgg_perception.boxes import area
from sgg_perception.viz.style import Colour

Pixels = NDArray[np.uint8]
Point = NDArray[np.float64]

INK: Colour = (14, 18, 28)
WHITE: Colour = (255, 255, 255)
_LONGEST_TEXT = 32
_SMALLEST_TEXT = 9
_SUBPIXEL_BITS = 4
_CLEARANCE = np.array([[-1], [-1], [1], [1]])
_HALVED = np.arange(256, dtype=np.uint8) // 2


class Tag(NamedTuple):
    """A card with text on it."""

    pixels: Pixels
    opacity: NDArray[np.float32]
    transparency: NDArray[np.float32]
    width: int
    height: int


class Canvas:
    """A copy of a picture. Text keeps off other text, and if it can off `objects` (n x 4)."""

    def __init__(self, rgb: Pixels, objects: Point) -> None:
        self.pixels = np.array(rgb, order="C")
        self._size = np.array(rgb.shape[1::-1])
        self.unit = max(float(self._size.prod() / (640 * 480)) ** 0.5, 0.5)
        self._line = max(round(2.2 * self.unit), 1)
        self._shares = 1 / (area(objects) + 1)
        self._occupied = np.ascontiguousarray(objects.T)
        """4 x n: the objects' boxes, and then those of the tags."""
        self._tags: list[tuple[Tag, int, int]] = []

    def text_size(self, points: float) -> int:
        return max(round(points * self.unit), _SMALLEST_TEXT)

    def frame(self, box: Point, colour: Colour) -> None:
        x0, y0, x1, y1 = map(round, box.tolist())
        line, rim = self._line, max(self._line // 2, 1)
        for side in _sides(x0 - rim, y0 - rim, x1 + rim, y1 + rim, rim):
            if (region := self._region(*side)).size:
                cv2.LUT(region, _HALVED, dst=region)
        for side in _sides(x0, y0, x1, y1, line):
            self._fill(*side, colour)

    def corners(self, box: Point, colour: Colour) -> None:
        x0, y0, x1, y1 = map(round, box.tolist())
        arm, line = round(min(16 * self.unit, (x1 - x0) / 4, (y1 - y0) / 4)), 2 * self._line
        if arm <= line:
            return
        for across, down in ((arm, line), (line, arm)):
            for x in (x0, x1 - across):
                for y in (y0, y1 - down):
                    self._fill(x, y, x + across, y + down, colour)

    def tint(self, box: Point, colour: Colour, strength: float) -> None:
        region = self._region(*map(round, box.tolist()))
        if region.size:
            region[:] = _tinted(region, colour, strength)

    def shade(self, box: Point, inside: NDArray[np.bool_], colour: Colour, strength: float) -> None:
        """Tint and outline some pixels of a box, whose corners are whole."""
        region, chosen = self._region(*box.tolist()), inside.view(np.uint8)
        tinted = _tinted(region, colour, strength)
        outlines, _ = cv2.findContours(chosen, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        # A thick line costs by its corners, and hides that most of them are left out.
        outlines = [cv2.approxPolyDP(o, max(self._line - 2, 0) / 4, True) for o in outlines]
        cv2.drawContours(tinted, outlines, -1, colour, self._line)
        cv2.copyTo(tinted, chosen, region)

    def arrow(self, start: Point, end: Point, tail: Colour, tip: Colour) -> None:
        """White, from a dot of one colour to a head of another."""
        along = (end - start) / np.hypot(*(end - start))
        across = np.array((-along[1], along[0]))
        smooth: dict[str, Any] = {"lineType": cv2.LINE_AA, "shift": _SUBPIXEL_BITS}
        head, rim = max(9 * self.unit, 6), max(0.8 * self.unit, 0.6)
        for grown, (dot, shaft, point) in ((rim, (INK, INK, INK)), (0, (tail, WHITE, tip))):
            neck, wing = end - along * (head + grown), across * (0.45 * head + 1.5 * grown)
            side = across * (0.45 * self.unit + grown)
            body = [start + side, neck + side, neck - side, start - side]
            cv2.fillConvexPoly(self.pixels, _fixed(body), shaft, **smooth)
            corners = [end + 2 * grown * along, neck + wing, neck - wing]
            cv2.fillConvexPoly(self.pixels, _fixed(corners), point, **smooth)
            radius = int(_fixed(3.2 * self.unit + grown))
            cv2.circle(self.pixels, _fixed(start).tolist(), radius, dot, cv2.FILLED, **smooth)

    def place(self, tag: Tag, corners: Sequence[Any], most_hidden: float) -> Point | None:
        """Put a tag at the best of these top-left corners, if any will do, and return its box.

        The best one hides the least of the objects, counted in whole objects, and comes early.
        """
        size = np.array([[tag.width], [tag.height]])
        room = self._size[:, None] - size
        if room.min() < 0:
            return None
        starts = np.minimum(np.maximum(np.rint(corners).T, 0, order="C"), room)[:, :, None]
        low, high = self._occupied[:2, None], self._occupied[2:, None]
        sides = np.minimum(starts + size[:, None], high) - np.maximum(starts, low)
        shared, count = np.multiply(*np.maximum(sides, 0)), len(self._shares)
        hidden = shared[:, :count] @ self._shares
        barred = shared[:, count:].any(axis=1) | (hidden > most_hidden)
        best = np.where(barred, np.inf, hidden + 0.04 * np.arange(len(hidden))).argmin()
        if barred[best]:
            return None
        x, y = map(int, starts[:, best, 0].tolist())
        spot = np.array([x, y, x + tag.width, y + tag.height], float)
        self._occupied = np.concatenate([self._occupied, spot[:, None] + _CLEARANCE], 1)
        self._tags.append((tag, x, y))
        return spot

    def paint_tags(self) -> None:
        for tag, x, y in self._tags:
            region = self._region(x, y, x + tag.width, y + tag.height)
            cv2.blendLinear(tag.pixels, region, tag.opacity, tag.transparency, dst=region)

    def _fill(self, x0: int, y0: int, x1: int, y1: int, colour: Colour) -> None:
        if x0 < x1 and y0 < y1:
            cv2.rectangle(self.pixels, (x0, y0), (x1 - 1, y1 - 1), colour, cv2.FILLED)

    def _region(self, x0: int, y0: int, x1: int, y1: int) -> Pixels:
        return self.pixels[max(y0, 0) : max(y1, 0), max(x0, 0) : max(x1, 0)]


def _tinted(region: Pixels, colour: Colour, strength: float) -> Any:
    added: Any = (*(round(strength * channel) for channel in colour), 0)
    return cv2.add(cv2.convertScaleAbs(region, alpha=1 - strength), added)


def _sides(x0: int, y0: int, x1: int, y1: int, width: int) -> list[tuple[int, int, int, int]]:
    """The four bars that line a rectangle."""
    top, bottom = y0 + width, y1 - width
    return [
        (x0, y0, x1, top),
        (x0, bottom, x1, y1),
        (x0, top, x0 + width, bottom),
        (x1 - width, top, x1, bottom),
    ]


def _fixed(points: Any) -> NDArray[np.int32]:
    return np.array(np.multiply(points, 2**_SUBPIXEL_BITS).round(), np.int32)


@lru_cache(maxsize=512)
def make_tag(
    text: str, note: str, size: int, ink: Colour, paper: Colour, pill: bool = False
) -> Tag:
    """`text`, then a fainter `note`, on a rounded card."""
    text = " ".join(text.split())
    text = text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 3]}..."
    bold, plain = _font("DejaVuSans-Bold.ttf", size), _font("DejaVuSans.ttf", size)
    margin, height = round(size * (0.6 if pill else 0.4)), round(size * 1.5)
    note, indent = note and f" {note}", margin + round(bold.getlength(text))
    width = indent + round(plain.getlength(note)) + margin

    card = Image.new("RGB", (width, height), paper)
    pen, baseline = ImageDraw.Draw(card), round(size * 1.1)
    pen.text((margin, baseline), text, ink, bold, anchor="ls")
    pen.text((indent, baseline), note, ink, plain, anchor="ls")
    outline = Image.new("L", (4 * width, 4 * height))  # Pillow smooths only by scaling down.
    radius, opacity = (2 * height, 225) if pill else (0.8 * size, 250)
    ImageDraw.Draw(outline).rounded_rectangle(
        (0, 0, 4 * width - 1, 4 * height - 1), radius, opacity
    )
    cover = np.asarray(outline.reduce(4), np.float32) / 255
    return Tag(np.asarray(card), cover, 1 - cover, width, height)


@lru_cache(maxsize=16)
def _font(name: str, size: int) -> Any:
    try:
        return ImageFont.truetype(name, size, layout_engine=ImageFont.Layout.BASIC)
    except OSError:  # Pillow's own font is always there, but has only Latin letters.
        return ImageFont.load_default(size)
