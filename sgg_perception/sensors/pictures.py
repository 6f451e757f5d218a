"""The pixels in a picture file, or in a compressed message that holds one."""

from io import BytesIO
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from sgg_perception.errors import InputError
from sgg_perception.frame import check_image_size

WHITE, BLACK = (255, 255, 255), (0, 0, 0)
_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "PPM", "GIF")


def read_picture(
    data: Any, max_megapixels: float, backdrop: tuple[int, int, int] | None = None
) -> NDArray[Any]:
    """Grey as height x width, and all else as RGB, of 8 or 16 bits or floats.

    With a `backdrop`, it is what a viewer shows on that colour, upright by its EXIF tag. Without,
    it is the pixels as they are stored: a camera's fourth channel is padding, and often 0.
    """
    # Pillow reads the size before the pixels, and refuses a cut file that OpenCV would fill in.
    try:
        picture: Image.Image = Image.open(BytesIO(data), formats=_FORMATS)
        check_image_size(picture.width, picture.height, max_megapixels)
        is_deep = _has_deep_colour(picture)
        picture.load()  # Left to numpy 1.21, an error in this would be swallowed.
        if is_deep and (picture.mode == "RGB" or not backdrop):
            return _deep_colour(data, upright=bool(backdrop))
        if backdrop:
            picture = ImageOps.exif_transpose(picture) or picture
        if picture.mode.startswith("I"):
            return np.asarray(picture).clip(0, 65535).astype(np.uint16)
        if picture.mode == "F" and not backdrop:
            return np.asarray(picture)
        if backdrop and picture.has_transparency_data:
            behind = Image.new("RGBA", picture.size, backdrop)
            picture = Image.alpha_composite(behind, picture.convert("RGBA"))
        return np.asarray(picture if picture.mode in ("L", "RGB") else picture.convert("RGB"))
    except InputError:
        raise
    except UnidentifiedImageError as error:
        formats = ", ".join(_FORMATS)
        raise InputError(f"these {len(data)} bytes are not a picture ({formats})") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"the picture is over the limit in megapixels: {error}") from error
    except Exception as error:  # Pillow's readers fail on damaged data in many ways
        raise InputError(f"the picture is damaged: {error}") from error


def _has_deep_colour(picture: Image.Image) -> bool:
    """Pillow keeps only the high byte of 16-bit colour, in which a 10-bit camera's is black."""
    return picture.mode in ("RGB", "RGBA") and ";16" in str(getattr(picture, "tile", ""))


def _deep_colour(data: Any, upright: bool) -> NDArray[Any]:
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION * (not upright)
    bgr: Any = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
