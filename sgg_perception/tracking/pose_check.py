"""Keeps remembered positions true when the pose does not say how the camera really moved.

A loop closure, drift, a delayed pose and a frame that rides on a moving base all look alike: the
scene is not where the poses put it. Each view is therefore compared with the previous one, which
shows a jump, and with the oldest keyframe of the same place, which shows drift.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from math import hypot, inf
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from sgg_perception.geometry.projection import Array, DepthCamera
from sgg_perception.tracking.clock import DEADLINE
from sgg_perception.tracking.motion import Motion
from sgg_perception.tracking.picture import Picture
from sgg_perception.tracking.pose_delay import PoseDelay
from sgg_perception.tracking.registration import Agreement, DepthView, transformed

_KEYFRAME_SPACING, _KEYFRAME_REACH = 0.3, 0.6
"""How far a view is from a keyframe, about in radians, to become one and to be compared with it."""
_MAX_KEYFRAMES = 32
_STALE_SECONDS = 2.0
"""A keyframe that has not matched its place for this long is dropped: the scene has changed."""
_AUDIT_SECONDS = 1.0
"""A keyframe is registered this often even if it seems to fit, to find drift while it is small."""
_SUSPECT_SECONDS = 3.0
"""For this long after a correction, each frame is registered, to see if the poses are delayed."""
_DRIFT_SPEED = 0.02
"""The metres a second by which a map may drift where no keyframe shows it."""
_LEAP_METRES, _ACCELERATION = 0.04, 1.0
"""A camera that leaves its path by more than these allow has not moved: its map has."""
_JOINT_NOISE = 0.01
"""A pose that stays within this many radians and metres is at rest."""
_RIDING_TRAVEL = 3 * _JOINT_NOISE
"""Its frame rides with the camera if the scene meanwhile moves by this many radians."""


class Correction(NamedTuple):
    """A rigid motion of the whole scene, which built up steadily from `since` until `now`."""

    transform: Array
    pivot: Array
    since: float
    now: float

    def shares(self, placed_at: Array) -> tuple[Array, Array]:
        """The n x 4 x 4 part of it for what was placed at each time, and the times to keep."""
        span = self.now - self.since
        share = ((self.now - placed_at) / max(span, 1e-9)).clip(0, 1)[:, None]
        turn = Rotation.from_matrix(self.transform[:3, :3]).as_rotvec()
        shift = transformed(self.transform, self.pivot) - self.pivot
        parts = np.tile(np.eye(4), (len(share), 1, 1))
        parts[:, :3, :3] = Rotation.from_rotvec(share * turn).as_matrix()
        parts[:, :3, 3] = self.pivot + share * shift - parts[:, :3, :3] @ self.pivot
        return parts, placed_at + share[:, 0] * span


class Verdict(NamedTuple):
    """What a frame means for the positions that were measured before it."""

    corrections: tuple[Correction, ...] = ()
    is_trusted: bool = True
    """False if the scene is not where the pose puts it, and no correction was found."""
    verified_since: float = inf
    """Those of this time and later are borne out by the picture."""
    are_void: bool = False
    are_withheld: bool = False
    """Whether they must not be published until a picture shows where the scene is."""
    pose: Array | None = None
    """The camera's pose when the picture was taken, if the frame's own is late or early."""
    delay: float = 0.0
    """By how many seconds the frame's own is late."""

    def drift(self, seen_at: Array, now: float) -> Array:
        """How many metres positions that were last seen at these times may be off."""
        unverified = _DRIFT_SPEED * (now - seen_at) * (seen_at < self.verified_since)
        return np.asarray(unverified + (0 if self.is_trusted else inf))


@dataclass(eq=False)
class _Keyframe:
    view: DepthView
    taken_at: float
    placed_at: float
    """The time whose map its pose is in."""
    matched_at: float
    doubted_since: float = inf

    def correction(
        self, view: DepthView, agreement: Agreement, now: float, *guesses: Array
    ) -> Correction | None:
        """One under which the view fits better than it does by its `agreement`, if there is any."""
        for guess in (self.view.register(view), *guesses):
            if guess is not None and self.view.agreement(view, guess).beats(agreement):
                return Correction(guess, self.view.pose[:3, 3], self.placed_at, now)
        return None


class _Rest:
    """A spell in which the pose does not change, and how far the scene moves meanwhile."""

    def __init__(self, pose: Array, rides: bool = False) -> None:
        self.pose, self.rides = pose, rides
        self._travel, self._travelling_since = 0.0, inf

    def add_travel(self, radians: float, now: float) -> None:
        """A pose that is merely late catches up within the deadline, and ends the spell."""
        if radians:
            self._travel += radians
            self._travelling_since = min(self._travelling_since, now)
            self.rides = self._travel > _RIDING_TRAVEL and now - self._travelling_since >= DEADLINE


class PoseCheck:
    """Follows one camera in one frame of positions."""

    def __init__(self, is_anchored: bool) -> None:
        """Positions that are not anchored by a pose are in the camera's own frame."""
        self._keyframes: list[_Keyframe] = []
        self._last: _Keyframe | None = None
        self._path: deque[tuple[float, Array]] = deque(maxlen=3)
        self._has_leapt = False
        self._last_step: Array = np.eye(4)
        self._delay, self._corrected_at = PoseDelay(), -inf
        self._audited_at, self._is_anchored = 0.0, is_anchored
        self._rest = _Rest(np.eye(4), rides=not is_anchored)

    @property
    def rides(self) -> bool:
        """Whether the frame of positions is known to move with the camera."""
        return self._rest.rides

    def __call__(
        self, picture: Picture, camera: DepthCamera, motion: Motion, now: float
    ) -> Verdict:
        self._path.append((now, camera.origin.copy()))
        self._has_leapt = False
        view, last = DepthView(picture, camera), self._last
        self._last = current = _Keyframe(view, now, now, now)
        rests = abs(view.pose - self._rest.pose).max() < _JOINT_NOISE
        if not rests:
            self._rest = _Rest(view.pose, rides=not self._is_anchored)
        if last is None:
            return self._start_again(current)
        if self.rides:
            reference = self._keyframes[0]
            if motion.has_moved or reference.view.agreement(view).is_displaced:
                return self._start_again(current)
            return Verdict(verified_since=reference.taken_at)

        # Poses that fit are not worth the time that registering each frame takes.
        is_suspect = self._delay.seconds or now - self._corrected_at < _SUSPECT_SECONDS
        before, step = last.view.pose, last.view.step_to(view) if is_suspect else None
        if self._delay.seconds:
            likely = self._last_step if step is None else step
            view.pose = self._delay.corrected(camera.pose, likely, now)
        jump, is_followed = self._follow(last, view, now, rests)
        if (
            rests
            and jump is None
            and (motion.kind == "cut" or (motion.has_moved and not is_followed))
        ):
            return self._start_again(current)
        verdict = self._revisit(current, last, is_followed)
        verdict = verdict._replace(corrections=((jump,) if jump else ()) + verdict.corrections)
        if delay := self._delay.seconds:
            verdict = verdict._replace(pose=view.pose, delay=delay, are_withheld=not is_followed)
        if verdict.corrections:
            self._corrected_at = now
        step = _step(before, verdict.corrections, view.pose) if step is None else step
        self._delay.add(camera.pose.copy(), step, view.distance, now)
        if rests:
            focus = view.pose[:3, 3] + view.distance * view.pose[:3, 2]
            metres = sum(
                hypot(*transformed(c.transform, focus) - focus) for c in verdict.corrections
            )
            pixels = hypot(*motion.warp[:, 2])
            self._rest.add_travel(max(metres / view.distance, pixels / camera.intrinsics.fx), now)
        return self._start_again(current) if self.rides else verdict

    def unseen(self, camera: DepthCamera | None, motion: Motion, now: float) -> Verdict:
        """For a frame that is blind, or has no depth or pose, and so cannot be compared."""
        if camera is not None:
            self._path.append((now, camera.origin.copy()))
            if len(self._path) == self._path.maxlen:
                (earlier, first), (before, second), (_, third) = self._path
                expected = second + (second - first) * (now - before) / (before - earlier)
                allowed = _LEAP_METRES + _ACCELERATION * (now - before) ** 2
                self._has_leapt |= hypot(*third - expected) > allowed
        is_unsure = self._has_leapt or bool(self._delay.seconds)
        return Verdict(are_void=self.rides and motion.has_moved, are_withheld=is_unsure)

    def _start_again(self, current: _Keyframe) -> Verdict:
        self._keyframes, self._delay = [current], PoseDelay()
        return Verdict(are_void=True)

    def _follow(
        self, last: _Keyframe, view: DepthView, now: float, rests: bool
    ) -> tuple[Correction | None, bool]:
        """The jump since the previous view, and whether the two views now fit."""
        agreement, jump = last.view.agreement(view), None
        if not agreement.is_good:
            # With too few corners to tell, the camera may simply have moved on as before.
            coasting = view.pose @ np.linalg.inv(last.view.pose @ self._last_step)
            jump = last.correction(view, agreement, now, *([] if rests else [coasting]))
        if jump is not None:
            _correct({last, *self._keyframes}, jump)
        self._last_step = np.linalg.solve(last.view.pose, view.pose)
        return jump, jump is not None or not agreement.is_displaced

    def _revisit(self, current: _Keyframe, last: _Keyframe, is_followed: bool) -> Verdict:
        """Compare the view with the oldest keyframe of its place, and keep it if it is new."""
        view, now = current.view, current.taken_at
        distances = {keyframe: _separation(keyframe.view, view) for keyframe in self._keyframes}
        nearby = [keyframe for keyframe in distances if distances[keyframe] < _KEYFRAME_REACH]
        verdict = Verdict(is_trusted=is_followed)
        if nearby:
            oldest = min(nearby, key=lambda keyframe: (keyframe.placed_at, keyframe.taken_at))
            # What the previous view could not follow was a jump, and no steady drift.
            verdict = self._verify(oldest, view, now, None if is_followed else last.placed_at)
            if now - oldest.doubted_since > _STALE_SECONDS:
                self._keyframes.remove(oldest)
        if min(distances.values(), default=inf) > _KEYFRAME_SPACING or not self._keyframes:
            self._keyframes.sort(key=lambda keyframe: keyframe.matched_at)
            self._keyframes = [*self._keyframes[1 - _MAX_KEYFRAMES :], current]
        return verdict

    def _verify(
        self, keyframe: _Keyframe, view: DepthView, now: float, since: float | None
    ) -> Verdict:
        agreement, drift = keyframe.view.agreement(view), None
        if not agreement.is_good or now - self._audited_at >= _AUDIT_SECONDS:
            drift, self._audited_at = keyframe.correction(view, agreement, now), now
        if drift is None and not agreement.is_good:
            keyframe.doubted_since = min(keyframe.doubted_since, now)
            return Verdict(is_trusted=not agreement.is_displaced)
        keyframe.matched_at, keyframe.doubted_since = now, inf
        if drift is None:
            return Verdict(verified_since=keyframe.taken_at)
        drift = drift if since is None else drift._replace(since=since)
        _correct(set(self._keyframes), drift)
        return Verdict((drift,), verified_since=keyframe.taken_at)


def _step(before: Array, corrections: Iterable[Correction], after: Array) -> Array:
    """The camera's true motion between two poses, whose maps differ by the corrections."""
    for correction in corrections:
        before = correction.transform @ before
    return np.linalg.solve(before, after)


def _correct(keyframes: set[_Keyframe], correction: Correction) -> None:
    parts, times = correction.shares(np.array([keyframe.placed_at for keyframe in keyframes]))
    for keyframe, part, time in zip(keyframes, parts, times.tolist(), strict=True):
        keyframe.view.pose, keyframe.placed_at = part @ keyframe.view.pose, time


def _separation(keyframe: DepthView, view: DepthView) -> float:
    """How far apart the cameras are, or what they look at, as a share of the scene's distance."""
    offset = keyframe.pose[:3] - view.pose[:3]
    eye, turn = offset[:, 3] / keyframe.distance, offset[:, 2]
    return max(hypot(*eye), hypot(*(eye + turn)))
