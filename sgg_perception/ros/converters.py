"""The `converter` setting: our own decoder, or cv_bridge."""

from __future__ import annotations

from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgg_perception.errors import ConfigError, InputError
from sgg_perception.sensors.assembler import Decoder
from sgg_perception.sensors.encodings import colour_pixels, decode_pixels


def choose_converter(name: str) -> Decoder:
    """A function like `decode_pixels`. Raises `ConfigError` where cv_bridge cannot work."""
    if name == "builtin":
        return decode_pixels
    if not np.__version__.startswith("1."):
        raise ConfigError(
            f"converter cannot be 'cv_bridge' beside numpy {np.__version__}: cv_bridge is built "
            "for numpy 1, and would crash the process. Use 'builtin', or install numpy<2"
        )
    try:
        from cv_bridge import CvBridge
    except ImportError as error:
        raise ConfigError(
            f"converter cannot be 'cv_bridge': {error}. Use 'builtin', or install cv_bridge"
        ) from error
    return partial(_through_cv_bridge, CvBridge())


def _through_cv_bridge(bridge: Any, message: Any, max_megapixels: float) -> NDArray[Any]:
    if hasattr(message, "format"):  # cv_bridge would skip the size limit, and take a cut JPEG
        return decode_pixels(message, max_megapixels)
    pixels = colour_pixels(message, max_megapixels)
    if pixels.dtype != np.uint8:  # cv_bridge takes all 16 bits to be in use
        return decode_pixels(message, max_megapixels)
    # Some versions of cv_bridge ignore `step`, so it gets rows without padding.
    unpadded = SimpleNamespace(
        encoding=message.encoding,
        height=message.height,
        width=message.width,
        step=pixels.strides[0],
        is_bigendian=not np.little_endian,
        data=pixels.tobytes(),
    )
    try:
        return np.asarray(bridge.imgmsg_to_cv2(unpadded, "rgb8"))
    except TypeError as error:  # CvBridgeError is one
        raise InputError(f"cv_bridge cannot convert {message.encoding!r}: {error}") from error
