"""The last few images of each camera, so that a node's id can be taught from its pictures."""

from collections import deque
from typing import NamedTuple

import numpy as np

from sgg_perception.detections import Array
from sgg_perception.frame import Frame
from sgg_perception.graph import SceneGraph

_EARLIER, _APART_NS, _APART_FRAMES = 3, 500_000_000, 30
_MOST_STREAMS = 16


class _View(NamedTuple):
    rgb: Array
    graph: SceneGraph
    number: int
    """Frames need not have stamps."""


class RecentViews:
    def __init__(self) -> None:
        self._streams: dict[str, tuple[deque[_View], _View]] = {}

    def add(self, frame: Frame, graph: SceneGraph) -> None:
        if frame.stream is None or not graph.epoch:
            return
        earlier, latest = self._streams.pop(frame.stream, (None, None))
        if earlier is None or latest is None or latest.graph.epoch != graph.epoch:
            earlier = deque(maxlen=_EARLIER)
        rgb = frame.rgb.copy()  # a caller may use its buffer again
        view = _View(rgb, graph, latest.number + 1 if latest else 0)
        if (
            not earlier
            or graph.stamp_ns - earlier[-1].graph.stamp_ns >= _APART_NS
            or view.number - earlier[-1].number >= _APART_FRAMES
        ):
            earlier.append(view)
        self._streams[frame.stream] = earlier, view
        if len(self._streams) > _MOST_STREAMS:
            del self._streams[next(iter(self._streams))]

    def of(self, stream: str, node_id: int) -> list[tuple[Frame, Array]]:
        """The images in which the node was seen, each with its box."""
        if stream not in self._streams:
            return []
        earlier, latest = self._streams[stream]
        views = earlier if earlier[-1] is latest else (*earlier, latest)
        return [
            (Frame(rgb), np.array(node.box))
            for rgb, graph, _ in views
            for node in graph.nodes
            if node.id == node_id and node.visible and node.last_seen_ns == graph.stamp_ns
        ]
