"""What happened to each tracked object, over every frame of a run."""

from array import array
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from sgg_perception.graph import Node
from sgg_perception.offline.report.frame_records import Record, css_colour, object_key
from sgg_perception.offline.sinks import Result

_REMEMBERED, _ABSENT = -1, -2
"""Beside the percentages of confidence."""
_MOST_EVENTS = 200


@dataclass
class _Life:
    """It takes five bytes a frame."""

    numbers: "array[int]" = field(default_factory=partial(array, "I"))
    states: "array[int]" = field(default_factory=partial(array, "b"))
    events: list[tuple[int, str, str]] = field(default_factory=list)
    """The frame, the kind of event, and the object's label from then on."""
    label: str = ""
    colour: str = ""

    def see(self, number: int, node: Node) -> None:
        self.numbers.append(number)
        self.states.append(round(100 * node.score) if node.visible else _REMEMBERED)
        if node.label != self.label:
            is_new, self.label, self.colour = not self.label, node.label, css_colour(node)
            self.note(number, "appeared" if is_new else "renamed")

    def note(self, number: int, kind: str) -> None:
        event = number, kind, self.label
        if len(self.events) < _MOST_EVENTS and self.events[-1:] != [event]:
            self.events.append(event)

    def record(self, span: int) -> Record:
        """A span counts as remembered if any of its frames is, so that no dropout is lost."""
        spans = np.array(self.numbers) // span
        starts = np.flatnonzero(np.diff(spans, prepend=-1))
        lowest, highest = np.full((2, spans[-1] - spans[0] + 1), _ABSENT)
        lowest[spans[starts] - spans[0]] = np.minimum.reduceat(self.states, starts)
        highest[spans[starts] - spans[0]] = np.maximum.reduceat(self.states, starts)
        return {
            "colour": self.colour,
            "events": self.events,
            "frames": int((np.array(self.states) >= 0).sum()),
            "firstSpan": spans[0],
            "confidence": highest.clip(0),
            "remembered": np.flatnonzero(lowest == _REMEMBERED),
        }


class Lives:
    def __init__(self) -> None:
        self._lives = defaultdict[str, _Life](_Life)

    def add(self, result: Result) -> None:
        graph = result.graph
        if not graph.epoch:
            return
        for node in graph.nodes:
            self._lives[object_key(result, node.id)].see(result.number, node)
        for event in graph.events:
            if not event.predicate and (life := self._lives.get(object_key(result, event.subject))):
                life.note(result.number, event.kind)

    def records(self, frames: Collection[Record], span: int) -> dict[str, Record]:
        """Of the objects that these frames hold, or have an event of."""
        keys = {node["key"] for frame in frames for node in frame["nodes"]}
        numbers = {frame["number"] for frame in frames}
        return {
            key: life.record(span)
            for key, life in self._lives.items()
            if key in keys or any(event[0] in numbers for event in life.events)
        }
