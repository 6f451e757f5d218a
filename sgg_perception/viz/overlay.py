"""Draws a graph over its image."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sgg_perception.boxes import area
from sgg_perception.graph import Node, SceneGraph
from sgg_perception.masks import owners, window_of
from sgg_perception.viz.canvas import INK, WHITE, Canvas, Pixels, Point, make_tag
from sgg_perception.viz.style import caption, colour_of, key_edges

_MOST_EDGES = 8
_WIDEST_LABEL = 1.7  # times its object's longer side
_SPOTS = np.mgrid[0.12:0.88:11j, 0.12:0.88:11j].reshape(2, -1).T  # as shares of a box


def draw_graph(rgb: Pixels, graph: SceneGraph, *, ids: bool = False) -> Pixels:
    """A copy of the image with the visible objects and their main relations.

    The image may be a scaled copy of the one that the graph was made from. Labels show ids if
    the graph is tracked, or `ids` is set.
    """
    nodes = sorted((n for n in graph.nodes if n.visible), key=lambda n: (not n.unknown, -n.score))
    size = np.tile(rgb.shape[1::-1], 2)
    scale = size / np.tile((graph.width, graph.height), 2)
    corners = (scale * np.reshape([node.box for node in nodes], (-1, 4))).clip(0, size)
    boxes = {node.id: box for node, box in zip(nodes, corners, strict=True)}
    colours = {node.id: colour_of(node) for node in nodes}
    shown = tuple(e for e in graph.edges if e.subject in boxes and e.object in boxes)

    canvas = Canvas(rgb, corners)
    _draw_masks(canvas, nodes, corners)
    for node in reversed(nodes):
        _draw_box(canvas, node, boxes[node.id])
    # Labels claim their room first and are painted last, so that no arrow crosses over one.
    for node in nodes:
        _place_label(canvas, node, boxes[node.id], with_id=ids or bool(graph.epoch))
    for edge in key_edges(replace(graph, edges=shown), _MOST_EDGES):
        start, end = _arrow_ends(boxes[edge.subject], boxes[edge.object], corners, 70 * canvas.unit)
        if _place_predicate(canvas, edge.predicate, start, end):
            canvas.arrow(start, end, colours[edge.subject], colours[edge.object])
    canvas.paint_tags()
    return canvas.pixels


def _draw_masks(canvas: Canvas, nodes: Sequence[Node], boxes: Point) -> None:
    rows = [row for row, node in enumerate(nodes) if node.soft_mask is not None]
    if not rows:
        return
    shape = canvas.pixels.shape[:2]
    shown = owners([nodes[row].soft_mask for row in rows], boxes[rows], shape)
    for owner, row in enumerate(rows):
        window = down, across = window_of(boxes[row].tolist(), shape)
        box = np.array([across.start, down.start, across.stop, down.stop])
        # Large things are tinted lightly, or the picture would be all tint.
        strength = 0.18 if area(box) > 0.1 * shown.size else 0.3
        canvas.shade(box, shown[window] == owner, colour_of(nodes[row]), strength)


def _draw_box(canvas: Canvas, node: Node, box: Point) -> None:
    colour = colour_of(node)
    canvas.frame(box, colour)
    if node.unknown:  # Heavy corners tell them apart without colour, too.
        if node.soft_mask is None:
            canvas.tint(box, colour, 0.14)
        canvas.corners(box, colour)


def _place_label(canvas: Canvas, node: Node, box: Point, with_id: bool) -> None:
    """At a corner of the box. For small objects and in crowds it is shortened, or left out."""
    x0, y0, x1, y1 = box.tolist()
    name, ink = caption(node, with_id), WHITE if node.unknown else INK
    forms = [(name, f"{node.score:.0%}", 12), (name, "", 10)]
    if node.unknown:
        forms.append((name.replace(node.label, "?", 1), "", 10))
    for number, (text, score, points) in enumerate(forms, 1):
        tag = make_tag(text, score, canvas.text_size(points), ink, colour_of(node))
        height, width = tag.height, tag.width
        is_last = number == len(forms)
        if not is_last and width > _WIDEST_LABEL * max(x1 - x0, y1 - y0):
            continue
        corners = [(x, y) for y in (y0 - height, y0, y1, y1 - height) for x in (x0, x1 - width)]
        corners += [(x1, y0), (x0 - width, y0)]
        if canvas.place(tag, corners, most_hidden=np.inf if is_last else 0.35) is not None:
            return


def _place_predicate(canvas: Canvas, predicate: str, start: Point, end: Point) -> bool:
    """Whether there was room for the word. An arrow without it would only puzzle."""
    length = float(np.hypot(*(end - start)))
    if length < 16 * canvas.unit:
        return False
    tag = make_tag(predicate.replace("_", " "), "", canvas.text_size(11), WHITE, INK, pill=True)
    half, along = np.array((tag.width, tag.height)) / 2, (end - start) / length
    across = np.array((-along[1], along[0]))
    # A tag that would hide a short arrow goes beside it.
    beside = across * (abs(across) @ half + 2 * canvas.unit)
    fits = length > 2 * abs(along) @ half + 22 * canvas.unit
    offsets = (0, beside, -beside) if fits else (beside, -beside)
    corners = [start + t * (end - start) + by - half for by in offsets for t in (0.48, 0.36, 0.6)]
    return canvas.place(tag, corners, most_hidden=0.6) is not None


def _arrow_ends(subject: Point, target: Point, boxes: Point, length: float) -> tuple[Point, Point]:
    """From the smaller object's centre to a nearby spot that shows the larger one and no other."""
    if area(subject) > area(target):
        end, start = _arrow_ends(target, subject, boxes, length)
        return start, end
    start = (subject[:2] + subject[2:]) / 2
    spots = target[:2] + _SPOTS * (target[2:] - target[:2])
    margin, smaller = length / 8, boxes[area(boxes) < area(target)]
    inside = (spots[:, None] > smaller[:, :2] - margin) & (spots[:, None] < smaller[:, 2:] + margin)
    across, down = (spots - start).T / length
    distance = np.hypot(across, down)
    # Things mostly rest on what is below them, so that is where an arrow reads best.
    costs = abs(distance - 1) + 3 * inside.all(axis=2).sum(axis=1) - 0.6 * down / (distance + 0.1)
    return start, spots[costs.argmin()]
