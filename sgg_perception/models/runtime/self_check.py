"""A built-in picture, and whether a fast path sees in it what the plain one sees."""

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sgg_perception.boxes import iou
from sgg_perception.models.protocol import Regions

_COMPARED = 8  # of the surest regions
_LEAST_IOU = 0.85
_TOLERANCE = 0.2


def check_picture(height: int = 480, width: int = 640) -> NDArray[np.uint8]:
    """Twelve shaded things on a floor."""
    rng = np.random.default_rng(0)
    rgb = np.linspace(110, 170, 480)[:, None, None] + rng.normal(0, 2, (480, 640, 3))
    y, x = np.mgrid[:480, :640]
    for place in range(12):
        across = (x - 85 - place % 4 * 155) / rng.uniform(25, 55)
        down = (y - 90 - place // 4 * 150) / rng.uniform(25, 55)
        roundness = 2 if place % 2 else 8
        rgb[abs(across - 0.15) ** roundness + abs(down - 0.2) ** roundness < 1] *= 0.6  # its shadow
        inside = abs(across) ** roundness + abs(down) ** roundness < 1
        light = 0.75 - 0.15 * (across + down) + 0.1 * np.sign(np.sin(place * down))
        rgb[inside] = light[inside][:, None] * rng.uniform(30, 255, 3)
    return np.asarray(cv2.resize(rgb.clip(0, 255).astype(np.uint8), (width, height)), np.uint8)


def disagreement(found: Regions, plain: Regions) -> str:
    """How two views of one picture differ by more than rounding explains. Empty if they do not.

    Medians decide, as rounding can rightly swap any one region for a near rival.
    """
    given = {name: v.float().cpu() for name, v in found._asdict().items() if v is not None}
    for name, values in given.items():
        if not values.isfinite().all():
            return f"its {name} hold NaN or infinite values"
    given.pop("features", None)  # every region is read from them
    sureness = torch.maximum(plain.objectness, plain.class_probs.amax(1))
    surest = sureness.topk(min(_COMPARED, len(sureness))).indices
    overlap, nearest = iou(plain.boxes[surest], given.pop("boxes")).max(1)
    if overlap.median() < _LEAST_IOU:
        return f"its boxes differ from the plain path's (IoU {overlap.median():.2f})"
    for name, values in given.items():
        got, wanted = values[nearest], getattr(plain, name)[surest]
        if name == "predicate_probs":
            got, wanted = got[:, nearest].flatten(0, 1), wanted[:, surest].flatten(0, 1)
        if got.numel() and (error := _median_error(got, wanted)) > _TOLERANCE:
            return f"its {name} differ from the plain path's by {error:.0%}"
    return ""


def _median_error(got: Tensor, wanted: Tensor) -> float:
    """Relative to each row's size, or to 1 for rows of small probabilities."""
    got, wanted = got.reshape(len(got), -1), wanted.reshape(len(got), -1)
    return float(((got - wanted).norm(dim=1) / wanted.norm(dim=1).clamp(min=1)).median())
