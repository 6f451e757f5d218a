"""Renders long, thin and jointed things, which photographs of COCO's classes seldom show."""

import cv2
import numpy as np

from sgg_perception.training.heads.rendered_objects import Points, Sprite, random_colour

_SIDE = 256
_STEPS = 48


def render_tool(rng: np.random.Generator) -> Sprite:
    """A rod of several materials: alone, with a head across it, or hinged to its mirror image."""
    rgb, mask = np.zeros((_SIDE, _SIDE, 3), np.uint8), np.zeros((_SIDE, _SIDE), np.uint8)
    along = np.linspace(0, 1, _STEPS)
    kind = rng.random()
    radii, colours = _materials(rng)
    if kind < 0.3:
        hinge = rng.uniform(0.4, 0.85)
        bow = rng.uniform(0, 0.1) * np.sin(np.pi * (along / hinge).clip(max=1))
        across = (hinge - along) * rng.uniform(0.05, 0.4) + bow
        rods = [(np.c_[along, side * across], radii, colours) for side in (1, -1)]
    else:
        bend = rng.normal(0, 0.015 if kind < 0.9 else 0.12, 2)
        spine = np.c_[along, np.sin(np.outer(along, [np.pi, 2 * np.pi])) @ bend]
        rods = [(spine, radii, colours)]
        if kind < 0.55:
            before, after = rng.uniform(0.02, 0.22, 2)
            offsets = np.linspace(-before, after, _STEPS)
            head = spine[-1] + np.c_[rng.normal(0, 1.5) * offsets**2, offsets]
            rods.append((head, _materials(rng)[0] * 1.3, np.tile(_metal(rng), (_STEPS, 1))))
    for spine, widths, paints in rods:
        points = ((spine - [0.5, 0]) * 0.72 + 0.5) * _SIDE
        for start, end, radius, paint in zip(points, points[1:], widths, paints, strict=False):
            ends = start.astype(int).tolist(), end.astype(int).tolist()
            thickness = max(2, round(1.44 * radius * _SIDE))
            cv2.line(rgb, *ends, paint.tolist(), thickness + 2)
            cv2.line(mask, *ends, (255,), thickness, cv2.LINE_AA)
    if 0.55 < kind < 0.7:  # an eye or a jaw at the end
        end = (points[-1] + rng.normal(0, 1, 2)).astype(int).tolist()
        size = int(rng.integers(9, 22))
        cv2.circle(rgb, end, size + 1, colours[-1].tolist(), -1)
        cv2.circle(mask, end, size, (255,), -1, cv2.LINE_AA)
        cv2.circle(mask, (end[0] + int(rng.integers(size)), end[1]), size // 2, (0,), -1)

    height = cv2.blur(np.sqrt(cv2.distanceTransform(mask, cv2.DIST_L2, 3)), (3, 3))
    light = np.tensordot(rng.normal(0, 0.5, 2), np.gradient(height), 1)
    stains = cv2.resize(rng.normal(0, rng.uniform(0, 0.2), (24, 48)), (_SIDE, _SIDE))
    shaded = rgb * (1 + light + stains)[..., None] + 90 * light.clip(min=0)[..., None]
    x, y, width, rows = cv2.boundingRect(mask)
    window = np.s_[y : y + rows, x : x + width]
    return Sprite(shaded[window].clip(0, 255).astype(np.uint8), mask[window])


def _materials(rng: np.random.Generator) -> tuple[Points, Points]:
    """A rod's radius and colour at each step, in one to four lengths of grip or metal."""
    count = int(rng.integers(1, 5))
    part = np.searchsorted(np.sort(rng.uniform(0.1, 0.9, count - 1)), np.linspace(0, 1, _STEPS))
    radii = np.exp(rng.normal(-3.5, 0.3) + rng.normal(0, 0.45, count))[part]
    swell = np.interp(np.arange(_STEPS), np.linspace(0, _STEPS, 7), rng.lognormal(0, 0.15, 7))
    choices = [(_metal(rng), random_colour(rng), random_colour(rng) / 5) for _ in range(count)]
    colours = np.array([three[rng.integers(3)] for three in choices])
    return (radii * swell).clip(max=0.1), colours[part]


def _metal(rng: np.random.Generator) -> Points:
    return np.clip(rng.uniform(50, 225) + rng.normal(0, 4, 3), 0, 255)
