"""The world as its users see it. Every method may be called from any thread."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence, Set
from math import dist, isfinite
from threading import RLock

import numpy as np

from sgg_perception.errors import InputError
from sgg_perception.geometry.projection import Array
from sgg_perception.teaching.label_rules import clean_label
from sgg_perception.world import facing, finding
from sgg_perception.world.contents import Contents
from sgg_perception.world.corrections import follow
from sgg_perception.world.free_places import free_places
from sgg_perception.world.landmark import Landmark
from sgg_perception.world.level_fusion import fuse_levels
from sgg_perception.world.links import Links, steady
from sgg_perception.world.object_fusion import ObjectFusion
from sgg_perception.world.observation import Observation
from sgg_perception.world.support import settle
from sgg_perception.world.upright_box import bottom_of
from sgg_perception.world_state import FacingPose, FreePlace, WorldEvent, WorldObject, WorldState

MOST_RESULTS = 10_000
_FURTHEST = 1e8
"""Metres. No frame on Earth has greater coordinates."""
_MOST_CAMERAS = 64


class World:
    """Methods that take an id raise `InputError` if no object has it."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.lock = RLock()
        self.possible_labels: Callable[[], Collection[str]] = tuple
        """What objects can be called. If it names any, `find` refuses other labels."""
        self._fuse_objects = ObjectFusion(contents)
        self._links: dict[str, tuple[int, Links, Array]] = {}
        """For each camera, its epoch, the object of each node, and the drift not followed."""

    def update(self, view: Observation) -> None:
        contents, verdict = self.contents, view.update.verdict
        with self.lock:
            links, lag = self._links_of(view)
            for correction in verdict.corrections:
                lag += follow(contents, view, correction)
            if not verdict.are_void:
                contents.updates += 1
                contents.stamp_ns = view.frame.stamp_ns
                contents.eye = tuple(view.camera.origin.tolist())
                fuse_levels(contents, view)
                self._fuse_objects(view, links)
            contents.catalogue.keep_up()

    def steady(
        self, source: tuple[str, int], ids: Sequence[int], solids: Array, moving: Set[int]
    ) -> dict[int, int | None]:
        """As `links.steady`, for the nodes of one camera and epoch."""
        with self.lock:
            epoch, links, lag = self._links.get(source[0], (0, {}, np.zeros(3)))
            links = links if epoch == source[1] else {}
            return steady(self.contents, links, ids, solids, moving, lag)

    def state(self) -> WorldState:
        with self.lock:
            contents = self.contents
            there = [each.state() for each in contents.objects.values() if each.status != "gone"]
            return WorldState(
                contents.frame,
                contents.stamp_ns,
                tuple(each for each in there if not each.part_of),
                tuple(level.state() for level in contents.surfaces.values()),
                tuple(each for each in there if each.part_of),
            )

    def events(self, after: int = 0) -> dict[int, WorldEvent]:
        """The latest changes, by their rising numbers."""
        with self.lock:
            history = self.contents.history
            first = max(after, self.contents.last_event - len(history)) + 1
            return {n: history[n] for n in range(first, self.contents.last_event + 1)}

    def get(self, object_id: int) -> WorldObject:
        """It may be gone, and has another id if it was merged."""
        with self.lock:
            return self._landmark(object_id).state()

    def object_of(self, camera: str, node_id: int, epoch: int = 0) -> WorldObject | None:
        """What a node of a camera's graph shows. None while it is new or in motion."""
        with self.lock:
            current, links, _ = self._links.get(camera, (epoch, {}, None))
            if epoch and epoch != current:
                raise InputError(f"epoch {epoch} is over: take the id from a newer graph")
            landmark = self.contents.resolve(links[node_id].id) if node_id in links else None
            return landmark.state() if landmark else None

    def find(
        self,
        label: str = "",
        *,
        colour: str = "",
        on: int = 0,
        like: int = 0,
        part_of: int = 0,
        near: Sequence[float] | None = None,
        radius: float = 0.0,
        gone: bool = False,
        limit: int = 100,
    ) -> list[WorldObject]:
        """The objects that fit all that is given, nearest first to `near` or else to the camera.

        `on`, `like` and `part_of` are ids. With `gone`, those that are gone follow, at their last
        places. Parts are found only by a label, by `part_of`, or as like another part.
        """
        _check_lengths(radius=radius)
        _check_limit(limit)
        with self.lock:
            if label := label.strip():
                label = finding.meant_label(label, self.contents.labels, self.possible_labels())
            found = self.contents.catalogue.find(
                label=label,
                colour=colour.strip() and finding.meant_colour(colour),
                on=on and self._landmark(on).id,
                part_of=part_of and self._landmark(part_of).id,
                like=self._landmark(like) if like else None,
                near=self.contents.eye if near is None else _checked_point(near),
                radius=radius,
                gone=gone,
                limit=limit,
            )
            return [each.state() for each in found]

    def free_places(
        self,
        footprint: Sequence[float],
        *,
        on: int = 0,
        surface: int = 0,
        margin: float = 0.03,
        near: Sequence[float] | None = None,
        limit: int = 10,
    ) -> list[FreePlace]:
        """Where a length and width fit on the object `on`, or on one `surface`, at any yaw.

        The nearest to `near` comes first, or else the roomiest.
        """
        if len(footprint) != 2:
            raise InputError(f"a footprint is a length and a width, not {footprint!r}")
        length, width = footprint
        _check_lengths(length=length, width=width, margin=margin)
        _check_limit(limit)
        if bool(on) == bool(surface):
            raise InputError("name either the object to place on, or a surface")
        centre = None if near is None else _checked_point(near)[:2]
        with self.lock:
            contents = self.contents
            if on:
                base = self._landmark(on)
                levels = [each for each in contents.surfaces.values() if each.owner == base.id]
                if not levels:
                    raise InputError(f"no level top of {base.label} #{base.id} has been seen")
            elif surface in contents.surfaces:
                levels = [contents.surfaces[surface]]
            else:
                raise InputError(f"there is no surface {surface} in the world")
            places = [
                place
                for level in levels
                for place in free_places(contents, level, (length, width), margin, centre, limit)
            ]
        places.sort(key=lambda p: dist(p.position[:2], centre) if centre else -p.clearance)
        return places[:limit]

    def facing_poses(
        self,
        object_id: int,
        *,
        distance: float = 0.6,
        robot_radius: float = 0.35,
        near: Sequence[float] | None = None,
        limit: int = 5,
    ) -> list[FacingPose]:
        """Where a robot that is at `near`, or else at the camera, can go to face an object.

        The best comes first: it is as close to `distance` from the object as the furniture allows.
        """
        _check_lengths(distance=distance, robot_radius=robot_radius)
        if max(distance, robot_radius) > facing.FURTHEST:
            raise InputError(f"distance and robot_radius can be at most {facing.FURTHEST:g} metres")
        _check_limit(limit)
        with self.lock:
            start = self.contents.eye if near is None else _checked_point(near)
            target = self._landmark(object_id)
            if target.status == "held":
                raise InputError(f"{target.label} #{target.id} is held, and so has no place")
            return facing.facing_poses(self.contents, target, distance, robot_radius, start, limit)

    def points(self, object_id: int) -> Array:
        """n x 3: the sides of an object that have been seen."""
        with self.lock:
            return self._landmark(object_id).shape.points.copy()

    def picture(self, object_id: int) -> bytes:
        """A JPEG of its best view, up to 96 pixels a side."""
        with self.lock:
            return self._landmark(object_id).portrait.jpeg

    def remove(self, object_id: int) -> WorldObject:
        """Forget an object. If it is seen again, it gets a new id."""
        with self.lock:
            landmark = self._landmark(object_id)
            self.contents.record("removed", landmark)
            self.contents.drop(landmark)
            return landmark.state()

    def rename(self, object_id: int, label: str) -> WorldObject:
        """Give one object a label that stays, whatever the cameras say."""
        label = clean_label(label)
        with self.lock:
            landmark = self._landmark(object_id)
            landmark.label, landmark.is_renamed = label, True
            self.contents.record("renamed", landmark)
            return landmark.state()

    def hold(self, object_id: int) -> WorldObject:
        """The robot has picked it up. It rests on nothing, and is not missed at its place."""
        with self.lock:
            landmark = self._landmark(object_id)
            if landmark.status != "held":
                landmark.on = landmark.surface = landmark.part_of = None
                landmark.inside = False
                self.contents.set_status(landmark, "held")
                self.contents.record("held", landmark)
            return landmark.state()

    def put_down(self, object_id: int, position: Sequence[float]) -> WorldObject:
        """The robot has put the middle of its underside at `position`, as of a `FreePlace`."""
        if len(target := _checked_point(position)) != 3:
            raise InputError("the position must have x, y and z")
        with self.lock:
            contents, landmark = self.contents, self._landmark(object_id)
            if landmark.status != "held":
                raise InputError(f"{landmark.label} #{landmark.id} is not held")
            shift = np.subtract(target, (*landmark.box[:2], bottom_of(landmark.box)))
            landmark.shape.points = landmark.shape.points + shift
            landmark.refit()
            landmark.is_guessed, landmark.last_update = True, contents.updates
            landmark.watched = {}
            contents.set_status(landmark, "present")
            settle(contents, landmark)
            contents.touch("points", landmark.id)
            contents.record("put_down", landmark)
            return landmark.state()

    def _landmark(self, object_id: int) -> Landmark:
        if (landmark := self.contents.resolve(object_id)) is None:
            raise InputError(f"there is no object {object_id} in the world")
        return landmark

    def _links_of(self, view: Observation) -> tuple[Links, Array]:
        camera, epoch = view.source
        before, links, lag = self._links.pop(camera, (epoch, {}, np.zeros(3)))
        ids = {track.id for track in view.update.tracks} if before == epoch else set()
        links = {node: each for node, each in links.items() if node in ids}
        self._links[camera] = epoch, links, lag
        if len(self._links) > _MOST_CAMERAS:
            del self._links[next(iter(self._links))]
        return links, lag


def _checked_point(point: Sequence[float]) -> tuple[float, ...]:
    if len(point) not in (2, 3) or not all(abs(axis) < _FURTHEST for axis in point):
        raise InputError(f"a point is x, y and perhaps z in metres, not {list(point)}")
    return tuple(map(float, point))


def _check_lengths(**lengths: float) -> None:
    for name, length in lengths.items():
        if not (isfinite(length) and length >= 0):
            raise InputError(f"{name} must be 0 or more metres, not {length:g}")


def _check_limit(limit: int) -> None:
    if not 1 <= limit <= MOST_RESULTS:
        raise InputError(f"limit must be 1 to {MOST_RESULTS:,}, not {limit}")
