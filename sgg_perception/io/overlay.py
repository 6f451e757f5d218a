"""Draws a graph over its image."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from sgg_perception.boxes import area, intersection
from sgg_perception.graph import Edge, Node, SceneGraph
from sgg_perception.io.style import Colour, caption, colour_of, key_edges

Pixels = NDArray[np.uint8]
Point = NDArray[np.float64]

_INK: Colour = (14, 18, 28)
_WHITE: Colour = (255, 255, 255)
_MOST_EDGES = 8
_LONGEST_TEXT = 32
_SMALLEST_TEXT = 9
_SUBPIXEL_BITS = 4


def draw_graph(rgb: Pixels, graph: SceneGraph) -> Pixels:
    """A copy of the image with the visible objects and their main relations.

    The image may be a scaled copy of the one that the graph was made from.
    """
    canvas = _Canvas(rgb)
    scale = np.tile((canvas.width / graph.width, canvas.height / graph.height), 2)
    limits = np.tile((canvas.width - 1, canvas.height - 1), 2)
    nodes = sorted((n for n in graph.nodes if n.visible), key=lambda n: (not n.unknown, -n.score))
    boxes = {node.id: (scale * node.box).clip(0, limits) for node in nodes}
    shown = tuple(e for e in graph.edges if e.subject in boxes and e.object in boxes)
    edges = key_edges(replace(graph, edges=shown), _MOST_EDGES)

    for node in reversed(nodes):
        _draw_box(canvas, node, boxes[node.id])
    # Labels claim their room first and are painted last, so that no arrow crosses over one.
    for node in nodes:
        _place_label(canvas, node, boxes[node.id], tracked=bool(graph.epoch))
    for edge in edges:
        _draw_edge(canvas, edge, boxes[edge.subject], boxes[edge.object])
    canvas.paint_tags()
    return canvas.pixels


class _Canvas:
    """The picture, with sizes that follow its own, and the room that text has taken."""

    def __init__(self, rgb: Pixels) -> None:
        self.pixels = np.array(rgb, order="C")
        self.height, self.width = rgb.shape[:2]
        self.unit = max((self.width * self.height) ** 0.5 / 554, 0.5)
        """1 at 640 x 480."""
        self._taken = np.empty((0, 4))
        self._tags: list[tuple[Pixels, int, int]] = []

    def text_size(self, points: float) -> int:
        return max(round(points * self.unit), _SMALLEST_TEXT)

    def stroke(self, paths: Sequence[Any], colour: Colour, width: float) -> None:
        """Lines with a dark rim, which show on any background."""
        lines = [self._fixed(path) for path in paths]
        thickness = max(round(width * self.unit), 1)
        for shade, size in ((_INK, thickness + max(round(self.unit), 1)), (colour, thickness)):
            cv2.polylines(self.pixels, lines, False, shade, size, cv2.LINE_AA, _SUBPIXEL_BITS)

    def fill(self, corners: Any, colour: Colour) -> None:
        self.stroke([[*corners, corners[0]]], colour, 1)
        cv2.fillConvexPoly(self.pixels, self._fixed(corners), colour, cv2.LINE_AA, _SUBPIXEL_BITS)

    def tint(self, box: Point, colour: Colour, strength: float) -> None:
        x0, y0, x1, y1 = box.round().astype(int)
        region = self.pixels[y0:y1, x0:x1]
        if region.size:
            blend = np.c_[np.eye(3) * (1 - strength), np.multiply(colour, strength)]
            region[:] = cv2.transform(region, blend)

    def place(self, tag: Pixels, corners: Iterable[Any]) -> Point | None:
        """Put a tag at the first of these top-left corners that is free, and return its box."""
        size = np.array(tag.shape[1::-1])
        room = np.array((self.width, self.height)) - size
        if room.min() < 0:
            return None
        starts = np.array(list(corners)).round().clip(0, room)
        spots = np.hstack([starts, starts + size])
        free = ~intersection(spots, self._taken).any(axis=1)
        if not free.any():
            return None
        spot: Point = spots[free.argmax()]
        self._taken = np.vstack([self._taken, spot + np.array((-1, -1, 1, 1))])
        self._tags.append((tag, int(spot[0]), int(spot[1])))
        return spot

    def paint_tags(self) -> None:
        for tag, x, y in self._tags:
            region = self.pixels[y : y + tag.shape[0], x : x + tag.shape[1]]
            cover = tag[..., 3].astype(np.float32) / 255
            region[:] = cv2.blendLinear(tag[..., :3], region, cover, 1 - cover)

    @staticmethod
    def _fixed(points: Any) -> NDArray[np.int32]:
        return np.array(np.multiply(points, 2**_SUBPIXEL_BITS).round(), np.int32)


def _draw_box(canvas: _Canvas, node: Node, box: Point) -> None:
    x0, y0, x1, y1 = box
    colour = colour_of(node)
    if node.unknown:
        canvas.tint(box, colour, 0.16)
    canvas.stroke([[(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)]], colour, 1)
    if node.unknown:  # Heavy corners tell them apart without colour, too.
        arm = min(14 * canvas.unit, (x1 - x0) / 3, (y1 - y0) / 3)
        corners = [
            [(x + dx, y), (x, y), (x, y + dy)]
            for x, dx in ((x0, arm), (x1, -arm))
            for y, dy in ((y0, arm), (y1, -arm))
        ]
        canvas.stroke(corners, colour, 3)


def _place_label(canvas: _Canvas, node: Node, box: Point, tracked: bool) -> None:
    """At a corner of the box. Where room is short it goes without its score, or not at all."""
    x0, y0, x1, y1 = box
    name, ink = caption(node, tracked), _WHITE if node.unknown else _INK
    for score, points in ((f"{node.score:.0%}", 12), ("", 10)):
        tag = _tag(name, score, canvas.text_size(points), ink, colour_of(node))
        height, width = tag.shape[:2]
        rows = (y0 - height, y1, y0, y1 - height)
        corners = [(x, y) for y in rows for x in (x0, x1 - width)]
        if canvas.place(tag, [*corners, (x1, y0), (x0 - width, y0)]) is not None:
            return


def _draw_edge(canvas: _Canvas, edge: Edge, subject: Point, target: Point) -> None:
    """An arrow from the subject to the object, drawn only if there is room for its predicate."""
    tag = _tag(edge.predicate.replace("_", " "), "", canvas.text_size(11), _WHITE, _INK, pill=True)
    half = np.array(tag.shape[1::-1]) / 2
    start, end = _arrow_ends(subject, target, shortest=62 * canvas.unit)
    length = float(np.hypot(*(end - start)))
    if length < 1:
        return
    along = (end - start) / length
    across = np.array((-along[1], along[0]))
    # A tag that would hide a short arrow goes beside it.
    beside = across * (abs(across) @ half + 3 * canvas.unit)
    fits = length > 2 * abs(along) @ half + 22 * canvas.unit
    offsets = (0, beside, -beside) if fits else (beside, -beside)
    centres = [start + t * (end - start) + by for by in offsets for t in (0.48, 0.36, 0.6)]
    if canvas.place(tag, (centre - half for centre in centres)) is None:
        return
    head = max(7 * canvas.unit, 4)
    neck = end - along * head
    canvas.stroke([[start, neck]], _WHITE, 1.4)
    canvas.stroke([[start, start]], _WHITE, 5)
    canvas.fill([end, neck + across * head * 0.45, neck - across * head * 0.45], _WHITE)


def _arrow_ends(subject: Point, target: Point, shortest: float) -> tuple[Point, Point]:
    """From the subject's centre, only as far into the object as it takes to be unmistakable."""
    start, centre = (subject[:2] + subject[2:]) / 2, (target[:2] + target[2:]) / 2
    if area(subject) > area(target):  # Start from the part of a large subject that is nearby.
        end, start = _arrow_ends(target, subject, shortest)
        return start, end
    heading = centre - start
    distance = float(np.hypot(*heading))
    if distance < shortest / 2:  # One is centred on the other: aim below it.
        heading, distance = np.array((0.0, 1.0)), float(target[3] - start[1])
    else:
        heading /= distance
    with np.errstate(divide="ignore", invalid="ignore"):
        leaves = np.nanmin((subject[2:] - start) / abs(heading), initial=np.inf)
        enters = np.nanmax(
            (abs(centre - start) - 0.7 * (target[2:] - centre)) / abs(heading), initial=0
        )
    reach = min(max(leaves + shortest / 2, enters, shortest), distance)
    return start, (start + heading * reach).clip(target[:2], target[2:])


@lru_cache(maxsize=256)
def _tag(text: str, note: str, size: int, ink: Colour, paper: Colour, pill: bool = False) -> Pixels:
    """RGBA: `text`, then a fainter `note`, on a rounded card."""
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
    radius, opacity = (2 * height, 225) if pill else (size, 245)
    ImageDraw.Draw(outline).rounded_rectangle(
        (0, 0, 4 * width - 1, 4 * height - 1), radius, opacity
    )
    card.putalpha(outline.reduce(4))
    return np.asarray(card)


@lru_cache(maxsize=16)
def _font(name: str, size: int) -> Any:
    try:
        return ImageFont.truetype(name, size, layout_engine=ImageFont.Layout.BASIC)
    except OSError:  # Pillow's own font is always there, but has only Latin letters.
        return ImageFont.load_default(size)
