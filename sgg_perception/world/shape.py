"""An object's points, fused over its views into a bounded set of voxels."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from sgg_perception.geometry.free_space import look_along_rays
from sgg_perception.geometry.projection import Array, DepthCamera
from sgg_perception.world.upright_box import fit_box

MAX_POINTS = 512
PROBES = 12
_PROBE_SHARES = (np.arange(PROBES) + 0.5) / PROBES
_FINEST_VOXEL, _VOXEL_STEP = 0.008, 1.4
_MOST_HITS = 6.0
"""A point that was seen for an hour goes as soon as one that was seen this many times."""
_SEEN_THROUGH, _DISOWNED = 2.0, 0.75
"""The hits that a point loses when rays pass it, and when it shows outside the object's outline."""
_KEYS = np.array([1, 2**21, 2**42])


@dataclass(eq=False)
class Shape:
    points: Array = field(default_factory=lambda: np.zeros((0, 3)))
    hits: Array = field(default_factory=lambda: np.zeros(0))
    """For each point, the views that bore it out, less those that spoke against it."""
    voxel: float = _FINEST_VOXEL

    def add(self, points: Array) -> None:
        """Take the points of one view."""
        known = len(self.points)
        if known < MAX_POINTS / 3:
            self.voxel = max(self.voxel / _VOXEL_STEP, _FINEST_VOXEL)
        points = np.concatenate([self.points, points])
        while True:
            keys = np.floor(points / self.voxel).astype(np.int64) @ _KEYS
            distinct, voxels = np.unique(keys, return_inverse=True)
            if len(distinct) <= MAX_POINTS:
                break
            self.voxel *= _VOXEL_STEP
        weights = np.concatenate([self.hits, np.ones(len(points) - known)])
        sums = [np.bincount(voxels, axis * weights) for axis in points.T]
        self.points = np.transpose(sums / np.bincount(voxels, weights))
        hits = np.zeros(len(distinct))
        hits[voxels[known:]] = 1
        self.hits = np.minimum(hits + np.bincount(voxels[:known], self.hits, len(hits)), _MOST_HITS)

    def carve(self, camera: DepthCamera, outline: Array) -> None:
        """Weaken the points that this view speaks against. `outline` is the object's image box."""
        if not len(self.points):
            return
        rays = look_along_rays(self.points, camera)
        pixels, margin = np.array([rays.columns, rays.rows]).T, 0.1 * (outline[2:] - outline[:2])
        is_outside = ((pixels < outline[:2] - margin) | (pixels > outline[2:] + margin)).any(1)
        hits = self.hits - _SEEN_THROUGH * rays.passed - _DISOWNED * (rays.met & is_outside)
        self.points, self.hits = self.points[hits > 0], hits[hits > 0]

    def box(self) -> Array:
        return fit_box(self.points, self.hits**2)

    def probes(self) -> Array:
        """A few points from all over its upper half, which depth can tell from its supporter."""
        heights = self.points[:, 2]
        running = np.cumsum(self.hits * (heights >= heights.mean() - 1e-9))
        return np.asarray(self.points[np.searchsorted(running, _PROBE_SHARES * running[-1])])
