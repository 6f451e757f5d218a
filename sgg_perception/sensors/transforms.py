"""tf2's transform tree, without ROS, so that the node and bags share it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from math import hypot, isfinite
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from sgg_perception.errors import InputError
from sgg_perception.sensors.stamps import JUMP_NS, SECOND_NS, stamp_to_ns

HISTORY_NS = 10 * SECOND_NS
Matrix = NDArray[np.float64]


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


@lru_cache(maxsize=256)  # Most links are static, and `Rotation` is slow to make.
def _matrix(link: _Link) -> Matrix:
    rotation = Rotation.from_quat(link.before.quaternion)
    if link.ratio:
        turn = rotation.inv() * Rotation.from_quat(link.after.quaternion)
        rotation = rotation * Rotation.from_rotvec(turn.as_rotvec() * link.ratio)
    start = np.array(link.before.translation)
    matrix = np.eye(4)
    matrix[:3, :3] = rotation.as_matrix()
    matrix[:3, 3] = start + link.ratio * (link.after.translation - start)
    return matrix


class _History:
    """One frame's samples, in a run for each clock that stamps them.

    A stamp far behind the others begins a second run. It may be a looping bag, one bad stamp or a
    second publisher: only later samples tell, so the first run is kept until it has fallen silent.
    """

    def __init__(self, sample: _Sample) -> None:
        self._current = [sample]
        self._former: list[_Sample] = []
        self._switched_at_ns = sample.stamp_ns

    @property
    def latest(self) -> _Sample:
        return self._current[-1]

    def add(self, sample: _Sample) -> None:
        stamp_ns, run = sample.stamp_ns, self._current
        if len(run) > 1 and run[-2].stamp_ns < stamp_ns <= run[-1].stamp_ns - JUMP_NS:
            run.pop()  # It was a lone stamp from the future.
        step_ns = stamp_ns - run[-1].stamp_ns
        resumes = self._former and abs(stamp_ns - self._former[-1].stamp_ns) < JUMP_NS
        if step_ns <= -JUMP_NS or (resumes and step_ns >= JUMP_NS):
            self._current, self._former = self._former if resumes else [], run
            self._switched_at_ns, run = stamp_ns, self._current
        elif stamp_ns - self._switched_at_ns > JUMP_NS:
            self._former = []
        index = _first_from(run, stamp_ns)
        repeated = index < len(run) and run[index].stamp_ns == stamp_ns
        run[index : index + repeated] = [sample]
        if len(run) > 1:  # By the last but one, as the last may yet prove to be from the future.
            del run[: _first_from(run, run[-2].stamp_ns - HISTORY_NS)]

    def at(self, stamp_ns: int, slack_ns: int) -> _Link | str:
        """The link at a stamp, or else when it is known."""
        runs = filter(None, (self._current, self._former))
        run = min(runs, key=lambda run: abs(run[-1].stamp_ns - stamp_ns))
        first, last = run[0].stamp_ns, run[-1].stamp_ns
        if not first - slack_ns <= stamp_ns <= last + slack_ns:
            return f"known only from {first / 1e9:.3f} to {last / 1e9:.3f} s"
        link = _interpolate(run, min(max(stamp_ns, first), last))
        before, after = link.before.stamp_ns, link.after.stamp_ns
        if after - before > HISTORY_NS:
            return f"not known between {before / 1e9:.3f} and {after / 1e9:.3f} s"
        return link


def frame_name(frame_id: str) -> str:
    """A frame's name without ROS 1's leading slash."""
    return frame_id.removeprefix("/")


def frames_differ(first: str, second: str) -> bool:
    """A message that names no frame is taken to be in that of the others."""
    return bool(first and second) and frame_name(first) != frame_name(second)


class TransformBuffer:
    """Static transforms, and the last ten seconds of dynamic ones. It is thread-safe.

    Like tf2, it interpolates and never extrapolates. Unlike tf2, stamp 0 does not mean "the
    latest": a pose from another moment would put objects in the wrong place.
    """

    def __init__(self) -> None:
        self._static: dict[str, _Sample] = {}
        self._dynamic: dict[str, _History] = {}
        self._invalid: set[str] = set()
        self._lock = Lock()

    def add(self, message: Any, static: bool = False, arrival_ns: int = 0) -> None:
        """Take a `TFMessage`. A transform without a stamp holds at the time of its arrival."""
        with self._lock:
            for stamped in message.transforms:
                child = frame_name(stamped.child_frame_id)
                sample = _read_sample(stamped, arrival_ns)
                if not _is_valid(child, sample):
                    self._invalid.add(child)
                elif static:
                    self._dynamic.pop(child, None)
                    self._static[child] = sample
                elif child in self._dynamic:
                    self._dynamic[child].add(sample)
                else:
                    self._static.pop(child, None)
                    self._dynamic[child] = _History(sample)

    def can_lookup(self, target: str, source: str, stamp_ns: int | None) -> bool:
        """Whether `lookup` would succeed."""
        try:
            self._path(target, source, stamp_ns)
        except TransformError:
            return False
        return True

    def lookup(self, target: str, source: str, stamp_ns: int | None, slack_ns: int = 0) -> Matrix:
        """The 4 x 4 matrix that takes points from `source` to `target` at a stamp.

        None takes the latest of each link, which shows how a camera is mounted but not where it is.
        A stamp that is itself unsure by `slack_ns` may lie that far outside what is known.
        """
        target_links, source_links = self._path(target, source, stamp_ns, slack_ns)
        return np.asarray(np.linalg.inv(_compose(target_links)) @ _compose(source_links))

    def fixed_ancestors(self, frame: str) -> Iterator[str]:
        """The frames above this one that it is bolted to, from its parent upwards."""
        seen = {frame := frame_name(frame)}
        while (sample := self._static.get(frame)) and (frame := sample.parent) not in seen:
            seen.add(frame)
            yield frame

    def descendants(self, frame: str, word: str) -> list[str]:
        """The frames below this one that have a word in their names."""
        frame = frame_name(frame)
        with self._lock:
            children = sorted(
                c for c in {*self._static, *self._dynamic} - {frame} if word in c.lower()
            )
            return [child for child in children if frame in self._ancestors(child, None)[0]]

    def _path(
        self, target: str, source: str, stamp_ns: int | None, slack_ns: int = 0
    ) -> tuple[list[_Link], list[_Link]]:
        """The links from each frame up to their nearest common ancestor."""
        with self._lock:
            above_target, target_end = self._ancestors(frame_name(target), stamp_ns, slack_ns)
            above_source, source_end = self._ancestors(frame_name(source), stamp_ns, slack_ns)
        for frame, links in above_source.items():
            if frame in above_target:
                return above_target[frame], links
        reason = source_end or target_end or "nothing on /tf or /tf_static connects them"
        when = "" if stamp_ns is None else f" at {stamp_ns / 1e9:.3f} s"
        raise TransformError(f"no transform from {source!r} to {target!r}{when}: {reason}")

    def _ancestors(
        self, frame: str, stamp_ns: int | None, slack_ns: int = 0
    ) -> tuple[dict[str, list[_Link]], str]:
        """Each frame above this one with the links to it, and what ended the walk early."""
        ancestors: dict[str, list[_Link]] = {}
        links: list[_Link] = []
        while frame not in ancestors:
            ancestors[frame] = links
            link: _Link | str
            if frame in self._static:
                link = _Link(self._static[frame], self._static[frame])
            elif history := self._dynamic.get(frame):
                link = history.at(
                    history.latest.stamp_ns if stamp_ns is None else stamp_ns, slack_ns
                )
            elif frame in self._invalid:
                link = "invalid: it needs a parent, finite numbers and a quaternion other than 0"
            else:
                return ancestors, ""
            if isinstance(link, str):
                return ancestors, f"the pose of {frame!r} is {link}"
            links, frame = [*links, link], link.before.parent
        return ancestors, f"the transforms form a loop through {frame!r}"


def _read_sample(stamped: Any, arrival_ns: int) -> _Sample:
    shift, turn = stamped.transform.translation, stamped.transform.rotation
    return _Sample(
        stamp_to_ns(stamped.header.stamp) or arrival_ns,
        frame_name(stamped.header.frame_id),
        (shift.x, shift.y, shift.z),
        (turn.x, turn.y, turn.z, turn.w),
    )


def _is_valid(child: str, sample: _Sample) -> bool:
    """Quaternions are often typed with two digits. `Rotation` normalises them."""
    named = bool(child and sample.parent) and child != sample.parent
    return named and 0.5 < hypot(*sample.quaternion) < 2.01 and isfinite(sum(sample.translation))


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


def _compose(links: list[_Link]) -> Matrix:
    matrix = np.eye(4)
    for link in links:
        matrix = _matrix(link) @ matrix
    return matrix
