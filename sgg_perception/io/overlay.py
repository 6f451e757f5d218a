"""Draws a graph over its image."""

from dataclasses import replace

import numpy as np

from sgg_perception.boxes import area
from sgg_perception.graph import Node, SceneGraph
from sgg_perception.io.canvas import INK, WHITE, Canvas, Pixels, Point, make_tag
from sgg_perception.io.style import caption, colour_of, key_edges

_MOST_EDGES = 8
_WIDEST_LABEL = 1.7  # times its object's longer side


def draw_graph(rgb: Pixels, graph: SceneGraph) -> Pixels:
    """A copy of the image with the visible objects and their main relations.

    The image may be a scaled copy of the one that the graph was made from.
    """
    nodes = sorted((n for n in graph.nodes if n.visible), key=lambda n: (not n.unknown, -n.score))
    size = np.tile(rgb.shape[1::-1], 2)
    scale = size / np.tile((graph.width, graph.height), 2)
    corners = (scale * np.reshape([node.box for node in nodes], (-1, 4))).clip(0, size)
    boxes = {node.id: box for node, box in zip(nodes, corners, strict=True)}
    colours = {node.id: colour_of(node) for node in nodes}
    shown = tuple(e for e in graph.edges if e.subject in boxes and e.object in boxes)

    canvas = Canvas(rgb, corners)
    for node in reversed(nodes):
        _draw_box(canvas, node, boxes[node.id])
    # Labels claim their room first and are painted last, so that no arrow crosses over one.
    for node in nodes:
        _place_label(canvas, node, boxes[node.id], tracked=bool(graph.epoch))
    for edge in key_edges(replace(graph, edges=shown), _MOST_EDGES):
        start, end = _arrow_ends(boxes[edge.subject], boxes[edge.object], 62 * canvas.unit)
        if _place_predicate(canvas, edge.predicate, start, end):
            canvas.arrow(start, end, colours[edge.subject], colours[edge.object])
    canvas.paint_tags()
    return canvas.pixels


def _draw_box(canvas: Canvas, node: Node, box: Point) -> None:
    colour = colour_of(node)
    canvas.frame(box, colour)
    if node.unknown:  # Heavy corners tell them apart without colour, too.
        canvas.tint(box, colour, 0.14)
        canvas.corners(box, colour)


def _place_label(canvas: Canvas, node: Node, box: Point, tracked: bool) -> None:
    """At a corner of the box. For small objects and in crowds it is shortened, or left out."""
    x0, y0, x1, y1 = box
    name, ink = caption(node, tracked), WHITE if node.unknown else INK
    forms = [(name, f"{node.score:.0%}", 12), (name, "", 10)]
    if node.unknown:
        forms.append((name.replace(node.label, "?", 1), "", 10))
    for number, (text, score, points) in enumerate(forms, 1):
        tag = make_tag(text, score, canvas.text_size(points), ink, colour_of(node))
        height, width = tag.shape[:2]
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
    half, along = np.array(tag.shape[1::-1]) / 2, (end - start) / length
    across = np.array((-along[1], along[0]))
    # A tag that would hide a short arrow goes beside it.
    beside = across * (abs(across) @ half + 2 * canvas.unit)
    fits = length > 2 * abs(along) @ half + 22 * canvas.unit
    offsets = (0, beside, -beside) if fits else (beside, -beside)
    corners = [start + t * (end - start) + by - half for by in offsets for t in (0.48, 0.36, 0.6)]
    return canvas.place(tag, corners, most_hidden=0.6) is not None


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
