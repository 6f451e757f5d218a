"""A video file as frames."""

import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import cv2
import numpy as np

from sgg_perception.config import Config
from sgg_perception.errors import InputError
from sgg_perception.frame import Frame, check_image_size
from sgg_perception.io.frame_selection import Expect, Selection

# A container's length is that of its longest track, and sound may outlast the picture a little.
_SLACK_SECONDS = 1.0


def video_frames(
    path: Path, config: Config, selection: Selection, expect: Expect
) -> Iterator[Frame]:
    """Upright frames, stamped with their time in the video. Raises `InputError` where it fails."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # FFmpeg's own complaints name no file
    video = cv2.VideoCapture(os.fsencode(path.resolve()).decode(errors="replace"))
    try:
        width, height = video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT)
        try:
            check_image_size(int(width), int(height), config.max_megapixels)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        length, rate = max(int(video.get(cv2.CAP_PROP_FRAME_COUNT)), 0), video.get(cv2.CAP_PROP_FPS)
        period = 1 / rate if rate > 0 else 1 / 30
        expect(selection.estimate(length, length * period))

        numbers, seconds = count(), None
        while video.grab():
            # A raw stream has no times of its own, and reports 0 throughout.
            stated = video.get(cv2.CAP_PROP_POS_MSEC) / 1e3
            seconds = stated if seconds is None or stated > seconds else seconds + period
            if seconds >= selection.end:
                break
            if seconds >= selection.start and next(numbers) % selection.stride == 0:
                rgb = np.asarray(cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2RGB), np.uint8)
                yield Frame(rgb, round(seconds * 1e9), source=str(path), stream=str(path))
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
        raise selection.nothing_in(path, length * period)
