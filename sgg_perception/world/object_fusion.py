"""Folds each view's sightings into the world's objects."""

from __future__ import annotations

from math import dist

from sgg_perception.geometry.solids import centres
from sgg_perception.world.contents import Contents
from sgg_perception.world.correspondence import match
from sgg_perception.world.creep import creep
from sgg_perception.world.landmark import Landmark
from sgg_perception.world.lasting_ids import LEAST_MOVE, absorb_double, admit, retire
from sgg_perception.world.observation import Observation, Sighting
from sgg_perception.world.shape import Shape
from sgg_perception.world.support import settle
from sgg_perception.world.vacancy import seen_empty

_REST_SECONDS = 0.55
"""A new object is published once it has been seen in one place for this long."""
_GONE_SECONDS = 1.0
"""Longer than that, so that an object that is moved within the view is never gone in between."""
_PATIENCE = 150
"""The frames after which something that was glimpsed but never published is forgotten."""
_FUSED_A_FRAME, _STARTED_A_FRAME, _SETTLED_A_FRAME = 3, 8, 2
"""Objects take turns at the costly work, so that a crowd costs little more than a few do."""
_TAUGHT_VOTE, _PARTIAL_VOTE = 10.0, 0.5


class ObjectFusion:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._unpublished: list[Landmark] = []

    def __call__(self, view: Observation, links: dict[int, Landmark]) -> None:
        """`links` holds the object of each of the camera's nodes, and is brought up to date."""
        contents, sightings = self._contents, view.sightings
        nearby = contents.object_index.near(view.bounds)
        matched, replaced = match(sightings, nearby, links)
        flags = seen_empty(view, nearby).tolist()
        empty = {landmark for landmark, flag in zip(nearby, flags, strict=True) if flag}

        at_rest, started = [], 0
        for row, sighting in enumerate(sightings):
            landmark = matched.get(row)
            if landmark and landmark in empty and _has_left(landmark, sighting):
                landmark = None
            may_start = view.is_trusted and not sighting.is_moving and started < _STARTED_A_FRAME
            if landmark is None and may_start:
                landmark, started = self._start(sighting, view), started + 1
            if landmark is not None:
                # A sliver, or a mask that spills, does not part a node from its object.
                shown = links.get(sighting.node.id)
                if landmark.id or shown is None or shown in empty or not shown.is_in_place:
                    links[sighting.node.id] = landmark
                self._see(landmark, sighting, view)
                if not sighting.is_moving:
                    at_rest.append((landmark, sighting))
        for landmark in nearby:
            is_missed = landmark.last_update < contents.updates
            if is_missed and (landmark in empty or (landmark in replaced and view.is_trusted)):
                landmark.empty_for += view.seconds
            elif is_missed:
                landmark.empty_for = max(landmark.empty_for - view.seconds / 4, 0.0)

        at_rest.sort(key=lambda pair: pair[0].fused_update)
        for landmark, sighting in at_rest[: max(_FUSED_A_FRAME - started, 1)]:
            if landmark.status == "present" and landmark.fused_update < contents.updates:
                self._fuse(landmark, sighting, view)
                if landmark.id:
                    settle(contents, landmark)
                    links[sighting.node.id] = absorb_double(contents, landmark)
        shown_ids = {landmark.id for landmark in matched.values()}
        for landmark, sighting in at_rest:
            if not landmark.id:
                landmark.seen_with |= shown_ids
            if not landmark.id and landmark.seen_for >= _REST_SECONDS:
                landmark.label = landmark.elected()
                known = absorb_double(contents, landmark)
                links[sighting.node.id] = known if known.id else admit(contents, known, nearby)
        self._wait_for_those_under_way(nearby, sightings, links)
        self._tidy(nearby)

    def _start(self, sighting: Sighting, view: Observation) -> Landmark:
        landmark = Landmark(
            sighting.look,
            score=sighting.node.score,
            contrast=sighting.contrast,
            first_seen_ns=view.frame.stamp_ns,
            first_update=self._contents.updates,
        )
        self._fuse(landmark, sighting, view)
        landmark.label = sighting.node.label
        self._unpublished.append(landmark)
        return landmark

    def _see(self, landmark: Landmark, sighting: Sighting, view: Observation) -> None:
        node = sighting.node
        landmark.last_update, landmark.last_seen_ns = self._contents.updates, view.frame.stamp_ns
        landmark.empty_for = 0.0
        landmark.seen_for = 0.0 if sighting.is_moving else landmark.seen_for + view.seconds
        weight = node.score * (1.0 if sighting.is_whole else _PARTIAL_VOTE) * 10 * view.seconds
        landmark.vote(node.label, weight * (_TAUGHT_VOTE if node.source == "taught" else 1.0))
        self._contents.touch("object", landmark.id)
        if shift := creep(landmark, sighting, view):
            landmark.is_guessed, landmark.fused_update, landmark.seen_for = True, 0, 0.0
            landmark.crept += shift

    def _fuse(self, landmark: Landmark, sighting: Sighting, view: Observation) -> None:
        contents = self._contents
        if landmark.is_guessed:
            landmark.shape, landmark.is_guessed = Shape(), False
        landmark.shape.carve(view.camera, sighting.outline)
        landmark.add_points(view.points_of(sighting))
        landmark.views += 1
        share = 1 / min(landmark.views, 20)
        landmark.score += share * (sighting.node.score - landmark.score)
        if sighting.is_whole or not landmark.was_whole:
            landmark.look.learn(sighting.look, share)
            landmark.contrast += share * (sighting.contrast - landmark.contrast)
        landmark.was_whole |= sighting.is_whole
        portrait = landmark.portrait.or_better(view.frame.rgb, sighting.outline, sighting.is_whole)
        if portrait is not landmark.portrait:
            landmark.portrait = portrait
            contents.touch("picture", landmark.id)
        landmark.placed_by, landmark.placed_at = view.source, view.update.tick.now
        landmark.fused_update = contents.updates
        contents.put(landmark)
        contents.touch("points", landmark.id)
        if landmark.votes and (label := landmark.elected()) != landmark.label:
            landmark.label = label
            if landmark.id:
                contents.record("renamed", landmark)
        if landmark.id and abs(landmark.crept) > LEAST_MOVE:
            landmark.crept = 0
            contents.record("moved", landmark)

    def _wait_for_those_under_way(
        self, nearby: list[Landmark], sightings: list[Sighting], links: dict[int, Landmark]
    ) -> None:
        """An object is not gone while something like it is in view, and has yet to come to rest."""
        looks = [
            sighting.look
            for sighting in sightings
            if sighting.is_moving or not ((known := links.get(sighting.node.id)) and known.id)
        ]
        for landmark in nearby if looks else ():
            if landmark.empty_for and any(map(landmark.look.is_like, looks)):
                landmark.empty_for = min(landmark.empty_for, _GONE_SECONDS / 4)

    def _tidy(self, nearby: list[Landmark]) -> None:
        contents = self._contents
        published = [each for each in nearby if each.id and each.status == "present"]
        for landmark in published:
            if landmark.empty_for >= _GONE_SECONDS and landmark.status == "present":
                retire(contents, landmark)
        for landmark in sorted(published, key=lambda each: each.settled_update)[:_SETTLED_A_FRAME]:
            if landmark.status == "present":
                settle(contents, landmark)
        for landmark in self._unpublished:
            is_stale = landmark.empty_for or contents.updates - landmark.last_update > _PATIENCE
            if is_stale and not landmark.id:
                contents.drop(landmark)
        self._unpublished = [e for e in self._unpublished if not e.id and e.status == "present"]


def _has_left(landmark: Landmark, sighting: Sighting) -> bool:
    """With its old points seen through, a whole sighting beside them is at a new place."""
    shift = dist(centres(sighting.solid)[:2], landmark.measured[:2])
    return sighting.is_whole and shift > LEAST_MOVE and not landmark.is_guessed
