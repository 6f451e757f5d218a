"""One camera image, with whatever else is known about the moment it was taken."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from sgg_perception.errors import InputError

_LONGEST_SIDE = 65_500  # that of a JPEG, in which form pictures are written


class Intrinsics(NamedTuple):
    """A pinhole camera, in pixels of the colour image."""

    fx: float
    fy: float
    cx: float
    cy: float


class Distortion(NamedTuple):
    """A lens as `CameraInfo` states it: `plumb_bob`, `rational_polynomial` or `equidistant`."""

    model: str
    coefficients: tuple[float, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    rgb: NDArray[np.uint8]
    """Height x width x 3."""
    stamp_ns: int = 0
    frame_id: str = ""
    source: str = ""
    """The file that the image came from."""
    stream: str | None = None
    """Frames of one stream are tracked into each other. None for a lone photograph."""
    depth: NDArray[Any] | None = None
    """Metres along the optical axis for each pixel of `rgb`; 0 where there is no reading.

    A pipeline also takes integers, as millimetres, and the same view at another resolution.
    """
    intrinsics: Intrinsics | None = None
    pose: NDArray[np.float64] | None = None
    """4 x 4, from the camera's optical frame to `pose_frame`, at the image's stamp."""
    pose_frame: str = ""
    blind: str = ""
    """Why the picture says nothing about the scene, such as "it is black". Empty if it does."""
    distortion: Distortion | None = None
    """Of `rgb` and `depth` alike. None for a rectified image."""
    up: tuple[float, float, float] | None = None
    """Against gravity, in the optical frame. Where it is None, `pose` says so."""
    turns: int = 0
    """The quarter turns, anticlockwise, by which a pipeline has set the source image upright."""
    vetted: tuple[object, ...] = field(default=(), repr=False)
    """Those of its arrays that `sensors` has checked, which a pipeline then takes as they are."""

    def __post_init__(self) -> None:
        rgb = self.rgb
        if not isinstance(rgb, np.ndarray):
            raise InputError(f"an image must be a numpy array, not {type(rgb).__name__}")
        if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.size == 0:
            raise InputError(
                f"an image must be height x width x 3 uint8 RGB, not {rgb.shape} {rgb.dtype}"
            )
        if type(self.stamp_ns) is not int:
            object.__setattr__(self, "stamp_ns", _checked_stamp(self.stamp_ns))
        if self.depth is not None:
            _check_depth(self.depth, self.width, self.height)
        if self.intrinsics is not None:
            object.__setattr__(self, "intrinsics", _checked_intrinsics(self.intrinsics))
        if self.pose is not None:
            object.__setattr__(self, "pose", _checked_pose(self.pose))

    @property
    def is_anchored(self) -> bool:
        """Whether `pose` leads out of the camera's own frame."""
        if self.pose is None:
            return False
        if self.pose_frame.lstrip("/") != self.frame_id.lstrip("/"):
            return True
        # Where neither frame has a name, setting a picture upright gives a pose that only turns.
        return not (self.pose_frame or (self.turns and not self.pose[:3, 3].any()))

    @property
    def width(self) -> int:
        return int(self.rgb.shape[1])

    @property
    def height(self) -> int:
        return int(self.rgb.shape[0])


def check_image_size(width: int, height: int, max_megapixels: float) -> None:
    """Refuse an image past the limit. Decoders call this before they allocate it."""
    if max(width, height) > _LONGEST_SIDE:
        raise InputError(
            f"a {width}x{height} image is over the limit of {_LONGEST_SIDE:,} pixels a side"
        )
    if width * height > max_megapixels * 1e6:
        raise InputError(
            f"a {width}x{height} image is over the limit of {max_megapixels:g} megapixels "
            "(max_megapixels)"
        )


def same_shape(size: Sequence[float], other: Sequence[float]) -> bool:
    """Whether two sizes can be one view. A decimating driver pads each side by a few pixels."""
    across, down = size[0] * other[1], size[1] * other[0]
    return abs(across - down) < 0.015 * down


def _check_depth(depth: Any, width: int, height: int) -> None:
    if not isinstance(depth, np.ndarray):
        raise InputError(f"depth must be a numpy array, not {type(depth).__name__}")
    if depth.ndim < 2 or depth.shape[2:] not in ((), (1,)):
        raise InputError(f"depth must be height x width, not {depth.shape}")
    if depth.dtype.kind not in "uif" or depth.itemsize == 1:
        raise InputError(f"depth must be floats or integers of 16 bits or more, not {depth.dtype}")
    if not same_shape(depth.shape[:2], (height, width)):
        raise InputError(
            f"depth of shape {depth.shape} is not aligned to the {width}x{height} colour image"
        )


def _checked_stamp(given: Any) -> int:
    """`seconds * 1e9` is a float, and a data set's stamps are numpy's numbers."""
    if not isinstance(given, Real) or not abs(float(given)) < 2**63:
        raise InputError(f"stamp_ns must be a number of nanoseconds, not {given!r}")
    return cast(int, round(given))


def _checked_intrinsics(given: Any) -> Intrinsics:
    values = np.asarray(given, float)
    if values.shape == (3, 3):
        values = values.ravel()[[0, 4, 2, 5]]
    if values.shape != (4,) or not np.isfinite(values).all() or values[:2].min() <= 0:
        raise InputError(
            "intrinsics must be fx, fy, cx, cy or a 3 x 3 matrix, with focal lengths over 0, "
            f"not {values.tolist()}"
        )
    return Intrinsics(*values.tolist())


def _checked_pose(given: Any) -> NDArray[np.float64]:
    pose = np.asarray(given, np.float64)
    if pose.shape == (4, 4) and np.isfinite(pose).all() and not pose[3, :3].any():
        rotation = pose[:3, :3]
        if abs(rotation @ rotation.T - np.eye(3)).max() < 0.05 and np.linalg.det(rotation) > 0:
            return pose
    raise InputError("a pose must be 4 x 4: a rotation, with the translation in the last column")
