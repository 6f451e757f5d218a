"""The objects of one camera, from frame to frame."""

from __future__ import annotations

from dataclasses import replace
from itertools import compress, count
from math import exp
from typing import NamedTuple

import numpy as np

from sgg_perception.boxes import iou
from sgg_perception.config.scene import TrackingSettings
from sgg_perception.detections import Detections
from sgg_perception.frame import Frame
from sgg_perception.geometry.projection import Array, DepthCamera
from sgg_perception.graph import EventKind
from sgg_perception.sensors.upright import source_boxes
from sgg_perception.tracking.association import Matcher, Side
from sgg_perception.tracking.clock import SLOWEST_STEP, Clock, Tick
from sgg_perception.tracking.motion import Motion, MotionEstimator
from sgg_perception.tracking.picture import Picture
from sgg_perception.tracking.places import are_taken, correct_places, fuse_places, keep_places
from sgg_perception.tracking.pose_check import PoseCheck, Verdict
from sgg_perception.tracking.prediction import predict, teleport, update_velocity
from sgg_perception.tracking.presence import Presence, look_for
from sgg_perception.tracking.state import STATE, clipped, describe
from sgg_perception.tracking.track import LOOK_SECONDS, Track

_BUFFER, _BUFFER_A_SECOND = 0.015, 0.03
"""Boxes are grown by these shares of the image's width before they are compared."""
_FOLLOWING_SECONDS = 1.5
"""Frames this close are taken to show one scene, even if their pictures are blank."""
_MISSED_TO_SEEN = 2
"""A track is given up when it was missed in plain view for this many times as long as seen."""
_TAKEN_IOU = 0.3
"""A new object has taken a track's place if their boxes overlap by this much."""


class Moment(NamedTuple):
    """What a frame says before any of its objects are looked at."""

    frame: Frame
    camera: DepthCamera | None
    """Both have the pose of the time when the picture was taken."""
    tick: Tick
    motion: Motion
    verdict: Verdict


class Update(NamedTuple):
    """The confirmed tracks after a frame."""

    tick: Tick
    tracks: list[Track]
    solids: Array
    """One for each track; not valid where it has no position to publish."""
    ids: dict[int, int]
    """The track of each detection, by their ids."""
    moving: set[int]
    """The ids of those that have lately moved, other than with the whole picture."""
    ended: dict[int, EventKind]
    verdict: Verdict
    """On the frame's pose."""


class Tracker:
    """Keeps `tracks` and `_state` row for row."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self.clock = Clock()
        self.camera: DepthCamera | None = None
        """That of the last frame that gave positions."""
        self._state: Array = np.zeros(0, STATE)
        self._ids = count(1)
        self._motion = MotionEstimator()
        self._is_anchored = False
        """Whether positions come with a pose, and so outlast the camera's moves."""
        self._pose_check = PoseCheck(self._is_anchored)
        self._turns = 0

    def follow_camera(self, frame: Frame, camera: DepthCamera | None) -> Moment:
        """Take the next frame, for which the `clock` has not restarted. `update` must follow."""
        tick, picture = self.clock.tick(frame.stamp_ns), Picture(frame.rgb)
        self._turn_upright(frame)
        motion = self._motion(picture, bool(frame.blind))
        verdict = self._check_pose(frame, picture, camera, motion, tick)
        if camera is not None and verdict.pose is not None:
            frame = replace(frame, pose=verdict.pose)
            self.camera = camera = replace(camera, pose=verdict.pose)
        return Moment(frame, camera, tick, motion, verdict)

    def update(self, seen: Detections, moment: Moment, settings: TrackingSettings) -> Update:
        """Take the frame's objects, as the moment's camera places them."""
        frame, camera, tick, motion, verdict = moment
        is_cut = self._is_cut(motion, tick, bool(frame.blind) and not seen, settings)
        self._forget(tick, is_cut, settings)
        if is_cut:  # Nothing came before the first frame of a scene, so nothing is worth doubting.
            tick = tick._replace(step=max(tick.step, SLOWEST_STEP))

        is_recent = tick.now - tick.step - self._state["seen_at"] <= settings.image_memory
        predict(self._state, motion, camera, tick, is_recent)
        new = describe(seen, frame.rgb, camera, tick.now)
        new["whole"] &= not frame.blind  # A blurred outline says less than a sharp one did.
        owners, matcher = np.full(len(new), -1), None
        if self.tracks and seen:
            matcher = self._matcher(seen, new)
            expected = clipped(self._state["box"], frame.width, frame.height)
            buffer = frame.width * (_BUFFER + _BUFFER_A_SECOND * min(tick.step, SLOWEST_STEP))
            is_shown = np.array([track.visible and track.id is not None for track in self.tracks])
            rows, columns = matcher.by_place(expected, buffer, is_recent, is_shown, seen.sure)
            owners[columns] = rows
        missed = np.ones(len(self.tracks), bool)
        missed[owners[owners >= 0]] = False

        drift = verdict.drift(self._state["seen_at"], tick.now)
        presence = self._look_for(missed & (not frame.blind), frame, camera, is_recent, drift)
        unclaimed = seen.sure & (owners < 0)
        if matcher is not None and (presence.empty | presence.changed).any() and unclaimed.any():
            # A place also changes when something passes in front, and the object is still there.
            is_taken = iou(self._state["box"], seen.box[unclaimed]).max(1) > _TAKEN_IOU
            vacated = presence.empty | (presence.changed & is_taken)
            rows, columns = matcher.by_look(vacated, unclaimed)
            owners[columns], missed[rows] = rows, False
            teleport(self._state, rows, new["box"][columns], tick)

        self._continue(seen, new, owners, camera, tick)
        self._miss(missed, presence, frame, tick)
        ids = self._start_and_confirm(seen, new, owners, tick)
        return self._report(tick, camera, ids, self._end_tracks(tick, settings), verdict)

    def _turn_upright(self, frame: Frame) -> None:
        """When a rolling camera's picture is turned anew, the last sightings turn with it."""
        quarters, self._turns = (self._turns - frame.turns) % 4, frame.turns
        if not quarters or not self.tracks:
            return
        before = replace(frame, rgb=np.rot90(frame.rgb, quarters), depth=None, turns=quarters)
        boxes, *_ = source_boxes(np.array([track.box for track in self.tracks]), before)
        for track, box in zip(self.tracks, boxes.tolist(), strict=True):
            track.box = tuple(box)
        self._state["face"] = np.roll(self._state["face"], quarters, 1)

    def _check_pose(
        self, frame: Frame, picture: Picture, camera: DepthCamera | None, motion: Motion, tick: Tick
    ) -> Verdict:
        """Bring the remembered positions up to date."""
        solids = self._state["solid"]
        if camera is not None:
            if self.camera is None or self.camera.frame_id != camera.frame_id:
                solids["valid"] = False
                self._pose_check = PoseCheck(frame.is_anchored)
            self.camera, self._is_anchored = camera, frame.is_anchored
        if camera is None or frame.blind or not camera.has_readings:
            verdict = self._pose_check.unseen(camera, motion, tick.now)
        else:
            verdict = self._pose_check(picture, camera, motion, tick.now)
        for correction in verdict.corrections:
            correct_places(self._state, correction)
        solids["valid"] &= not verdict.are_void
        return verdict

    def _is_cut(
        self, motion: Motion, tick: Tick, shows_nothing: bool, settings: TrackingSettings
    ) -> bool:
        """Where the stamps do not say that a frame follows the last, the pictures must."""
        longest = max(settings.image_memory, _FOLLOWING_SECONDS)
        follows = shows_nothing or (self.clock.is_stamped and tick.step <= longest)
        return motion.kind == "cut" or (motion.kind == "blank" and not follows)

    def _forget(self, tick: Tick, is_cut: bool, settings: TrackingSettings) -> None:
        """Let go of what cannot be followed into this frame."""
        seen_at = self._state["seen_at"]
        was_seen = tick.now - seen_at <= tick.step + 1e-6
        seen_at[~was_seen] -= tick.gap
        is_placed = self._state["solid"]["valid"] & self._is_anchored
        keep = tick.now - seen_at <= np.where(is_placed, settings.memory, settings.image_memory)
        self._keep(keep & is_placed & self.clock.is_stamped if is_cut else keep | was_seen)

    def _matcher(self, seen: Detections, new: Array) -> Matcher:
        tracks = self.tracks
        return Matcher(
            Side([track.node for track in tracks], [t.template for t in tracks], self._state),
            Side(seen.nodes, [node.appearance for node in seen.nodes], new),
        )

    def _look_for(
        self,
        wanted: Array,
        frame: Frame,
        camera: DepthCamera | None,
        is_recent: Array,
        drift: Array,
    ) -> Presence:
        flags = np.zeros((len(Presence._fields), len(wanted)), bool)
        if wanted.any():
            flags[:, wanted] = look_for(
                self._state[wanted], frame.rgb, camera, is_recent[wanted], drift[wanted]
            )
        return Presence(*flags)

    def _continue(
        self, seen: Detections, new: Array, owners: Array, camera: DepthCamera | None, tick: Tick
    ) -> None:
        columns = np.flatnonzero(owners >= 0)
        rows = owners[columns]
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
            self.tracks[row].see(seen.nodes[column], bool(seen.sure[column]), tick)
        old, new = self._state[rows], new[columns]
        new["bands"] += (old["bands"] - new["bands"]) * exp(-tick.step / LOOK_SECONDS)
        update_velocity(old, new, self._is_anchored, tick)
        if camera is None:
            keep_places(old, new, slice(None))
        elif self._is_anchored:
            fuse_places(old, new, camera)
        self._state[rows] = new

    def _miss(self, missed: Array, presence: Presence, frame: Frame, tick: Tick) -> None:
        if not missed.any():
            return
        state = self._state
        state["doubted_since"][~presence.empty] = tick.now
        state["missed_for"] += min(tick.step, SLOWEST_STEP) * (missed & presence.in_view)
        # A detector misses things in plain view; for a moment the picture itself vouches for them.
        coasts = presence.unchanged & (tick.now - state["seen_at"] < tick.patience)
        for row in np.flatnonzero(missed).tolist():
            track = self.tracks[row]
            track.visible = track.visible and track.id is not None and bool(coasts[row])
            if track.visible:
                x0, y0, x1, y1 = clipped(state["box"][row], frame.width, frame.height).tolist()
                track.box, track.last_seen_ns = (x0, y0, x1, y1), tick.stamp_ns

    def _start_and_confirm(
        self, seen: Detections, new: Array, owners: Array, tick: Tick
    ) -> dict[int, int]:
        """Start a track for each sure detection without one. Returns the detections' track ids."""
        born = np.flatnonzero(seen.sure & (owners < 0))
        if len(born):
            owners[born] = len(self.tracks) + np.arange(len(born))
            self.tracks += [Track(seen.nodes[column], tick) for column in born.tolist()]
            self._state = np.concatenate([self._state, new[born]])
        ids = {}
        for node, row in zip(seen.nodes, owners.tolist(), strict=True):
            if row >= 0:
                track = self.tracks[row]
                if track.id is None and track.is_confirmed(tick):
                    track.id = next(self._ids)
                if track.id is not None:
                    ids[node.id] = track.id
        return ids

    def _end_tracks(self, tick: Tick, settings: TrackingSettings) -> dict[int, EventKind]:
        """Drop the tracks that are over. Returns those that are gone; the others are lost."""
        state = self._state
        visible = np.array([track.visible for track in self.tracks], bool)
        if visible.all():
            return {}
        sure_for, sure_at = np.array([(t.sure_for, t.sure_at) for t in self.tracks]).T
        confirmed = np.array([track.id is not None for track in self.tracks])
        overdue = ~visible & (tick.now - sure_at >= tick.patience)
        gone = ~visible & (tick.now - state["doubted_since"] >= max(tick.patience, 1e-6))
        # What was briefly seen, and is not found again in plain view, was likely never there.
        is_false = state["missed_for"] > np.maximum(
            settings.image_memory, _MISSED_TO_SEEN * sure_for
        )
        keep = ~(gone | (overdue & (is_false | ~confirmed)))
        if (overdue & keep).any():
            labels = np.array([track.node.label for track in self.tracks], object)
            keep[overdue] &= ~are_taken(state["solid"], labels, overdue, visible & confirmed)
        remembered = np.flatnonzero(keep & ~visible & confirmed)
        oldest_last = remembered[np.argsort(-state["seen_at"][remembered], kind="stable")]
        keep[oldest_last[settings.max_remembered :]] = False
        ended = [track.id for track in compress(self.tracks, gone) if track.id is not None]
        self._keep(keep)
        return dict.fromkeys(ended, "gone")

    def _report(
        self,
        tick: Tick,
        camera: DepthCamera | None,
        ids: dict[int, int],
        ended: dict[int, EventKind],
        verdict: Verdict,
    ) -> Update:
        confirmed = np.array([track.id is not None for track in self.tracks], bool)
        tracks = list(compress(self.tracks, confirmed.tolist()))
        solids = self._state["solid"][confirmed]
        if camera is None or not camera.has_readings:
            solids["valid"] &= ~np.array([track.visible for track in tracks], bool)
        solids["valid"] &= not verdict.are_withheld
        has_moved = self._state["moving_until"][confirmed] > tick.now
        moving = {track.id for track in compress(tracks, has_moved) if track.id is not None}
        return Update(tick, tracks, solids, ids, moving, ended, verdict)

    def _keep(self, keep: Array) -> None:
        if not keep.all():
            self.tracks, self._state = list(compress(self.tracks, keep)), self._state[keep]
