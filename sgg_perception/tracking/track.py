"""One object's identity, label and score over time."""

from __future__ import annotations

from collections import deque
from collections.abc import Set
from dataclasses import replace
from math import exp, sqrt
from typing import Any

from sgg_perception.geometry.projection import Array
from sgg_perception.graph import UNKNOWN, Node
from sgg_perception.tracking.clock import SLOWEST_STEP, Tick

_CERTAIN_SCORE = 0.94
"""A new object this sure is published at first sight."""
_SCORE_SECONDS, LOOK_SECONDS, _VOTE_SECONDS = 0.3, 0.5, 10.0
"""The times over which the score, the appearance and the votes for labels are averaged."""
_MAJORITY = 1.5
"""A label takes over with this many times the votes of the present one."""
_FIRM_SCORE = 0.75
_OTHER_OBJECT = 0.45
"""An appearance whose cosine to the last is under this belongs to another object."""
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
        self.template = sighting.appearance
        """The average of its recent appearances, which one occluded view does not spoil."""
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
        self._was_swapped = False
        """Whether it has suddenly looked like another object since its label was last given."""
        self._keep_view(sighting, tick)

    def is_confirmed(self, tick: Tick) -> bool:
        """Whether enough has been seen to publish it, or there is no time to see more."""
        return self.best_score >= _CERTAIN_SCORE or self.sure_for + tick.step >= tick.patience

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

    def see(self, sighting: Node, is_sure: bool, tick: Tick) -> None:
        """Take a new sighting. One under its threshold keeps a published track visible."""
        elapsed, self._seen_at = tick.now - self._seen_at, tick.now
        if is_sure:
            self.sure_for, self.sure_at = self.sure_for + min(tick.step, SLOWEST_STEP), tick.now
        self.visible = is_sure or (self.visible and self.id is not None)
        if self.visible:
            self.latest, self.box, self.last_seen_ns = sighting, sighting.box, tick.stamp_ns
        self._take_appearance(sighting, tick)
        label, own = sighting.label, self.node.label
        # Depth alone shows that a table is there, but not what it is called.
        if sighting.source == "surface" and label != own:
            self._agreed_at = tick.now
            return
        fade = exp(-min(elapsed, SLOWEST_STEP) / _VOTE_SECONDS)
        self._votes = {name: vote * fade for name, vote in self._votes.items()}
        self._votes[label] = self._votes.get(label, 0.0) + sighting.score
        if label == own:
            self.node, self._agreed_at, self._was_swapped = sighting, tick.now, False
            self.score += (sighting.score - self.score) * (1 - exp(-elapsed / _SCORE_SECONDS))
            self.best_score = max(self.best_score, sighting.score)
            return
        # Time out of sight is no evidence against the label.
        self._agreed_at += elapsed - tick.step
        if self._yields_to(sighting, tick):
            self.relabel(sighting)

    def relabel(self, sighting: Node) -> None:
        """Take a sighting's label, with the votes that the old label had."""
        self._votes[sighting.label] = max(self._votes.values(), default=sighting.score)
        self.node, self.score, self._agreed_at = sighting, sighting.score, self._seen_at
        self.best_score, self._was_swapped = max(self.best_score, sighting.score), False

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
        # A model wavers between classes, however firmly, while the object looks the same.
        is_firm = sighting.appearance is None and sighting.score >= _FIRM_SCORE
        return (
            is_firm
            or self._was_swapped
            or (sighting.source == "taught" and self.node.unknown)
            or self._votes[sighting.label] > _MAJORITY * self._votes.get(self.node.label, 0.0)
        )

    def _take_appearance(self, sighting: Node, tick: Tick) -> None:
        before, now = self.appearance, sighting.appearance
        if now is None:
            return
        if before is None or self.template is None:
            self.template = now
        else:
            self._was_swapped |= float(before @ now) < _OTHER_OBJECT
            mean = now + (self.template - now) * exp(-tick.step / LOOK_SECONDS)
            self.template = mean / (sqrt(mean @ mean) + 1e-9)
        self.appearance = now
        self._keep_view(sighting, tick)

    def _keep_view(self, sighting: Node, tick: Tick) -> None:
        if sighting.appearance is not None and tick.now - self._viewed_at >= _VIEW_SECONDS:
            self.views.append(sighting.appearance)
            self._viewed_at = tick.now
