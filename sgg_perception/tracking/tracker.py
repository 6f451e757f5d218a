"""The objects of one camera, from frame to frame."""

from __future__ import annotations

from itertools import compress, count
from typing import NamedTuple

import numpy as np

from sgg_perception.boxes import same_object
from sgg_perception.config.scene import TrackingSettings
from sgg_perception.detections import Detections
from sgg_perception.frame import Frame
from sgg_perception.geometry.projection import Array, DepthCamera
from sgg_perception.graph import UNKNOWN, EventKind
from sgg_perception.tracking.association import Matcher, Side
from sgg_perception.tracking.clock import DEADLINE, Tick
from sgg_perception.tracking.motion import Motion, MotionEstimator
from sgg_perception.tracking.presence import Presence, look_for
from sgg_perception.tracking.state import (
    STATE,
    VELOCITY_SECONDS,
    clipped,
    describe,
    merged,
    projected_boxes,
)
from sgg_perception.tracking.track import Track

_NOMINAL_STEP = 0.1
"""The seconds assumed between frames whose stamps are equal."""


class Update(NamedTuple):
    """The confirmed tracks after a frame."""

    tick: Tick
    tracks: list[Track]
    solids: Array
    """One for each track; not valid where it has no position to publish."""
    ids: dict[int, int]
    """The track of each sighting, by their ids."""
    moving: set[int]
    """The ids of those that have lately moved, other than with the whole picture."""
    ended: dict[int, EventKind]


class Tracker:
    """Keeps `tracks` and `_state` row for row."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self.tick: Tick | None = None
        self.camera: DepthCamera | None = None
        """That of the last frame that gave positions."""
        self._state: Array = np.zeros(0, STATE)
        self._ids = count(1)
        self._motion = MotionEstimator()
        self._is_anchored = False
        """Whether positions come with a pose, and so outlast the camera's moves."""
        self._pose_when_moved: Array = np.eye(4)
        self._ended: dict[int, EventKind] = {}

    def can_follow(self, frame: Frame) -> bool:
        """False once the clock has jumped back."""
        return self.tick is None or frame.stamp_ns >= self.tick.stamp_ns

    def update(
        self, seen: Detections, frame: Frame, camera: DepthCamera | None, settings: TrackingSettings
    ) -> Update:
        """Take the next frame, which it `can_follow`."""
        self._ended = {}
        tick, motion = self._advance(frame, camera, settings)
        new = describe(seen, frame.rgb, camera, tick.now)
        is_fresh = tick.now - tick.step - self._state["seen_at"] <= settings.image_memory
        expected = self._predict(motion, tick, camera, is_fresh)

        owners = np.full(len(new), -1)
        matcher = None
        if self.tracks and seen.nodes:
            matcher = Matcher(
                Side(
                    [t.node for t in self.tracks], [t.appearance for t in self.tracks], self._state
                ),
                Side(seen.nodes, [node.appearance for node in seen.nodes], new),
            )
            guesses = [clipped(boxes, frame.width, frame.height) for boxes in expected]
            margin = frame.width * (0.005 + 0.03 * min(tick.step, 1.0))
            priority = np.array([track.priority for track in self.tracks])
            rows, columns = matcher.by_place(guesses, is_fresh, priority, seen.sure, margin)
            owners[columns] = rows
        missed = np.ones(len(self.tracks), bool)
        missed[owners[owners >= 0]] = False
        presence = self._look_for(missed, frame, camera, is_fresh)
        vacated, unclaimed = presence.empty | presence.changed, seen.sure & (owners < 0)
        if matcher is not None and vacated.any() and unclaimed.any():
            rows, columns = matcher.by_look(vacated, unclaimed)
            owners[columns], missed[rows] = rows, False
            self._state["box"][rows], self._state["velocity"][rows] = new["box"][columns], 0
            self._state["solid"]["valid"][rows] = False
            self._state["moving_until"][rows] = tick.now + 2 * DEADLINE

        self._continue(seen, new, owners, camera, tick)
        self._miss(missed, presence, frame, tick)
        born = np.flatnonzero(seen.sure & (owners < 0))
        if len(born):
            owners[born] = len(self.tracks) + np.arange(len(born))
            self.tracks += [Track(seen.nodes[column], tick) for column in born.tolist()]
            self._state = np.concatenate([self._state, new[born]])
        return self._conclude(seen, owners, camera, tick, settings)

    def _advance(
        self, frame: Frame, camera: DepthCamera | None, settings: TrackingSettings
    ) -> tuple[Tick, Motion]:
        """Move the clock on, and let go of what cannot be followed into this frame."""
        motion, last = self._motion(frame.rgb), self.tick
        elapsed = (frame.stamp_ns - last.stamp_ns) / 1e9 if last else 0.0
        step = elapsed or _NOMINAL_STEP
        # Where the stamps do not say that a frame follows the last, the pictures must.
        follows = 0 < elapsed <= max(settings.image_memory, 1.5)
        is_cut = motion.kind == "cut" or (motion.kind == "blank" and not follows)
        now = last.now + step if last else 0.0
        # Nothing came before the first frame of a scene, so nothing in it is worth doubting.
        self.tick = Tick(now, max(step, 1.0) if is_cut else step, frame.stamp_ns)

        self._follow_pose(frame, camera, motion)
        unseen_for = now - self._state["seen_at"]
        is_placed = self._state["solid"]["valid"] & self._is_anchored
        keep = unseen_for <= np.where(is_placed, settings.memory, settings.image_memory)
        keep |= (unseen_for <= step + 1e-6) & (not is_cut)
        if is_cut:
            keep &= is_placed & (elapsed > 0)
        self._keep(keep)
        return self.tick, motion

    def _follow_pose(self, frame: Frame, camera: DepthCamera | None, motion: Motion) -> None:
        """Positions in a frame that rides with the camera go stale when the picture moves."""
        rides_along = not self._is_anchored
        if camera is not None:
            if self.camera is None or self.camera.frame_id != camera.frame_id:
                self._state["solid"]["valid"] = False
                self._pose_when_moved = camera.pose
            self.camera, self._is_anchored = camera, frame.pose is not None
            rides_along = abs(camera.pose - self._pose_when_moved).max() < 1e-4
        if motion.kind in ("moved", "cut"):
            self._state["solid"]["valid"] &= not rides_along
            if camera is not None:
                self._pose_when_moved = camera.pose

    def _predict(
        self, motion: Motion, tick: Tick, camera: DepthCamera | None, is_fresh: Array
    ) -> list[Array]:
        """Carry each box into this frame. Returns that guess, and one for an object at rest."""
        state = self._state
        unseen_for = tick.now - tick.step - state["seen_at"]
        was_missed = unseen_for > 1e-6
        sides = (state["box"][:, 2:] - state["box"][:, :2]).min(1)
        is_moving = is_fresh & (np.hypot(*state["velocity"].T) > sides / 2)
        state["velocity"][was_missed & ~is_moving] = 0
        drift = state["velocity"] * min(tick.step, VELOCITY_SECONDS)
        # It went out of sight front first, so the front is further on than its last box says.
        lead = drift * was_missed[:, None] / 2
        at_rest = motion.apply(state["box"])
        state["carried"] += abs(at_rest - state["box"]).max(1, initial=0)
        state["box"] = at_rest + np.hstack([drift + lead.clip(max=0), drift + lead.clip(min=0)])
        if camera is not None:
            placed = state["solid"]["valid"]
            at_rest[placed] = projected_boxes(state, camera)[placed]
            # The picture's motion adds up errors, so the pose takes over from it.
            stale = placed & (((unseen_for > DEADLINE) & ~is_moving) | (motion.kind == "cut"))
            state["box"][stale] = at_rest[stale]
        return [state["box"], at_rest]

    def _look_for(
        self, missed: Array, frame: Frame, camera: DepthCamera | None, is_fresh: Array
    ) -> Presence:
        flags = np.zeros((len(Presence._fields), len(missed)), bool)
        if missed.any():
            flags[:, missed] = look_for(self._state[missed], frame.rgb, camera, is_fresh[missed])
        return Presence(*flags)

    def _continue(
        self, seen: Detections, new: Array, owners: Array, camera: DepthCamera | None, tick: Tick
    ) -> None:
        columns = np.flatnonzero(owners >= 0)
        rows = owners[columns]
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
            self.tracks[row].see(seen.nodes[column], bool(seen.sure[column]), tick)
        self._state[rows] = merged(self._state[rows], new[columns], camera, self._is_anchored, tick)

    def _miss(self, missed: Array, presence: Presence, frame: Frame, tick: Tick) -> None:
        if not missed.any():
            return
        state = self._state
        state["doubted_since"][~presence.empty] = tick.now
        state["missed_for"] += min(tick.step, 1.0) * (missed & presence.in_view)
        # A detector misses things in plain view; for a moment the picture itself vouches for them.
        vouched = presence.unchanged & (tick.now - state["seen_at"] < tick.patience)
        for row in np.flatnonzero(missed).tolist():
            track = self.tracks[row]
            track.visible = track.visible and bool(vouched[row]) and track.has_credit(tick)
            if track.visible:
                x0, y0, x1, y1 = clipped(state["box"][row], frame.width, frame.height).tolist()
                track.box, track.last_seen_ns = (x0, y0, x1, y1), tick.stamp_ns

    def _conclude(
        self,
        seen: Detections,
        owners: Array,
        camera: DepthCamera | None,
        tick: Tick,
        settings: TrackingSettings,
    ) -> Update:
        """Confirm new tracks, end those that are over, and report."""
        ids = {}
        for node, row in zip(seen.nodes, owners.tolist(), strict=True):
            if row >= 0:
                track = self.tracks[row]
                if track.id is None and track.is_confirmed(tick):
                    track.id = next(self._ids)
                if track.id is not None:
                    ids[node.id] = track.id
        self._hide_doubles(tick)
        self._end_tracks(tick, settings)

        confirmed = np.array([track.id is not None for track in self.tracks], bool)
        tracks = list(compress(self.tracks, confirmed.tolist()))
        solids = self._state["solid"][confirmed]
        if camera is None or not camera.has_readings:
            solids["valid"] &= ~np.array([track.visible for track in tracks], bool)
        has_moved = self._state["moving_until"][confirmed] > tick.now
        moving = {track.id for track in compress(tracks, has_moved) if track.id is not None}
        return Update(tick, tracks, solids, ids, moving, self._ended)

    def _hide_doubles(self, tick: Tick) -> None:
        """A track on lesser evidence is not shown where a surely seen one has its box."""
        is_sure = np.array([track.sure_at == tick.now for track in self.tracks], bool)
        lesser = [row for row in np.flatnonzero(~is_sure).tolist() if self.tracks[row].visible]
        if lesser and is_sure.any():
            doubled = same_object(self._state["box"][lesser], self._state["box"][is_sure]).any(1)
            for row in compress(lesser, doubled):
                self.tracks[row].visible = False

    def _end_tracks(self, tick: Tick, settings: TrackingSettings) -> None:
        state = self._state
        unseen_for = tick.now - state["seen_at"]
        visible = np.array([track.visible for track in self.tracks], bool)
        if visible.all():
            return
        sure_for, sure_at = np.array([(t.sure_for, t.sure_at) for t in self.tracks]).T
        glimpsed = np.array([track.is_glimpse for track in self.tracks])
        confirmed = np.array([track.id is not None for track in self.tracks])
        overdue = ~visible & (tick.now - sure_at >= tick.patience)
        gone = ~visible & (tick.now - state["doubted_since"] >= max(tick.patience, 1e-6))
        # What was only glimpsed, and is not found again in plain view, was likely never there.
        doubted = state["missed_for"] > np.maximum(settings.image_memory, 2 * sure_for)
        doubted |= glimpsed & (tick.now - sure_at > settings.image_memory)
        keep = ~(gone | (overdue & (doubted | ~confirmed)))
        if (overdue & keep).any():
            labels = np.array([track.node.label for track in self.tracks], object)
            keep[overdue] &= ~_is_taken(state["solid"], labels, overdue, visible & confirmed)
        remembered = np.flatnonzero(keep & ~visible & confirmed)
        oldest_last = remembered[np.argsort(unseen_for[remembered], kind="stable")]
        keep[oldest_last[settings.max_remembered :]] = False
        self._ended |= {t.id: "gone" for t in compress(self.tracks, gone) if t.id is not None}
        self._keep(keep)

    def _keep(self, keep: Array) -> None:
        if not keep.all():
            self.tracks, self._state = list(compress(self.tracks, keep)), self._state[keep]


def _is_taken(solids: Array, labels: Array, unseen: Array, visible: Array) -> Array:
    """For each unseen track, whether a visible one fills its room. One object is one node."""
    visible = visible & solids["valid"]
    own, others = solids[unseen], solids[visible]
    pad = own["tolerance"][:, None, None] / 2
    low, high = own["low"][:, None] - pad, own["high"][:, None] + pad
    other_low, other_high = others["low"] - pad, others["high"] + pad
    shared = np.maximum(np.minimum(high, other_high) - np.maximum(low, other_low), 0).prod(-1)
    volume, other_volume = (high - low).prod(-1), (other_high - other_low).prod(-1)
    # A part of a chair is that chair; an unknown thing on its seat is not.
    same_class = (labels[unseen, None] == labels[visible]) & (labels[visible] != UNKNOWN)
    fills = shared > 0.4 * np.where(same_class, volume, np.maximum(volume, other_volume))
    same_support = (shared > 0) & (
        abs(own["support_z"][:, None] - others["support_z"]) < 2 * pad[..., 0]
    )
    return np.asarray(own["valid"] & (fills | same_support).any(1))
