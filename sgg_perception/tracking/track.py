"""One object's identity, label and score over time."""

from __future__ import annotations

from collections import deque
from collections.abc import Set
from dataclasses import replace
from math import exp
from typing import Any

from sgg_perception.geometry.projection import Array
from sgg_perception.graph import UNKNOWN, Node
from sgg_perception.tracking.clock import Tick

_VOTE_SECONDS, _MAJORITY = 3.0, 1.5
_SCORE_SECONDS = 0.3
_PLAIN_SCORE = 0.94
"""A new object this sure is published at first sight."""
_FIRM_SCORE = 0.75
"""Another label this sure needs only to last, and not to outvote the past."""
_OTHER_LOOK = 0.55
"""So does one that comes with an appearance whose cosine to the old is under this."""
_GLIMPSE_SECONDS = 0.3
_CREDIT = 1 / 3
_VIEWS, _VIEW_SECONDS = 3, 0.5
_LABEL_FIELDS = ("label", "unknown", "evidence", "nearest_class", "source")


class Track:
    """It gets an id, and is published, once it is confirmed."""

    def __init__(self, sighting: Node, tick: Tick) -> None:
        self.id: int | None = None
        self.node = sighting
        """The latest sighting that had the track's label."""
        self.latest = sighting
        """The latest sighting that was shown, whatever its label."""
        self.box = sighting.box
        self.appearance = sighting.appearance
        self.score = self.best_score = sighting.score
        self.visible = True
        self.last_seen_ns = tick.stamp_ns
        self.views: deque[Array] = deque(maxlen=_VIEWS)
        """Recent appearances, some time apart, to teach from."""
        self.sure_for = 0.0
        """Seconds of sightings that reached their threshold, after the first."""
        self.sure_at = self._seen_at = self._agreed_at = tick.now
        self._viewed_at = -_VIEW_SECONDS
        self._votes = {sighting.label: sighting.score}
        self._keep_view(sighting, tick)

    def is_confirmed(self, tick: Tick) -> bool:
        """Whether enough has been seen to publish it, or there is no time to see more."""
        return self.best_score >= _PLAIN_SCORE or self.sure_for + tick.step >= tick.patience

    @property
    def priority(self) -> float:
        """Its claim to a sighting that others fit too: greatest if published and long seen."""
        return 0.4 * (self.visible and self.id is not None) + 0.2 * min(self.sure_for, 1.0)

    @property
    def is_glimpse(self) -> bool:
        return self.sure_for < _GLIMPSE_SECONDS and self.best_score < _PLAIN_SCORE

    def as_node(self, **more: Any) -> Node:
        """Its latest sighting, with the identity, label and score that have built up."""
        assert self.id is not None
        return replace(
            self.latest,
            **{name: getattr(self.node, name) for name in _LABEL_FIELDS},
            id=self.id,
            score=self.score,
            box=self.box,
            visible=self.visible,
            last_seen_ns=self.last_seen_ns,
            appearance=self.appearance,
            **more,
        )

    def has_credit(self, tick: Tick) -> bool:
        """Lesser evidence keeps it visible for a share of the time that it was surely seen."""
        return tick.now - self.sure_at <= _CREDIT * self.sure_for + 1e-6

    def see(self, sighting: Node, is_sure: bool, tick: Tick) -> None:
        """Take a new sighting of the object."""
        elapsed, self._seen_at = tick.now - self._seen_at, tick.now
        if is_sure:
            self.sure_for, self.sure_at = self.sure_for + min(tick.step, 1.0), tick.now
        self.visible = is_sure or (self.visible and self.has_credit(tick))
        if self.visible:
            self.latest, self.box, self.last_seen_ns = sighting, sighting.box, tick.stamp_ns
        if sighting.appearance is not None:
            self.appearance = sighting.appearance
            self._keep_view(sighting, tick)
        label, own = sighting.label, self.node.label
        # Depth alone shows that a table is there, but not what it is called.
        if sighting.source == "surface" and label != own:
            self._agreed_at = tick.now
            return
        fade = exp(-min(elapsed, 1.0) / _VOTE_SECONDS)
        self._votes = {name: vote * fade for name, vote in self._votes.items() if vote > 0.01}
        # Failing to recognise an object says less than recognising it.
        weight = sighting.score * (0.4 if sighting.unknown else 1.0)
        self._votes[label] = self._votes.get(label, 0.0) + weight
        if label == own:
            self.node, self._agreed_at = sighting, tick.now
            self.score += (sighting.score - self.score) * (1 - exp(-elapsed / _SCORE_SECONDS))
            self.best_score = max(self.best_score, sighting.score)
            return
        # Time out of sight is no evidence against the label.
        self._agreed_at += elapsed - tick.step
        if self._yields_to(sighting, tick):
            self.relabel(sighting)

    def relabel(self, sighting: Node) -> None:
        """Take a sighting's label, with the votes that the old label had."""
        votes = self._votes
        votes[sighting.label] = max(votes.values(), default=sighting.score)
        if sighting.label != self.node.label:
            votes[self.node.label] = 0.0
        self.node, self.score, self._agreed_at = sighting, sighting.score, self._seen_at
        self.best_score = max(self.best_score, sighting.score)

    def rename(self, label: str) -> None:
        """Take a taught name at once."""
        self.relabel(replace(self.node, label=label, unknown=False, source="taught"))

    def unlearn(self, labels: Set[str]) -> None:
        """Give up a taught name that was forgotten, until the next sighting gives another."""
        if self.node.source == "taught" and self.node.label in labels:
            self.relabel(replace(self.node, label=UNKNOWN, unknown=True, source="model"))
            self._votes = {}

    def _yields_to(self, sighting: Node, tick: Tick) -> bool:
        if self.id is None or self.node.source == "surface":
            return self.node.source == "surface" or sighting.score > self.score
        if tick.now - self._agreed_at < tick.patience:
            return False
        before, now = self.node.appearance, sighting.appearance
        return (
            sighting.score >= _FIRM_SCORE
            or (before is not None and now is not None and float(before @ now) < _OTHER_LOOK)
            or (sighting.source == "taught" and self.node.unknown)
            or self._votes[sighting.label] > _MAJORITY * self._votes.get(self.node.label, 0.0)
        )

    def _keep_view(self, sighting: Node, tick: Tick) -> None:
        if sighting.appearance is not None and tick.now - self._viewed_at >= _VIEW_SECONDS:
            self.views.append(sighting.appearance)
            self._viewed_at = tick.now
