"""What a pipeline does to any `Frame` before the model sees it, whoever made the frame."""

from __future__ import annotations

import logging
from dataclasses import dataclass, field, replace

from sgg_perception.config.stages import SensorSettings
from sgg_perception.errors import InputError
from sgg_perception.frame import Frame, check_image_size
from sgg_perception.sensors.axes import OPTICAL, has_gravity
from sgg_perception.sensors.blindness import BlindnessCheck
from sgg_perception.sensors.depth_units import DepthUnit
from sgg_perception.sensors.lens import lens_of
from sgg_perception.sensors.reprojection import resized, without_rayless
from sgg_perception.sensors.upright import TURNS, turned, turns_for

_MOST_STREAMS = 64
_log = logging.getLogger(__name__)


@dataclass
class _Stream:
    settings: SensorSettings
    unit: DepthUnit
    check_sight: BlindnessCheck = field(default_factory=BlindnessCheck)
    turns: int = 0
    is_warned: bool = False
    told: set[str] = field(default_factory=set)
    """The causes of blindness that have been logged."""


class FramePreparer:
    """Gives a frame that is upright, has its depth in metres, and says whether it is blind."""

    def __init__(self, settings: SensorSettings, *, may_turn: bool = True) -> None:
        self._settings, self._may_turn = settings, may_turn
        self._streams: dict[str, _Stream] = {}

    def __call__(self, frame: Frame) -> Frame:
        """Raises `InputError` for an image over the limit."""
        check_image_size(frame.width, frame.height, self._settings.max_megapixels)
        stream = self._stream(frame.stream)
        frame = self._vetted(frame, stream)
        stream.turns = _turns(frame, stream.settings, stream.turns) if self._may_turn else 0
        if not stream.turns:
            return frame
        if frame.pose is None and not self._settings.target_frame:
            # Positions are still given in the camera's own frame, which does not turn.
            frame = replace(frame, pose=OPTICAL, pose_frame=frame.frame_id)
        return turned(frame, stream.turns)

    def _stream(self, name: str | None) -> _Stream:
        stream = None if name is None else self._streams.pop(name, None)
        if stream is None:
            settings = self._settings.of_camera(name)
            stream = _Stream(settings, DepthUnit(settings.depth_scale))
        if name is not None:
            self._streams[name] = stream
        if len(self._streams) > _MOST_STREAMS:
            del self._streams[next(iter(self._streams))]
        return stream

    def _vetted(self, frame: Frame, stream: _Stream) -> Frame:
        if frame.stream is not None and not frame.blind and not _is_vetted(frame.rgb, frame):
            frame = replace(frame, blind=stream.check_sight(frame.rgb, frame.stamp_ns))
            if frame.blind and frame.blind not in stream.told:
                _log.warning(
                    "%s is blind at %.2f s: %s", frame.stream, frame.stamp_ns / 1e9, frame.blind
                )
                stream.told.add(frame.blind)
        if frame.depth is None or _is_vetted(frame.depth, frame):
            return frame
        try:
            depth = stream.unit.metres(frame.depth.reshape(frame.depth.shape[:2]))
            depth = resized(depth, frame.width, frame.height)
            frame = replace(frame, depth=without_rayless(depth, lens_of(frame)))
            warning = stream.unit.warning
        except InputError as error:
            frame, warning = replace(frame, depth=None), f"no positions: {error}"
        if warning and not stream.is_warned:
            _log.warning("%s", warning)
        stream.is_warned = bool(warning)
        return frame


def _turns(frame: Frame, settings: SensorSettings, before: int) -> int:
    if settings.image_up != "auto":
        return TURNS[settings.image_up]
    if frame.up is not None:
        return turns_for(frame.up, before)
    name = frame.pose_frame or settings.target_frame
    if frame.pose is not None and name and has_gravity(name, frame.frame_id, settings):
        return turns_for(frame.pose[2, :3], before)
    return before


def _is_vetted(array: object, frame: Frame) -> bool:
    return any(array is vetted for vetted in frame.vetted)
