"""Objects in 3D as rows of one array, so that all are compared at once."""

from __future__ import annotations

import numpy as np

from sgg_perception.detections import SOLID
from sgg_perception.geometry.projection import Array, DepthCamera

_POINTS = SOLID["points"].shape[0]


def enclose(camera: DepthCamera, offsets: Array, depth: Array, kept: Array) -> Array:
    """The solids around n sets of points: 3 x n x k offsets, of which `kept` count."""
    counts = kept.sum(1)
    each = np.arange(len(kept))
    along_view = camera.forward.astype(np.float32) @ offsets.reshape(3, -1)
    axes = np.concatenate([offsets, along_view.reshape(1, *kept.shape)])
    ordered = np.sort(np.where(kept | (counts == 0)[:, None], axes, np.float32(np.inf)))
    strays = np.minimum(counts // 40, 1)
    low, high = ordered[:, each, strays].T, ordered[:, each, counts - 1 - strays].T

    solids = np.zeros(len(kept), SOLID)
    solids["valid"] = counts > 0
    solids["low"], solids["high"] = low[:, :3] + camera.origin, high[:, :3] + camera.origin
    solids["front"], solids["back"] = low[:, 3], high[:, 3]
    solids["depth"] = (depth * kept).sum(1) / counts.clip(min=1)
    solids["tolerance"] = 2 * noise(solids["depth"])
    solids["support_z"], solids["coverage"] = np.nan, 1
    ranks = (counts[:, None] * (np.arange(_POINTS) + 0.5) / _POINTS).astype(np.intp)
    chosen = np.argsort(~kept, kind="stable")[each[:, None], ranks]
    solids["points"] = offsets[:, each[:, None], chosen].transpose(1, 2, 0) + camera.origin
    return solids


def noise(depth: Array) -> Array:
    """How far from its surface a point at this depth may be measured, in metres."""
    return 0.004 + 0.005 * depth


def centres(solids: Array) -> Array:
    """n x 3."""
    return np.asarray((solids["low"] + solids["high"]) / 2)


def gaps(first: Array, second: Array) -> Array:
    """n x m: the distance between the nearest points of each two solids."""
    low, high = first["low"].T[:, :, None], first["high"].T[:, :, None]
    separation = np.maximum(low - second["high"].T[:, None], second["low"].T[:, None] - high)
    return np.asarray(np.sqrt((np.maximum(separation, 0) ** 2).sum(0)))
