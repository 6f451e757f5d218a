"""Renders plain solids, as stand-ins for the endless things that no data set has a class for."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]  # uint8, which OpenCV's stubs do not promise
Points = NDArray[np.float64]
_TEXTURE = 64
_TEXTURE_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * _TEXTURE


class Sprite(NamedTuple):
    rgb: Image
    mask: Image


def render_solid(
    rng: np.random.Generator, size: float, pitch: float, photo_patch: Callable[[], Image]
) -> Sprite:
    """A box, a can or a flat tool about `size` pixels across, seen from `pitch` radians above."""
    outline, height = _footprint(rng)
    sides = len(outline)
    corners = np.vstack([np.c_[outline, np.full(sides, z)] for z in (0.0, height)])
    lying = sides > 4 and height > 0.8 and rng.random() < 0.35
    turned = corners @ _about(0, np.pi / 2 * lying) @ _about(2, rng.uniform(0, 2 * np.pi))
    seen = turned @ _about(0, np.pi / 2 - pitch) @ _about(2, rng.normal(0, 0.08))
    flat = seen[:, :2] * [1, -1]
    flat = (flat - flat.min(0)) * (2 * size / np.ptp(flat, axis=0).max()) + 2
    width, rows = np.ceil(flat.max(0)).astype(int) + 2
    rgb, mask = np.zeros((rows, width, 3), np.uint8), np.zeros((rows, width), np.uint8)

    colour = random_colour(rng)
    walls = _texture(rng, colour, photo_patch)
    lid = _texture(rng, colour if rng.random() < 0.7 else random_colour(rng), photo_patch)
    light, contrast = rng.normal([0, 0.8, 0.6], 0.5), rng.uniform(0.08, 0.4)
    faces = [[i + sides, i, (i + 1) % sides, (i + 1) % sides + sides] for i in range(sides)]
    faces += [list(range(sides))[::-1], list(range(sides, 2 * sides))]
    rgb[:] = colour
    for number, face in enumerate(faces):
        points = seen[face]
        normal = np.cross(points, np.roll(points, -1, 0)).sum(0)
        if normal[2] <= 1e-6:
            continue
        shade = 1 - contrast + contrast * normal @ light / np.linalg.norm(normal)
        if sides == 4:
            into = cv2.getPerspectiveTransform(_TEXTURE_CORNERS, flat[face].astype(np.float32))
            paint = cv2.warpPerspective(
                lid if number >= 4 else walls, into, (width, rows), borderMode=cv2.BORDER_REPLICATE
            )
        else:
            paint = cv2.resize(lid if number >= sides else walls, (width, rows))
        area = cv2.fillPoly(np.zeros_like(mask), [flat[face].round().astype(np.int32)], (255,))
        cv2.copyTo(cv2.convertScaleAbs(paint, alpha=shade), area, rgb)
        mask[area > 0] = 255
    half = max(width // 2, 1), max(rows // 2, 1)  # drawn at twice the size, for smooth edges
    return Sprite(
        *(np.asarray(cv2.resize(a, half, interpolation=cv2.INTER_AREA)) for a in (rgb, mask))
    )


def random_colour(rng: np.random.Generator) -> Points:
    return np.clip(rng.uniform(15, 245) + rng.normal(0, rng.choice([6, 35, 80]), 3), 0, 255)


def _footprint(rng: np.random.Generator) -> tuple[Points, float]:
    """An anticlockwise outline, and the height to which it is raised."""
    kind = rng.random()
    if kind < 0.58:
        cube = rng.random() < 0.4
        depth, height = (1.0, 1.0) if cube else (rng.uniform(0.3, 1), np.exp(rng.uniform(-2, 0.5)))
        return np.array([[0, 0], [1, 0], [1, depth], [0, depth]], float), height
    if kind < 0.82:
        angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
        return np.c_[np.cos(angles), np.sin(angles)] / 2, np.exp(rng.uniform(-1, 1.2))
    along = np.linspace(0, 1, 7)
    spine = np.cumsum(rng.normal(0, 0.04, 7))
    thickness = np.exp(rng.normal(-2.7, 0.4) + rng.normal(0, 0.45, 7))
    outline = np.vstack([np.c_[along, spine - thickness], np.c_[along, spine + thickness][::-1]])
    return outline, rng.uniform(0.02, 0.1)


def _texture(rng: np.random.Generator, colour: Points, photo_patch: Callable[[], Image]) -> Image:
    texture = np.full((_TEXTURE, _TEXTURE, 3), colour, np.uint8)
    kind = rng.random()
    if kind < 0.3:
        share = rng.uniform(0.15, 1)
        patch = cv2.resize(photo_patch(), (_TEXTURE, _TEXTURE))
        return np.asarray(cv2.addWeighted(patch, share, texture, 1 - share, 0))
    if kind < 0.55:  # a printed label, which must not become an object of its own
        x, y = rng.integers(0, 24, 2).tolist()
        right, bottom = rng.integers(36, _TEXTURE, 2).tolist()
        texture[y:bottom, x:right] = random_colour(rng) if rng.random() < 0.6 else colour
        ink = random_colour(rng).tolist()
        for line in range(y + 10, bottom, int(rng.integers(8, 30))):
            text = bytes(rng.integers(65, 123, 5).tolist()).decode()
            cv2.putText(texture, text, (x + 2, line), 0, rng.uniform(0.2, 0.5), ink)
    return texture


def _about(axis: int, angle: float) -> Points:
    return np.asarray(cv2.Rodrigues(np.eye(3)[axis] * angle)[0], float)
