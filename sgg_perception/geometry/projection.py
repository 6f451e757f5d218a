"""Between pixels and metres. Optical axes are REP 103's: x right, y down, z forward."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgg_perception.config.scene import DepthSettings
from sgg_perception.frame import Frame, Intrinsics
from sgg_perception.sensors.axes import has_gravity
from sgg_perception.sensors.lens import OUTSIDE, Lens, lens_of

Array = NDArray[Any]
_MAX_DEPTH = 1e4


@dataclass(frozen=True, slots=True)
class DepthCamera:
    """A frame's depth image, placed in the frame that positions are given in."""

    depth: Array
    intrinsics: Intrinsics
    pose: Array
    frame_id: str
    has_gravity: bool
    lens: Lens | None = None
    """`offsets` and `project` allow for it, so all pixels are those of the image as sent."""

    @classmethod
    def of(cls, frame: Frame, settings: DepthSettings) -> DepthCamera | None:
        """None where the frame cannot give positions."""
        if frame.depth is None or frame.intrinsics is None:
            return None
        if frame.pose is not None:
            name = frame.pose_frame or settings.target_frame
            upright = has_gravity(name, frame.frame_id, settings)
            return cls(frame.depth, frame.intrinsics, frame.pose, name, upright, lens_of(frame))
        if settings.target_frame:
            return None
        return cls(frame.depth, frame.intrinsics, np.eye(4), frame.frame_id, False, lens_of(frame))

    @property
    def origin(self) -> Array:
        return self.pose[:3, 3]

    @property
    def has_readings(self) -> bool:
        step = max(1, len(self.depth) // 32)
        return bool((self.depth[::step, ::step] > 0).any())

    @property
    def forward(self) -> Array:
        """The direction of view: level where there is gravity, and zero if that leaves none."""
        axis = self.pose[:3, 2]
        if not self.has_gravity:
            return axis
        length = float(np.hypot(axis[0], axis[1]))
        return np.array([axis[0], axis[1], 0.0]) / length if length > 0.2 else np.zeros(3)

    def spans(self, boxes: Array) -> Array:
        """The longer side of each box, in metres at a depth of 1."""
        focal = (self.intrinsics.fx + self.intrinsics.fy) / 2
        return np.asarray((boxes[:, 2:] - boxes[:, :2]).max(1) / focal)

    def read(self, columns: Array, rows: Array) -> Array:
        """Depth at whole pixels; 0 where there is no reading, as outside the image."""
        height, width = self.depth.shape
        depth = self.depth.take(rows * width + columns, mode="clip")
        inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
        return np.where(inside & (depth > 0) & (depth < _MAX_DEPTH), depth, np.float32(0))

    def offsets(self, columns: Array, rows: Array, depth: Array) -> Array:
        """3 x ...: points less `origin`, which keeps float32 exact in a map kilometres wide."""
        fx, fy, cx, cy = self.intrinsics
        if self.lens:
            columns, rows = self.lens.undistort(*np.broadcast_arrays(columns, rows))
        rays = self.pose[:3, :3] @ [[1 / fx, 0, -cx / fx], [0, 1 / fy, -cy / fy], [0, 0, 1]]
        scaled = np.array([columns * depth, rows * depth, depth], np.float32)
        points: Array = rays.astype(np.float32) @ scaled.reshape(3, -1)
        return points.reshape(scaled.shape)

    def project(self, points: Array) -> tuple[Array, Array, Array]:
        """The column, row and depth of ... x 3 points. Those behind the camera land far outside."""
        return self.project_offsets(np.moveaxis(points - self.origin, -1, 0))

    def project_offsets(self, offsets: Array) -> tuple[Array, Array, Array]:
        """As `project`, for 3 x ... points less `origin`."""
        fx, fy, cx, cy = self.intrinsics
        local = self.pose[:3, :3].T.astype(offsets.dtype) @ offsets.reshape(3, -1)
        across, down, depth = local.reshape(offsets.shape)
        ahead = depth > 0.01
        scale = 1 / np.where(ahead, depth, 1)
        columns, rows = across * scale * fx + cx, down * scale * fy + cy
        if self.lens:
            columns, rows = self.lens.distort(columns, rows)
        return np.where(ahead, columns, OUTSIDE), rows, depth


def pixels_in(boxes: Array, spots: Array) -> tuple[Array, Array]:
    """Whole columns and rows, n x k, of k spots given as shares of a box's width and height."""
    x0, y0, x1, y1 = boxes.T[:, :, None]
    columns, rows = x0 + (x1 - x0) * spots[:, 0], y0 + (y1 - y0) * spots[:, 1]
    return np.floor(columns).astype(np.int32), np.floor(rows).astype(np.int32)


def grid_spots(count: int, margin: float = 0.0) -> Array:
    """The centres of count x count cells that fill a box less its margin."""
    steps: Array = margin + (1 - 2 * margin) * (np.arange(count, dtype=np.float32) + 0.5) / count
    return np.asarray(np.stack(np.meshgrid(steps, steps), -1).reshape(-1, 2))


def ring_spots(count: int, margin: float = 0.15) -> Array:
    """`count` spots along each side of a box, outside it: bottom, left, right, top."""
    along = (np.arange(count) + 0.5) / count
    before, after = np.full(count, -margin), np.full(count, 1 + margin)
    sides = [(along, after), (before, along), (after, along), (along, before)]
    return np.asarray(np.concatenate([np.column_stack(side) for side in sides]), np.float32)
