"""One camera image, with whatever else is known about the moment it was taken."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sgg_perception.errors import InputError


class Intrinsics(NamedTuple):
    """A pinhole camera, in pixels of the colour image."""

    fx: float
    fy: float
    cx: float
    cy: float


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
    depth: NDArray[np.float32] | None = None
    """Metres along the optical axis for each pixel of `rgb`; 0 where there is no reading."""
    intrinsics: Intrinsics | None = None
    pose: NDArray[np.float64] | None = None
    """4 x 4, from the camera's optical frame to `pose_frame`, at the image's stamp."""
    pose_frame: str = ""
    blind: str = ""
    """Why the picture says nothing about the scene, such as "it is black". Empty if it does."""

    def __post_init__(self) -> None:
        rgb = self.rgb
        if not isinstance(rgb, np.ndarray):
            raise InputError(f"an image must be a numpy array, not {type(rgb).__name__}")
        if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.size == 0:
            raise InputError(
                f"an image must be height x width x 3 uint8 RGB, not {rgb.shape} {rgb.dtype}"
            )
        if self.depth is not None and self.depth.shape != rgb.shape[:2]:
            raise InputError(
                f"depth of shape {self.depth.shape} is not aligned to the "
                f"{self.width}x{self.height} colour image"
            )

    @property
    def width(self) -> int:
        return int(self.rgb.shape[1])

    @property
    def height(self) -> int:
        return int(self.rgb.shape[0])


def check_image_size(width: int, height: int, max_megapixels: float) -> None:
    """Refuse an image past the limit. Decoders call this before they allocate it."""
    if width * height > max_megapixels * 1e6:
        raise InputError(
            f"a {width}x{height} image is over the limit of {max_megapixels:g} megapixels "
            "(max_megapixels)"
        )
