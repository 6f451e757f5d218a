"""A video file as frames."""

import os
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from sgg_perception.config.camera import CameraSettings
from sgg_perception.errors import InputError
from sgg_perception.frame import Frame, check_image_size
from sgg_perception.io.frame_selection import Expect, Selection
from sgg_perception.sensors.video_packets import import_pyav

# A container's length is that of its longest track, and sound may outlast the picture a little.
_SLACK_SECONDS = 1.0

_Picture = tuple[float, Callable[[], NDArray[np.uint8]]]
"""Its stated time, and what makes its RGB."""


class _Facts(NamedTuple):
    length: int
    period: float
    codec: str


def video_frames(
    path: Path, settings: CameraSettings, selection: Selection, expect: Expect
) -> Iterator[Frame]:
    """Upright frames, stamped with their time in the video. Raises `InputError` where it fails."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # FFmpeg's own complaints name no file
    video = cv2.VideoCapture(os.fsencode(path.resolve()).decode(errors="replace"))
    numbers, seconds = count(), None
    try:
        length, period, codec = _facts(video, settings.max_megapixels)
        expect(selection.estimate(length, length * period))
        with closing(_pictures(video, path, codec, settings.max_megapixels)) as pictures:
            for stated, rgb in pictures:
                # A raw stream has no times of its own, and reports 0 throughout.
                seconds = stated if seconds is None or stated > seconds else seconds + period
                if seconds >= selection.end:
                    break
                if seconds >= selection.start and next(numbers) % selection.stride == 0:
                    yield Frame(rgb(), round(seconds * 1e9), source=str(path), stream=str(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    finally:
        video.release()

    if seconds is None:
        raise InputError(f"{path}: not a video that can be decoded; it may be cut short")
    if seconds + period + _SLACK_SECONDS < min(length * period, selection.end):
        raise InputError(
            f"{path}: the result is partial: the video breaks off at {seconds:.1f} s "
            f"of {length * period:.1f} s"
        )
    if next(numbers) == 0:
        raise selection.nothing_in(path, max(length * period, seconds))


def _facts(video: cv2.VideoCapture, max_megapixels: float) -> _Facts:
    width, height = video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT)
    check_image_size(int(width), int(height), max_megapixels)
    length, rate = max(int(video.get(cv2.CAP_PROP_FRAME_COUNT)), 0), video.get(cv2.CAP_PROP_FPS)
    tag = max(int(video.get(cv2.CAP_PROP_FOURCC)), 0).to_bytes(4, "little").decode("latin-1")
    codec = tag.strip("\0 ").upper().replace("AV01", "AV1")
    return _Facts(length, 1 / rate if rate > 0 else 1 / 30, codec)


def _pictures(
    video: cv2.VideoCapture, path: Path, codec: str, max_megapixels: float
) -> Generator[_Picture, None, None]:
    """By OpenCV, or by PyAV if that gives none: OpenCV's wheels open AV1, but cannot decode it."""

    def retrieve() -> NDArray[np.uint8]:
        return np.asarray(cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2RGB), np.uint8)

    video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    grabbed = False
    while video.grab():
        grabbed = True
        yield video.get(cv2.CAP_PROP_POS_MSEC) / 1e3, retrieve
    if grabbed:
        return
    try:
        with path.open("rb") as file:  # An old OpenCV does not even open AV1, or name it.
            codec = codec or "AV1" * bool(re.search(b"av01|V_AV1|AV01", file.read(4096)))
        av = import_pyav(f"OpenCV cannot decode it. Unless it is cut short, this {codec}".rstrip())
        with path.open("rb") as file, av.open(file) as container:
            for picture in container.decode(video=0):
                check_image_size(picture.width, picture.height, max_megapixels)
                start = (container.start_time or 0) / av.time_base
                yield (picture.time or start) - start, partial(_upright_rgb, picture)
    except InputError:
        raise
    except Exception:  # The caller sees how far the pictures reached, and says so.
        return


def _upright_rgb(picture: Any) -> NDArray[np.uint8]:
    turns = round(getattr(picture, "rotation", 0) / 90)
    return np.ascontiguousarray(np.rot90(picture.to_ndarray(format="rgb24"), turns))
