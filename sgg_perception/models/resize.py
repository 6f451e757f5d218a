"""From a camera image to the network's input."""

import math
import warnings

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from sgg_perception.models.backbones.detr import STRIDE

CAMERA_SIZES = (480, 640), (360, 640)
"""The heights and widths of most cameras, of which only the shapes matter: 4:3 and 16:9."""
SMALLEST_INPUT = 128, 256
"""No input has fewer pixels, so that the heads always have enough cells to choose from."""
_LEAST_LONG_SIDE = 224

# Messages hand over read-only buffers, which are only read here.
warnings.filterwarnings("ignore", "The given NumPy array is not writable", module=__name__)


def input_shape(height: int, width: int, long_side: int) -> tuple[int, int]:
    """Sides are stretched up to a multiple of the stride: no padding to mask, and few shapes."""
    longest, long_side = max(height, width), max(long_side, _LEAST_LONG_SIDE)
    least = math.ceil(math.prod(SMALLEST_INPUT) / (long_side * STRIDE))
    rows, columns = (math.ceil(side * long_side / (longest * STRIDE)) for side in (height, width))
    return max(rows, least) * STRIDE, max(columns, least) * STRIDE


def network_input(rgb: NDArray[np.uint8], long_side: int, device: torch.device) -> Tensor:
    """(1, 3, height, width) uint8, channels last. The raw frame is resized on the device."""
    image = torch.from_numpy(np.ascontiguousarray(rgb)).to(device)[None].permute(0, 3, 1, 2)
    shape = input_shape(rgb.shape[0], rgb.shape[1], long_side)
    if shape == rgb.shape[:2]:
        return image
    if device.type == "cpu":
        return functional.interpolate(image, shape, mode="bilinear", antialias=True)
    # CUDA has no such kernel for integers.
    resized = functional.interpolate(image.half(), shape, mode="bilinear", antialias=True)
    return resized.round_().clamp_(0, 255).to(torch.uint8)
