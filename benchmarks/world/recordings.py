"""The world of real bags: python -m benchmarks.world.recordings DATA CACHE [PICTURES]

CACHE is a folder for the model's regions, so that a second run needs no model. PICTURES is one for
sheets that show each `on`, of the world and of the camera's graph, to be judged by eye.
"""

import json
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment

from benchmarks.tracking.recordings import CachedModel
from benchmarks.world.steadiness import score_graphs, score_kitchen_nodes
from benchmarks.world.support_sheets import SupportSheet
from sgg_perception import Config, Pipeline
from sgg_perception.io.inputs import read_frames

CONFIG = Config(target_frame="map")
CELL, HALF_SIDE, TABLE_HEIGHT = 0.02, 200, 0.73


def build(bags, model, pictures=None, world_file=""):
    """Returns the world, and prints its events and its cost, and how steady the graphs are."""
    pipeline = Pipeline(CONFIG.updated({"world_file": world_file}), model=model)
    world, costs, graphs, sheet = pipeline.world, [], [], SupportSheet()
    known_events = max(world.events(), default=0)

    def timed(method):
        def call(*arguments):
            started = time.thread_time()
            result = method(*arguments)
            costs.append(time.thread_time() - started)
            return result

        return call

    world.update, world.steady = timed(world.update), timed(world.steady)
    for bag in bags:
        for frame in read_frames(bag, CONFIG):
            graphs.append(pipeline(replace(frame, stream=bag.name)))
            if pictures:
                sheet.take(frame, graphs[-1], world, bag.name)
    pipeline.close()
    name, state = "+".join(bag.name for bag in bags), world.state()
    events = Counter(event.kind for event in world.events(known_events).values())
    print(
        f"{name}: {len(state.objects)} objects, {len(state.parts)} parts, {dict(events)}, "
        f"{1e3 * sum(costs) / len(graphs):.1f} ms a frame"
    )
    score_graphs(graphs)
    if name == "kitchen":
        score_kitchen_nodes(graphs)
    if pictures:
        sheet.save(pictures, name, world)
    return world


def score_cabinet(world, truth):
    found = min(world.state().objects, key=lambda e: size_and_place_gap(e, truth))
    heading = abs((found.yaw - truth["yaw"] + np.pi / 2) % np.pi - np.pi / 2)
    print(
        f"  centre off by {np.linalg.norm(np.subtract(found.position, truth['centre'])):.3f} m, "
        f"sides by {np.subtract(found.size, truth['size']).round(3)} m, "
        f"heading by {np.degrees(heading):.1f} degrees"
    )


def size_and_place_gap(found, truth):
    return abs(np.subtract((*found.position, *found.size), truth["centre"] + truth["size"])).sum()


def cells_of(spots):
    return np.rint(np.divide(spots, CELL) + HALF_SIDE).astype(np.int32).clip(0, 2 * HALF_SIDE - 1)


def fused_table_top(bag):
    """The largest patch that three frames show at the table's height, with its holes filled."""
    views = np.zeros((2 * HALF_SIDE,) * 2, int)
    for frame in read_frames(bag, CONFIG):
        if frame.depth is not None and frame.pose is not None:
            fx, fy, cx, cy = frame.intrinsics
            rows, columns = np.nonzero(frame.depth)
            rays = np.array([(columns - cx) / fx, (rows - cy) / fy, np.ones(len(rows))])
            points = (frame.pose[:3, :3] @ (rays * frame.depth[rows, columns])).T + frame.pose[
                :3, 3
            ]
            x, y = cells_of(points[abs(points[:, 2] - TABLE_HEIGHT) < 0.02, :2]).T
            views[y, x] += 1
    # Chairs' backs cross that height in thin lines.
    pieces, _ = ndimage.label(ndimage.binary_opening(views >= 3, np.ones((7, 7))))
    return ndimage.binary_fill_holes(pieces == np.bincount(pieces[pieces > 0]).argmax())


def score_kitchen(world, top):
    surface = max(
        (each for each in world.state().surfaces if abs(each.height - TABLE_HEIGHT) < 0.03),
        key=lambda each: cv2.contourArea(np.float32(each.polygon)),
    )
    drawn = cv2.fillPoly(np.zeros(top.shape, np.uint8), [cells_of(surface.polygon)], 1) > 0
    places = world.free_places((0.1, 0.1), surface=surface.id, margin=0, limit=1000)
    inset = ndimage.distance_transform_edt(top) * CELL
    on_top = sum(inset[y, x] >= 0.05 for x, y in (cells_of(p.position[:2]) for p in places))
    print(
        f"  IoU of the top {(drawn & top).sum() / (drawn | top).sum():.3f}; "
        f"{on_top} of {len(places)} places for 10 x 10 cm lie on it"
    )


def counterparts(first, second):
    """The ids in `first` of one-to-one pairs of about one size at about one place."""
    if not first or not second:
        return []
    sizes = [np.linalg.norm([each.size for each in side], axis=1) for side in (first, second)]
    small, large = np.minimum.outer(*sizes), np.maximum.outer(*sizes)
    gaps = np.array([[np.subtract(a.position, b.position) for b in second] for a in first])
    costs = np.linalg.norm(gaps, axis=2) / np.maximum(0.3 * large, 0.08)
    costs[(costs > 1) | (small < large / 2)] = 1e3
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return [first[row].id for row, column in pairs if costs[row, column] <= 1]


def score_revisit(earlier, later, model, pictures):
    """An object is revisited if a world of the later bag alone has its counterpart."""
    with tempfile.TemporaryDirectory() as folder:
        before = build(earlier, model, pictures, f"{folder}/lounge.world").state().objects
        world = build([later], model, pictures, f"{folder}/lounge.world")
    revisited = counterparts(before, build([later], model).state().objects)
    seen_at = {each.id: each.last_seen_ns for each in before}
    kept = [n for n in revisited if world.get(n).last_seen_ns not in seen_at.values()]
    new = [each for each in world.state().objects if each.id > max(seen_at)]
    print(
        f"  {len(kept)} of {len(revisited)} revisited objects kept their ids; "
        f"{len(counterparts(before, new))} of {len(new)} new objects duplicate an old one"
    )


def main(data, cache, pictures=None):
    bags, model = data / "bags", CachedModel(cache)
    truth = json.loads((bags / "tum_fr3_cabinet_1" / "truth.json").read_text())["objects"][0]
    score_cabinet(build([bags / "tum_fr3_cabinet_1"], model, pictures), truth)
    score_kitchen(build([bags / "kitchen"], model, pictures), fused_table_top(bags / "kitchen"))
    build([bags / "tum_fr1_rpy"], model, pictures)
    score_revisit([bags / "lounge_1", bags / "lounge_2"], bags / "lounge_4", model, pictures)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
