"""tf2's transform tree, without ROS, so that the node and bags share it."""

from __future__ import annotations

from bisect import bisect_left
from math import hypot, isfinite
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from sgg_perception.errors import InputError
from sgg_perception.sensors.stamps import stamp_to_ns

HISTORY_NS = 10_000_000_000
JUMP_NS = 1_000_000_000
"""A stamp this far back is a new run of the clock, not a late message."""


class TransformError(InputError):
    """There is no transform between two frames at a stamp."""


class _Sample(NamedTuple):
    stamp_ns: int
    parent: str
    translation: tuple[float, float, float]
    quaternion: tuple[float, float, float, float]


class _Link(NamedTuple):
    """A frame's pose in its parent, `ratio` of the way between two samples."""

    before: _Sample
    after: _Sample
    ratio: float = 0.0

    def matrix(self) -> NDArray[np.float64]:
        rotation = Rotation.from_quat(self.before.quaternion)
        if self.ratio:
            turn = rotation.inv() * Rotation.from_quat(self.after.quaternion)
            rotation = rotation * Rotation.from_rotvec(turn.as_rotvec() * self.ratio)
        start = np.array(self.before.translation)
        matrix = np.eye(4)
        matrix[:3, :3] = rotation.as_matrix()
        matrix[:3, 3] = start + self.ratio * (self.after.translation - start)
        return matrix


def frame_name(frame_id: str) -> str:
    """A frame's name without ROS 1's leading slash."""
    return frame_id.removeprefix("/")


class TransformBuffer:
    """Static transforms, and the last ten seconds of dynamic ones. It is thread-safe.

    Like tf2, it interpolates and never extrapolates. Unlike tf2, stamp 0 does not mean "the
    latest": a pose from another moment would put objects in the wrong place.
    """

    def __init__(self) -> None:
        self._static: dict[str, _Sample] = {}
        self._dynamic: dict[str, list[_Sample]] = {}
        self._lock = Lock()

    def add(self, message: Any, static: bool = False) -> None:
        """Take a `TFMessage`. Transforms that tf2 would ignore as invalid are ignored."""
        with self._lock:
            for stamped in message.transforms:
                child, sample = frame_name(stamped.child_frame_id), _read_sample(stamped)
                if not _is_valid(child, sample):
                    continue
                if static:
                    self._dynamic.pop(child, None)
                    self._static[child] = sample
                else:
                    self._static.pop(child, None)
                    self._insert(child, sample)

    def can_lookup(self, target: str, source: str, stamp_ns: int) -> bool:
        """Whether `lookup` would succeed."""
        try:
            self._path(target, source, stamp_ns)
        except TransformError:
            return False
        return True

    def lookup(self, target: str, source: str, stamp_ns: int) -> NDArray[np.float64]:
        """The 4 x 4 matrix that takes points from `source` to `target` at a stamp."""
        target_links, source_links = self._path(target, source, stamp_ns)
        return np.asarray(np.linalg.inv(_compose(target_links)) @ _compose(source_links))

    def _insert(self, child: str, sample: _Sample) -> None:
        history = self._dynamic.get(child)
        if history and history[-1].stamp_ns - sample.stamp_ns >= JUMP_NS:
            self._dynamic.clear()
        history = self._dynamic.setdefault(child, [])
        index = _first_from(history, sample.stamp_ns)
        repeated = index < len(history) and history[index].stamp_ns == sample.stamp_ns
        history[index : index + repeated] = [sample]
        del history[: _first_from(history, history[-1].stamp_ns - HISTORY_NS)]

    def _path(self, target: str, source: str, stamp_ns: int) -> tuple[list[_Link], list[_Link]]:
        """The links from each frame up to their nearest common ancestor."""
        with self._lock:
            above_target, target_end = self._ancestors(frame_name(target), stamp_ns)
            above_source, source_end = self._ancestors(frame_name(source), stamp_ns)
        for frame, links in above_source.items():
            if frame in above_target:
                return above_target[frame], links
        reason = source_end or target_end or "nothing on /tf or /tf_static connects them"
        raise TransformError(
            f"no transform from {source!r} to {target!r} at {stamp_ns / 1e9:.3f} s: {reason}"
        )

    def _ancestors(self, frame: str, stamp_ns: int) -> tuple[dict[str, list[_Link]], str]:
        """Each frame above this one with the links to it, and what ended the walk early."""
        ancestors: dict[str, list[_Link]] = {}
        links: list[_Link] = []
        while frame not in ancestors:
            ancestors[frame] = links
            if frame in self._static:
                link = _Link(self._static[frame], self._static[frame])
            elif history := self._dynamic.get(frame):
                first, last = history[0].stamp_ns, history[-1].stamp_ns
                if not first <= stamp_ns <= last:
                    span = f"from {first / 1e9:.3f} to {last / 1e9:.3f} s"
                    return ancestors, f"the pose of {frame!r} is known only {span}"
                link = _interpolate(history, stamp_ns)
            else:
                return ancestors, ""
            links, frame = [*links, link], link.before.parent
        return ancestors, f"the transforms form a loop through {frame!r}"


def _read_sample(stamped: Any) -> _Sample:
    shift, turn = stamped.transform.translation, stamped.transform.rotation
    return _Sample(
        stamp_to_ns(stamped.header.stamp),
        frame_name(stamped.header.frame_id),
        (shift.x, shift.y, shift.z),
        (turn.x, turn.y, turn.z, turn.w),
    )


def _is_valid(child: str, sample: _Sample) -> bool:
    named = bool(child and sample.parent) and child != sample.parent
    unit = abs(hypot(*sample.quaternion) ** 2 - 1) < 0.01
    return named and unit and isfinite(sum(sample.translation))


def _first_from(history: list[_Sample], stamp_ns: int) -> int:
    return bisect_left(history, stamp_ns, key=lambda sample: sample.stamp_ns)


def _interpolate(history: list[_Sample], stamp_ns: int) -> _Link:
    index = _first_from(history, stamp_ns)
    after = history[index]
    if after.stamp_ns == stamp_ns:
        return _Link(after, after)
    before = history[index - 1]
    if before.parent != after.parent:
        return _Link(before, before)
    return _Link(before, after, (stamp_ns - before.stamp_ns) / (after.stamp_ns - before.stamp_ns))


def _compose(links: list[_Link]) -> NDArray[np.float64]:
    matrix = np.eye(4)
    for link in links:
        matrix = link.matrix() @ matrix
    return matrix
