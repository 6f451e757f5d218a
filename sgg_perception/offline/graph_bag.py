"""The bag that `sgg run` writes: what the node would publish if all its topics had listeners."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from sgg_perception.config import Config
from sgg_perception.integration.graph_outputs import GRAPH_OUTPUTS
from sgg_perception.integration.topics import STATE, WORLD_TOPICS, full_name
from sgg_perception.integration.vision import shown_objects
from sgg_perception.integration.world_outputs import Message, WorldOutputs
from sgg_perception.io.bags import BagWriter, typestore
from sgg_perception.io.bags.camera_topics import OVERLAY_TOPIC
from sgg_perception.io.bags.definitions import GRAPH
from sgg_perception.io.graph_cdr import graph_to_cdr
from sgg_perception.io.recorded_classes import CLASSES_SUFFIX, classes_to_message
from sgg_perception.offline.destinations import GRAPH_TOPIC, WORLD_TOPIC
from sgg_perception.offline.sinks import Result, new_bag
from sgg_perception.offline.timeline import Timeline
from sgg_perception.saving import naming
from sgg_perception.world_state import WorldObject

_EVERYONE = dict.fromkeys(WORLD_TOPICS, 1)
_TICK_NS = 100_000_000
_Serialized = list[tuple[str, str, bytes | memoryview]]


class _Moment(NamedTuple):
    time_ns: int
    objects: dict[int, WorldObject]
    news: list[Message]


class GraphBag:
    def __init__(self, writer: BagWriter, folder: Path, config: Config) -> None:
        self._writer, self._folder, self._config = writer, folder, config
        self._timeline = Timeline()
        self._outputs = {n: o for n, o in GRAPH_OUTPUTS.items() if config.masks or n != "masks"}
        self._world: WorldOutputs | None = None
        self._moments: dict[int, _Moment] = {}
        self._classes: tuple[str, ...] = ()
        self._stamp_ns = 0

    def watch(self, result: Result) -> None:
        if result.world and not self._world:
            self._world = WorldOutputs(result.world, typestore().types)
        self._stamp_ns, time_ns = result.graph.stamp_ns, self._timeline.place(result.frame)
        objects = shown_objects(result.graph, result.frame.stream, result.world)
        self._moments[result.number] = _Moment(time_ns, objects, self._news(time_ns))

    def render(self, result: Result) -> _Serialized:
        graph, types, moment = result.graph, typestore().types, self._moments[result.number]
        messages = [(OVERLAY_TOPIC, result.overlay())]
        for topic, output in self._outputs.items():
            messages.append((f"{GRAPH_TOPIC}/{topic}", output.make(graph, moment.objects, types)))
        return [(GRAPH_TOPIC, GRAPH, graph_to_cdr(graph)), *_serialized(messages + moment.news)]

    def write(self, result: Result, rendered: _Serialized) -> None:
        if result.graph.classes != self._classes:
            self._classes = result.graph.classes
            stated = GRAPH_TOPIC + CLASSES_SUFFIX, classes_to_message(self._classes)
            rendered = rendered + _serialized([stated])
        self._file(rendered, self._moments.pop(result.number).time_ns)

    def finish(self) -> None:
        """End on the world as the run has left it."""
        time_ns = self._timeline.last_ns + 1
        while self._world:
            self._file(_serialized(self._news(time_ns, hurry=True)), time_ns)
            if not self._world.is_behind:
                return
            time_ns += _TICK_NS

    def _news(self, time_ns: int, hurry: bool = False) -> list[Message]:
        if self._world is None:
            return []
        due = self._world.due(time_ns / 1e9, self._stamp_ns, _EVERYONE, self._config, hurry=hurry)
        return [(full_name(WORLD_TOPIC, topic), message) for topic, message in due]

    def _file(self, messages: _Serialized, time_ns: int) -> None:
        with naming(self._folder):
            for topic, kind, data in messages:
                is_latched = topic == full_name(WORLD_TOPIC, STATE)
                self._writer.write_serialized(topic, kind, data, time_ns, latched=is_latched)


def _serialized(messages: Iterable[tuple[str, Any]]) -> _Serialized:
    serialize = typestore().serialize_cdr
    return [(topic, m.__msgtype__, serialize(m, m.__msgtype__)) for topic, m in messages]


@contextmanager
def graph_bag(folder: Path, config: Config) -> Iterator[GraphBag]:
    with new_bag(folder) as writer:
        bag = GraphBag(writer, folder, config)
        yield bag
        bag.finish()
