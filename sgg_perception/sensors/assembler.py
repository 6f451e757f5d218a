"""The one place where an image, its depth, its intrinsics and its pose become a `Frame`."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from math import isfinite
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgg_perception.config import Config
from sgg_perception.errors import InputError
from sgg_perception.frame import Frame, Intrinsics
from sgg_perception.sensors.encodings import decode_depth, decode_image
from sgg_perception.sensors.stamps import stamp_to_ns
from sgg_perception.sensors.transforms import JUMP_NS, TransformBuffer, frame_name

PHOTOGRAPH = "photograph"
"""The frame id of unrelated images in one topic, which are not tracked into each other."""

_KEPT_MESSAGES = 32
_SAME_POSE = 1e-3


class FrameAssembler:
    """Pairs one camera's messages by stamp. `add_*` may be called from another thread."""

    def __init__(self, config: Config, transforms: TransformBuffer, stream: str | None) -> None:
        self.config = config
        self.expects_depth = False
        """Set by the first depth message. Set it sooner, and the first image waits too."""
        self.problem = ""
        """Why the last frame has no depth or no pose, though it should."""
        self._transforms = transforms
        self._stream = stream
        self._depths: deque[Any] = deque(maxlen=_KEPT_MESSAGES)
        self._infos: deque[Any] = deque(maxlen=_KEPT_MESSAGES)
        self._lock = Lock()

    def add_depth(self, message: Any) -> None:
        """Keep a depth `Image` or `CompressedImage`. It is decoded only if it is used."""
        with self._lock:
            self._depths.append(message)
            self.expects_depth = True

    def add_camera_info(self, message: Any) -> None:
        """Keep a `CameraInfo`. It holds until another comes, as some cameras send only one."""
        with self._lock:
            self._infos.append(message)

    def is_ready(self, image: Any) -> bool:
        """Whether waiting longer can add nothing to this image. The caller bounds the wait."""
        if not self.expects_depth:
            return True
        stamp_ns, target = _stamp(image), self.config.target_frame
        with self._lock:
            stamps = [_stamp(depth) for depth in self._depths]
            has_info = bool(self._infos)
        return (
            has_info
            and self._has_nearest_depth(stamps, stamp_ns)
            and (not target or self._transforms.can_lookup(target, image.header.frame_id, stamp_ns))
        )

    def assemble(
        self, image: Any, decode: Callable[[Any, float], NDArray[np.uint8]] = decode_image
    ) -> Frame:
        """The image with what has arrived for it. Only a bad colour image raises `InputError`."""
        rgb = decode(image, self.config.max_megapixels)
        stream = None if image.header.frame_id == PHOTOGRAPH else self._stream
        frame = Frame(rgb, _stamp(image), image.header.frame_id, stream=stream)
        target, problem = frame_name(self.config.target_frame), ""
        try:
            if self.expects_depth:
                frame = self._with_depth(frame)
                if target:
                    pose = self._transforms.lookup(target, frame.frame_id, frame.stamp_ns)
                    frame = replace(frame, pose=pose, pose_frame=target)
            elif target:
                problem = "target_frame is set, but no depth image has arrived"
        except InputError as error:
            problem = str(error)
        self.problem = problem
        return frame

    def _has_nearest_depth(self, stamps: Sequence[int], stamp_ns: int) -> bool:
        if not stamps:
            return False
        lag = stamp_ns - stamps[-1]
        if lag <= 0:
            # Depth from far ahead is left over from before the clock jumped back.
            return -lag < JUMP_NS or stamp_ns >= stamps[0]
        next_is_further = len(stamps) < 2 or 2 * lag < stamps[-1] - stamps[-2]
        return next_is_further and lag <= self.config.sync_tolerance * 1e9

    def _with_depth(self, frame: Frame) -> Frame:
        with self._lock:
            depth = _take_nearest(self._depths, frame.stamp_ns)
            info = _take_nearest(self._infos, frame.stamp_ns)
        if depth is None:
            raise InputError("no depth image has arrived")
        gap = abs(_stamp(depth) - frame.stamp_ns) / 1e9
        if gap > self.config.sync_tolerance:
            raise InputError(
                f"the nearest depth image is {gap:.3f} s from the colour image, "
                f"over sync_tolerance ({self.config.sync_tolerance:g} s)"
            )
        if info is None:
            raise InputError("depth has arrived, but no camera_info")
        self._check_aligned("depth", depth, frame)
        self._check_aligned("camera_info", info, frame)
        try:
            metres = decode_depth(depth, self.config.max_megapixels)
        except InputError as error:
            raise InputError(f"the depth image cannot be used: {error}") from error
        return replace(frame, depth=metres, intrinsics=_intrinsics(info, frame))

    def _check_aligned(self, what: str, message: Any, frame: Frame) -> None:
        theirs, ours = frame_name(message.header.frame_id), frame_name(frame.frame_id)
        if theirs == ours or not (theirs and ours):
            return
        # Simulators often give one optical frame two names.
        if self._transforms.can_lookup(ours, theirs, frame.stamp_ns):
            offset = self._transforms.lookup(ours, theirs, frame.stamp_ns)
            if np.allclose(offset, np.eye(4), atol=_SAME_POSE):
                return
        raise InputError(
            f"{what} in frame {theirs!r} is not aligned to the colour image in {ours!r}: "
            "use the depth registered to colour, with the colour camera's camera_info"
        )


def _stamp(message: Any) -> int:
    return stamp_to_ns(message.header.stamp)


def _take_nearest(messages: deque[Any], stamp_ns: int) -> Any:
    """The message nearest a stamp, the later of equals. Those that came before it are dropped."""
    nearest = min(reversed(messages), key=lambda m: abs(_stamp(m) - stamp_ns), default=None)
    while messages and messages[0] is not nearest:
        messages.popleft()
    return nearest


def _intrinsics(info: Any, frame: Frame) -> Intrinsics:
    """The pinhole model of the image as sent, after the driver's cropping and binning."""
    k, p = (info.k, info.p) if hasattr(info, "k") else (info.K, info.P)  # ROS 1 has capitals
    # Registered depth is rectified, and P describes the rectified image.
    fx, fy, cx, cy = map(float, (p[0], p[5], p[2], p[6]) if p[0] else (k[0], k[4], k[2], k[5]))
    if not (fx > 0 and fy > 0 and isfinite(fx + fy + cx + cy)):
        raise InputError("camera_info has no focal length: the camera is not calibrated")
    roi, bin_x, bin_y = info.roi, info.binning_x or 1, info.binning_y or 1
    width, height = (roi.width or info.width) // bin_x, (roi.height or info.height) // bin_y
    if (width, height) != (frame.width, frame.height):
        raise InputError(
            f"camera_info is for a {width}x{height} image, "
            f"but the colour image is {frame.width}x{frame.height}"
        )
    return Intrinsics(
        fx / bin_x, fy / bin_y, (cx - roi.x_offset) / bin_x, (cy - roi.y_offset) / bin_y
    )
