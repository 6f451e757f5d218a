"""Random scenes of known geometry, and the relations that hold in them."""

from dataclasses import replace
from itertools import permutations

import cv2
import numpy as np

from tests.geometry.rendering import FLOOR, WALL, Thing, chair, render, rod, standing, table


def random_view(seed, **sensor):
    """Blocks and balls on a table, one stacked and one hanging, from a random side and height."""
    random = np.random.default_rng(seed)
    things = [FLOOR, WALL, table()]
    for x in (-0.45, -0.15, 0.15, 0.45):
        ball = random.random() < 0.3
        size = (random.uniform(0.08, 0.16),) * 3 if ball else tuple(random.uniform(0.07, 0.18, 3))
        colour = tuple(random.integers(0, 255, 3))
        things.append(
            standing("cup", x, random.uniform(1.25, 1.75), size, ball=ball, colour=colour)
        )
    base = things[random.integers(3, 7)]
    if not base.ball and min(base.size[:2]) > 0.1:
        things.append(standing("unknown", *base.centre[:2], (0.06, 0.06, 0.08), base.high[2]))
    things.append(Thing("lamp", (random.choice([-0.3, 0.3]), 1.6, 1.25), (0.1, 0.1, 0.1)))
    turn, distance = random.uniform(-0.5, 0.5), random.uniform(1.4, 2.0)
    eye = (distance * np.sin(turn), 1.5 - distance * np.cos(turn), random.uniform(1.2, 1.8))
    return render(things, eye, (0, 1.5, 0.9), seed=seed, **sensor)


def crowded_view(seed, **sensor):
    """Things that touch and hide each other, a thin one, and chairs at the table."""
    random = np.random.default_rng(seed)
    things = [FLOOR, WALL, table(), rod(-0.42, 1.3, slope=random.choice([-1, 1]))]
    things += [chair(random.uniform(0.3, 0.5), 1.05), chair(random.uniform(-0.4, 0.4), 1.95, 1)]
    for y in (1.42, 1.68):
        x = random.uniform(-0.25, -0.15)
        for _ in range(3):
            size = random.uniform((0.06, 0.06, 0.06), (0.16, 0.16, 0.25))
            things.append(standing("cup", x + size[0] / 2, y, tuple(size)))
            x += size[0] + random.uniform(0.005, 0.05)
    turn, distance = random.uniform(-0.6, 0.6), random.uniform(1.6, 2.2)
    eye = (distance * np.sin(turn), 1.5 - distance * np.cos(turn), random.uniform(1.2, 1.7))
    return render(things, eye, (0, 1.5, 0.7), seed=seed, **sensor)


def roughly_seen(view, seed):
    """With boxes a few percent off, coarse masks, and depth that is 2 pixels out of register."""
    random, nodes = np.random.default_rng(seed), []
    corner = (view.seen.width, view.seen.height) * 2
    for node in view.seen.nodes:
        sides = np.tile(np.subtract(node.box[2:], node.box[:2]), 2)
        box = (node.box + sides * random.normal((-0.02, -0.02, 0.02, 0.02), 0.03)).clip(0, corner)
        nodes.append(replace(node, box=tuple(box.tolist())))
    rough = replace(view, seen=replace(view.seen, nodes=tuple(nodes))).with_masks(14)
    nodes = []
    for node in rough.seen.nodes:
        blurred = cv2.GaussianBlur(node.soft_mask, (0, 0), 0.8) ** 0.7
        nodes.append(replace(node, soft_mask=blurred / blurred.max()))
    frame = replace(view.frame, depth=np.roll(view.frame.depth, (1, 2), (0, 1)))
    return replace(view, frame=frame, seen=replace(view.seen, nodes=tuple(nodes)))


def without_masks(view):
    nodes = tuple(replace(node, soft_mask=None) for node in view.seen.nodes)
    return replace(view, seen=replace(view.seen, nodes=nodes))


def true_relations(view, near=0.3, margin=0.04):
    """Triplet -> whether it holds, from the scene itself. Those within `margin` are left out."""
    ahead = view.frame.pose[:3, 2] * (1, 1, 0)
    ahead /= np.linalg.norm(ahead)
    truth = {}
    for a, b in permutations(view.things, 2):
        first, second = view.things[a], view.things[b]
        on = _inset(first, second) > 0 and abs(first.low[2] - second.high[2]) < 1e-6
        truth[a, "on", b] = on
        inset = max(_inset(first, second), _inset(second, first))
        higher = first.low[2] > second.high[2] + 1e-6
        if not higher or abs(inset) > margin:
            truth[a, "above", b] = truth[b, "below", a] = bool(higher and inset > 0)

        (low, high), (other_low, other_high) = view.extents[a], view.extents[b]
        gap = np.linalg.norm(np.maximum(low - other_high, other_low - high).clip(min=0))
        if abs(gap - near) > margin:
            truth[a, "near", b], truth[a, "far", b] = bool(gap < near), bool(gap > near)
        lead = (view.points[b] @ ahead).min() - (view.points[a] @ ahead).max()
        if abs(lead) > margin:
            truth[a, "in_front_of", b] = truth[b, "behind", a] = bool(lead > 0)
    return truth


def _inset(thing, other):
    """How far inside the other's footprint a thing's centre lies."""
    return min(*(thing.centre - other.low)[:2], *(other.high - thing.centre)[:2])


def errors(view, graph):
    """Each node's position error in metres by label, the relations judged, and the wrong ones."""
    distances = [
        (node.label, np.linalg.norm(node.position - np.mean(view.extents[node.id], 0)))
        if node.position
        else (node.label, np.inf)
        for node in graph.nodes
        if node.id in view.things
    ]
    published = {edge[:3] for edge in graph.edges if edge.basis == "metric"}
    truth = true_relations(view)
    return distances, len(truth), [key for key in truth if truth[key] != (key in published)]
