"""The one place where an image, its depth, its calibration and its pose become a `Frame`."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from threading import Lock
from typing import Any, NamedTuple

from sgg_perception.config.stages import SensorSettings
from sgg_perception.errors import InputError
from sgg_perception.frame import Frame
from sgg_perception.sensors.alignment import DepthAligner, Geometry, geometry_of
from sgg_perception.sensors.axes import (
    BODY,
    OPTICAL,
    doubt,
    find_up,
    optical_pose,
    sees_floor_as_body,
    stands_as_body,
)
from sgg_perception.sensors.blindness import BlindnessCheck
from sgg_perception.sensors.camera_info import read_calibration
from sgg_perception.sensors.clouds import decode_cloud, is_cloud
from sgg_perception.sensors.depth_encodings import decode_depth
from sgg_perception.sensors.depth_pairing import KEPT_MESSAGES, DepthQueue, Received
from sgg_perception.sensors.encodings import decode_pixels
from sgg_perception.sensors.lens import Array
from sgg_perception.sensors.shot import Shot
from sgg_perception.sensors.tone_mapping import ToneMapper
from sgg_perception.sensors.transforms import TransformBuffer, frame_name, frames_differ

PHOTOGRAPH = "photograph"
"""The frame id of unrelated images in one topic, which are not tracked into each other."""

Decoder = Callable[[Any, float], Array]


class Decoded(NamedTuple):
    pixels: Array
    depth: Array | InputError | None


class FrameAssembler:
    """Makes one camera's frames. `add_*` may be called from another thread than `assemble`."""

    def __init__(
        self, settings: SensorSettings, transforms: TransformBuffer, stream: str | None
    ) -> None:
        self.settings = settings
        self.transforms = transforms
        self.expects_depth = False
        """Set by the first depth message. Set it sooner, and the first image waits too."""
        self.expects_depth_info = False
        self.needs_moving_transforms = bool(settings.target_frame)
        """Whether `/tf` is of use. It is busy on a robot, and reading it in Python is not free."""
        self.problem = ""
        """Why the last frame has no depth or no pose, though it should."""
        self.warning = ""
        """What had to be guessed for the last frame."""
        self.blind = ""
        self.name_topics("", "")
        self._stream = stream
        self._depths = DepthQueue(settings.sync_tolerance)
        self._infos: deque[Received] = deque(maxlen=KEPT_MESSAGES)
        self._depth_info: Any = None
        self._last_image: Received | None = None
        self._tone_map, self._check_sight = ToneMapper(), BlindnessCheck()
        self._aligner = DepthAligner(settings.depth_scale, transforms)
        self._has_stood_as_optical = self._has_seen_floor_as_body = False
        self._lock = Lock()

    def name_topics(self, image: str, depth: str) -> None:
        """Only a topic's name says whether its images are rectified."""
        self.geometry: Geometry = geometry_of(image, depth, self.settings.image_geometry)

    def add_image(self, message: Any, arrival_ns: int = 0, now_ns: int | None = None) -> Received:
        """Note an image. Hand the result to `assemble` once it `is_ready`, or has waited enough."""
        self._last_image = Received.of(message, arrival_ns, self._last_image, now_ns)
        return self._last_image

    def add_depth(self, message: Any, arrival_ns: int = 0) -> None:
        """Keep an `Image`, `CompressedImage` or `PointCloud2`. It is decoded only if it is used."""
        with self._lock:
            self._depths.add(Received.of(message, arrival_ns))
            self.expects_depth = True

    def add_camera_info(self, message: Any, arrival_ns: int = 0) -> None:
        """Keep a `CameraInfo`. It holds until another comes, as some cameras send only one."""
        with self._lock:
            self._infos.append(Received.of(message, arrival_ns))

    def add_depth_info(self, message: Any, arrival_ns: int = 0) -> None:
        """Keep the depth camera's own `CameraInfo`, for depth that is not registered to colour."""
        self._depth_info = message

    def is_ready(self, image: Received) -> bool:
        """Whether waiting longer can add nothing to this image. The caller bounds the wait."""
        if not self.expects_depth:
            return True
        with self._lock:
            depth = self._depths.latest
            if not (depth and self._infos and self._depths.is_settled(image)):
                return False
        can_lookup, target = self.transforms.can_lookup, self.settings.target_frame
        if frames_differ(depth.frame_id, image.frame_id) and not is_cloud(depth.message):
            if self.expects_depth_info and self._depth_info is None:
                return False
            if not can_lookup(image.frame_id, depth.frame_id, image.taken_ns):
                return False
        return not target or can_lookup(target, image.frame_id, image.taken_ns)

    def assemble(self, image: Received, decode: Decoder = decode_pixels) -> Frame:
        """The image with what has arrived for it. Only a bad colour image raises `InputError`."""
        shot = self.gather(image)
        return self.develop(shot, self.decode(shot, decode))

    def gather(self, image: Received) -> Shot:
        """The first step of `assemble`, which must run before more messages are added."""
        frame, target = image.frame_id, frame_name(self.settings.target_frame)
        with self._lock:
            reason = self._depths.why_by_arrival(image)
        warning = reason and f"{reason}, so the times of arrival stand in for them"
        shot = Shot(image, up=find_up(frame, self.transforms, self.settings), warning=warning)
        try:
            optical = {"optical": OPTICAL, "body": BODY}.get(self.settings.camera_axes)
            if optical is None:
                optical = optical_pose(frame, self.transforms, shot.up)
            if optical is not None:
                shot = shot._replace(optical=optical, is_presumed_optical=False)
            elif shot.up is not None:
                self._has_stood_as_optical |= not stands_as_body(shot.up)
                if not self._has_stood_as_optical:
                    raise doubt(frame, "stands as a body frame would, with its y level")
        except InputError as error:
            self.needs_moving_transforms |= self.expects_depth
            return shot._replace(up=None, problem=str(error) * self.expects_depth)
        try:
            if self.expects_depth:
                shot = self._with_depth(shot)
                if target:
                    pose = self.transforms.lookup(target, frame, image.taken_ns, image.slack_ns)
                    shot = shot._replace(pose=pose)
            elif target:
                raise InputError("target_frame is set, but no depth image has arrived")
        except InputError as error:
            return shot._replace(problem=str(error))
        return shot

    def decode(self, shot: Shot, decode: Decoder = decode_pixels) -> Decoded:
        """The second step, which holds no state, and so may run for several shots at once."""
        limit = self.settings.max_megapixels
        pixels = decode(shot.image.message, limit)
        if shot.depth is None:
            return Decoded(pixels, None)
        try:
            read = decode_cloud if is_cloud(shot.depth.message) else decode_depth
            return Decoded(pixels, read(shot.depth.message, limit))
        except InputError as error:
            return Decoded(pixels, InputError(f"the depth image cannot be used: {error}"))

    def develop(self, shot: Shot, decoded: Decoded, source: str = "") -> Frame:
        """The last step, for each shot in order."""
        image, problem = shot.image, shot.problem
        stream = None if image.frame_id == PHOTOGRAPH else self._stream
        rgb = (ToneMapper() if stream is None else self._tone_map)(decoded.pixels)
        blind = "" if stream is None else self._check_sight(rgb, image.stamp_ns)
        frame = Frame(rgb, image.stamp_ns, image.frame_id, source, stream, blind=blind)
        try:
            if decoded.depth is not None:
                frame = self._in_3d(frame, shot, decoded.depth)
        except InputError as error:
            problem = str(error)
        if shot.up is not None and not self._has_seen_floor_as_body:
            frame = replace(frame, up=tuple((shot.up @ shot.optical[:3, :3]).tolist()))
        self.problem, self.blind = problem, blind
        self.warning = (stream is not None and shot.warning) or self._aligner.unit.warning
        return replace(frame, vetted=(frame.rgb, frame.depth))

    def _with_depth(self, shot: Shot) -> Shot:
        image = shot.image
        with self._lock:
            depth = self._depths.take(image)
            infos = reversed(self._infos)
            info = min(
                infos, key=lambda i: i.is_timed * abs(i.stamp_ns - image.stamp_ns), default=None
            )
        if info is None:
            raise InputError("depth has arrived, but no camera_info")
        self._aligner.check_info(info.frame_id, shot)
        shot = shot._replace(depth=depth, info=info.message, depth_info=self._depth_info)
        if not frames_differ(depth.frame_id, image.frame_id):
            return shot
        try:
            pose = self.transforms.lookup(image.frame_id, depth.frame_id, image.taken_ns)
        except InputError as error:
            self.needs_moving_transforms = True
            return shot._replace(depth_pose=error)
        return shot._replace(depth_pose=pose)

    def _in_3d(self, frame: Frame, shot: Shot, values: Array | InputError) -> Frame:
        if isinstance(values, InputError):
            raise values
        colour = read_calibration(shot.info, frame.width, frame.height, self.geometry.image)
        depth = self._aligner.align(values, shot, colour, self.geometry)
        if shot.is_presumed_optical and shot.up is not None:
            self._has_seen_floor_as_body |= sees_floor_as_body(depth, colour, shot.up)
            if self._has_seen_floor_as_body:
                raise doubt(frame.frame_id, "has z up, and the depth shows level ground along x")
        pose, pose_frame = None, ""
        if shot.pose is not None:
            pose, pose_frame = shot.pose @ shot.optical, frame_name(self.settings.target_frame)
        elif shot.optical is not OPTICAL and not self.settings.target_frame:
            pose, pose_frame = shot.optical, frame.frame_id
        return replace(
            frame,
            depth=depth,
            intrinsics=colour.intrinsics,
            distortion=colour.distortion,
            pose=pose,
            pose_frame=pose_frame,
        )
