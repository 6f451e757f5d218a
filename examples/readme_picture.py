#!/usr/bin/env python3
"""Draws the README's picture: the masks of two photographs, and the world of the second.

    python examples/readme_picture.py docs/result.jpg [NAME=VALUE ...]

The photographs come with scikit-image. Any further arguments are settings.
"""

import sys
from itertools import product
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image
from skimage import data
from stereo_world import stereo_frames

from sgg_perception import Pipeline
from sgg_perception.config.files import load_config
from sgg_perception.viz.canvas import INK, WHITE, Canvas, make_tag
from sgg_perception.viz.overlay import draw_graph
from sgg_perception.viz.style import caption, colour_of

PHOTO_WIDTH, WORLD_WIDTH, HEIGHT, GAP = 540, 800, 732, 8
TURN, TILT = np.radians(20), np.radians(20)
"""From where the world is seen: round to the camera's right, and from above."""


def annotated(rgb, graph):
    size = PHOTO_WIDTH, (HEIGHT - GAP) // 2
    return draw_graph(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), graph)


def point_cloud(frame):
    fx, fy, cx, cy = frame.intrinsics
    # Stereo leaves stray points along the edges of things.
    is_smooth = abs(frame.depth - cv2.medianBlur(np.float32(frame.depth), 5)) < 0.01
    rows, columns = np.nonzero(frame.depth * is_smooth)
    rays = np.column_stack([(columns - cx) / fx, (rows - cy) / fy, np.ones(len(rows))])
    points = rays * frame.depth[rows, columns, None]
    return points @ frame.pose[:3, :3].T + frame.pose[:3, 3], frame.rgb[rows, columns]


def projection(points):
    """A function from metres to pixels and distance, under which `points` fill the picture."""
    right = np.array([np.cos(TURN), np.sin(TURN), 0])
    ahead = np.array([-np.sin(TURN) * np.cos(TILT), np.cos(TURN) * np.cos(TILT), -np.sin(TILT)])
    axes = np.array([right, np.cross(ahead, right), ahead])
    low, high = (points @ axes[:2].T).min(0), (points @ axes[:2].T).max(0)
    size = np.array([WORLD_WIDTH, HEIGHT])
    scale = 0.95 * (size / (high - low)).min()
    shift = np.append(size / 2 - scale * (low + high) / 2, 0)
    return lambda metres: scale * np.asarray(metres) @ axes.T + shift


def box_corners(thing):
    """2 x 4 x 3: the bottom and the top."""
    heights = thing.position[2] + np.array([-0.5, 0.5]) * thing.size[2]
    return np.reshape([(*xy, z) for z, xy in product(heights, thing.footprint)], (2, -1, 3))


def world_picture(frame, world):
    """The world's boxes over the depth that they came from."""
    points, colours = point_cloud(frame)
    corners = [box_corners(thing) for thing in world.objects]
    project = projection(np.vstack([points, *(each.reshape(-1, 3) for each in corners)]))
    picture = np.full((HEIGHT, WORLD_WIDTH, 3), INK, np.uint8)
    x, y, distance = project(points).T
    order = np.argsort(-distance)
    for across, down in ((1, 1), (0, 1), (1, 0), (0, 0)):  # The first three fill the gaps.
        picture[y[order].astype(int) + down, x[order].astype(int) + across] = 0.8 * colours[order]

    boxes = [project(each)[..., :2].round().astype(np.int32) for each in corners]
    for thing, box in zip(world.objects, boxes, strict=True):
        uprights = np.ascontiguousarray(box.transpose(1, 0, 2))
        cv2.polylines(picture, [*box, *uprights], True, colour_of(thing), 2, cv2.LINE_AA)
    canvas = Canvas(picture, np.empty((0, 4)))
    for thing, box in zip(world.objects, boxes, strict=True):
        size = " × ".join(f"{side:.1f}" for side in thing.size) + " m"  # noqa: RUF001
        ink = WHITE if thing.unknown else INK
        note = "" if thing.unknown else size
        tag = make_tag(caption(thing, with_id=False), note, 16, ink, colour_of(thing))
        canvas.place(tag, sorted((box[1] - (0, tag.height)).tolist(), key=lambda xy: xy[1]), np.inf)
    canvas.paint_tags()
    return canvas.pixels


def main(path, *assignments):
    with TemporaryDirectory() as empty:
        settings = [f"taught_file={empty}/taught.json", "target_frame=map", *assignments]
        pipeline = Pipeline(load_config(None, settings))
    coffee, frames = data.coffee(), list(stereo_frames())
    *_, garage = map(pipeline, frames)
    gap = np.full((GAP, PHOTO_WIDTH, 3), INK, np.uint8)
    photographs = annotated(coffee, pipeline(coffee)), gap, annotated(frames[-1].rgb, garage)
    picture = np.hstack([np.vstack(photographs), world_picture(frames[-1], pipeline.world.state())])
    Image.fromarray(picture).save(path, quality=88)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
