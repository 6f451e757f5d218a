"""Rendered crowds with exact identities: people cut out of COCO photographs cross a backdrop."""

from functools import cache

import cv2
import numpy as np
from skimage import data as photographs

from sgg_perception.evaluation.identity import Tracked
from sgg_perception.frame import Frame
from sgg_perception.io.annotations import read_annotations
from sgg_perception.io.inputs import read_annotated

WIDTH, HEIGHT, RATE, SECONDS = 640, 360, 10, 15
PEOPLE = 16


@cache
def cut_outs(path):
    return list(_cut_outs(path))


def _cut_outs(path):
    """RGBA pictures of people who stand whole in their photograph."""
    for image in read_annotations(path).images:
        for row in image.masks:
            x0, y0, x1, y1 = image.boxes[row].round().astype(int)
            is_whole = min(x0, y0, image.width - x1, image.height - y1) > 4
            is_upright = y1 - y0 > max(140, 2.3 * (x1 - x0))
            if image.labels[row] == "person" and is_whole and is_upright:
                alpha = image.mask(row)[y0:y1, x0:x1]
                if alpha.mean() > 0.5:
                    yield np.dstack([read_annotated(image, 50).rgb[y0:y1, x0:x1], alpha])


def walks(random):
    """For each person and frame: metres to the right of the camera, and ahead of it."""
    times = np.arange(RATE * SECONDS) / RATE
    for _ in range(PEOPLE):
        heading = random.choice([0, np.pi]) + random.normal(0, 0.5)
        heading += np.cumsum(random.normal(0, 0.05, len(times)))
        speed = random.uniform(0.3, 1.7) * (1 + 0.2 * np.sin(times * 6 + random.uniform(0, 6)))
        path = np.cumsum(speed * [np.cos(heading), np.sin(heading)], 1).T / RATE
        yield path - path[random.integers(len(times))] + random.uniform((-3, 4), (3, 10))


def crowd(name, data, seed, pan):
    """Frames and true tracks. The camera swings by `pan` pixels, and hidden people count."""
    random, focal = np.random.default_rng(seed), 480
    sprites = cut_outs(data / "coco" / "train.json")
    people = [sprites[index] for index in random.permutation(len(sprites))[:PEOPLE]]
    backdrop = cv2.resize(photographs.rocket(), (WIDTH + 2 * pan, HEIGHT))
    frames, truth = [], []
    for step, places in enumerate(np.stack(list(walks(random)), 1)):
        shift = round(pan * np.sin(step / RATE))
        rgb, boxes = backdrop[:, pan + shift : pan + shift + WIDTH].astype(np.float32), {}
        for person in np.argsort(-places[:, 1]):
            (x, distance), sprite = places[person], people[person]
            scale = focal * 1.7 / max(distance, 2.5) / len(sprite)
            size = np.multiply(sprite.shape[1::-1], scale)
            middle = WIDTH / 2 + focal * x / max(distance, 2.5) - shift
            corner = np.array([middle - size[0] / 2, HEIGHT * 0.4 - size[1] * 0.15])
            box = np.r_[corner, corner + size].clip(0, (WIDTH, HEIGHT) * 2)
            if box[2] - box[0] > size[0] / 2:
                boxes[person] = box
            warp = np.column_stack([np.eye(2) * scale, corner])
            layer = cv2.warpAffine(sprite.astype(np.float32), warp, (WIDTH, HEIGHT))
            rgb += (layer[..., :3] - rgb) * layer[..., 3:]
        frames.append(Frame(rgb.clip(0, 255).astype(np.uint8), step * 10**9 // RATE, stream=name))
        truth.append(Tracked(list(boxes), np.reshape(list(boxes.values()), (-1, 4))))
    return frames, truth
