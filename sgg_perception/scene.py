"""From what the model saw in one frame to the graph that is published."""

from __future__ import annotations

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, count
from typing import Any

import numpy as np

from sgg_perception.config import Config
from sgg_perception.config.stages import SceneSettings
from sgg_perception.detections import Detections, frame_graph
from sgg_perception.errors import InputError
from sgg_perception.frame import Frame
from sgg_perception.geometry.metric import SolidLayout
from sgg_perception.geometry.placement import place
from sgg_perception.geometry.projection import Array, DepthCamera
from sgg_perception.geometry.scene_relations import Relations
from sgg_perception.geometry.solids import centres
from sgg_perception.graph import Edge, Node, SceneGraph
from sgg_perception.masks import with_masks
from sgg_perception.models.loading import appearance_space
from sgg_perception.teaching.taught_objects import TaughtObjects
from sgg_perception.tracking.history import History
from sgg_perception.tracking.track import Track
from sgg_perception.tracking.tracker import Moment, Tracker
from sgg_perception.world.keeper import WorldKeeper
from sgg_perception.world.observation import Observation

MAX_STREAMS = 64
"""Past this many, the stream that has been silent longest is forgotten."""
_log = logging.getLogger(__name__)


@dataclass
class _Stream:
    epoch: int
    tracker: Tracker = field(default_factory=Tracker)
    history: History = field(default_factory=History)
    interrupted: _Stream | None = None
    """The stream before this one, for as long as this one may be a single wild stamp."""
    is_delay_told: bool = False

    def tell_delay(self, moment: Moment) -> None:
        if (delay := moment.verdict.delay) and not self.is_delay_told:
            self.is_delay_told = True
            amount = f"{abs(delay):.2f} s {'late' if delay > 0 else 'early'}"
            text = "%s: the poses are %s for the pictures, which positions now allow for"
            _log.warning(text, moment.frame.stream, amount)


class SceneBuilder:
    """Adds 3D, identities and geometric relations to each frame's detections."""

    def __init__(self, config: Config, first_epoch: int = 1) -> None:
        self.config: SceneSettings = config
        self.taught = TaughtObjects(config.taught_file, appearance_space(config))
        self.taught.refresh()  # A damaged file is reported at the start.
        self._names = self.taught.names()
        self.world = WorldKeeper(config, appearance_space(config))
        self._epochs = count(first_epoch)
        self._streams: dict[str, _Stream] = {}

    def __call__(self, seen: Detections, frame: Frame) -> SceneGraph:
        """`seen` holds distinct objects down to half their threshold, and the model's relations."""
        config = self.config.of_camera(frame.stream)
        forgotten, self._names = self._names - self.taught.names(), self.taught.names()
        if forgotten:
            for stream in self._streams.values():
                for track in stream.tracker.tracks:
                    track.unlearn(forgotten)
        camera = DepthCamera.of(frame, config)
        if frame.stream is None or not config.tracking:
            graph = self._untracked(place(seen, camera, config), camera, frame)
        else:
            stream = self._stream(frame.stream, frame)
            moment = stream.tracker.follow_camera(frame, camera)
            stream.tell_delay(moment)
            graph = self._tracked(place(seen, moment.camera, config), moment, stream)
        return with_masks(graph) if config.masks else graph

    def reset(self, stream: str | None = None) -> None:
        """Forget one stream's objects, or those of all. The next graph has a new epoch."""
        if stream is None:
            self._streams.clear()
        else:
            self._streams.pop(stream, None)

    def track(self, stream: str, node_id: int) -> Track:
        """That of a node of the latest graph, which is to be taught. Raises `InputError`."""
        if not self.config.tracking:
            raise InputError("teaching by id needs tracking, which is off")
        tracks = self._streams[stream].tracker.tracks if stream in self._streams else []
        track = next((track for track in tracks if track.id == node_id), None)
        if track is None:
            raise InputError(f"there is no node {node_id} in the latest graph")
        return track

    def _stream(self, name: str, frame: Frame) -> _Stream:
        stream = self._streams.pop(name, None)
        if stream is not None and stream.interrupted is not None:
            before, stream.interrupted = stream.interrupted, None
            if before.tracker.clock.continues(frame.stamp_ns):
                stream = before
        if stream is None or stream.tracker.clock.has_restarted(frame.stamp_ns):
            stream = _Stream(next(self._epochs), interrupted=stream)
        self._streams[name] = stream
        if len(self._streams) > MAX_STREAMS:
            del self._streams[next(iter(self._streams))]
        return stream

    def _untracked(self, seen: Detections, camera: DepthCamera | None, frame: Frame) -> SceneGraph:
        wanted = list(map(self._is_wanted, seen.label.tolist(), seen.source.tolist()))
        seen = seen[seen.sure & np.array(wanted, bool)]
        nodes = [
            replace(node, **location) if location else node
            for node, location in zip(seen.nodes, _locations(seen.solid, camera), strict=True)
        ]
        stated = seen.edges(self.config.relation_threshold)
        return frame_graph(frame, nodes, self._relate(nodes, stated, seen.solid, camera).edges())

    def _tracked(self, seen: Detections, moment: Moment, stream: _Stream) -> SceneGraph:
        config, history, frame = self.config, stream.history, moment.frame
        update = stream.tracker.update(seen, moment, config)
        tick, tracks, solids, ids, moving, ended, _ = update
        measuring, camera = moment.camera, stream.tracker.camera
        # Thresholds and filters may have changed since a track began.
        wanted = [
            self._is_wanted(track.node.label, track.node.source)
            and track.best_score >= config.threshold(track.node.unknown, track.node.source)
            for track in tracks
        ]
        solids = solids[np.array(wanted, bool)]
        shown = list(compress(tracks, wanted))
        source = frame.stream or "", stream.epoch
        if measuring is not None and measuring.has_gravity and not frame.blind:
            detected = set(ids.values())
            by_id = {n.id: n for n in (each.as_node() for each in shown if each.id in detected)}
            self.world.update(Observation(source, frame, measuring, seen, update, by_id))
        supporters = self.world.steady(source, [track.id or 0 for track in shown], solids, moving)
        located = zip(shown, _locations(solids, camera), strict=True)
        nodes = [track.as_node(**location) for track, location in located]
        stated = [
            Edge(ids[edge.subject], edge.predicate, ids[edge.object], *edge[3:])
            for edge in seen.edges(config.relation_threshold)
            if edge.subject in ids and edge.object in ids
        ]
        relations = self._relate(nodes, stated, solids, camera, history.resting, supporters)
        pose = frame.pose if frame.is_anchored else None
        edges, events = history.publish(relations, moving, ended, pose, tick, config)
        return replace(frame_graph(frame, nodes, edges), events=events, epoch=stream.epoch)

    def _relate(
        self,
        nodes: Sequence[Node],
        stated: Sequence[Edge],
        solids: Array,
        camera: DepthCamera | None,
        resting: Collection[tuple[int, int]] = (),
        supporters: Mapping[int, int | None] | None = None,
    ) -> Relations:
        near, layout = self.config.near_distance, None
        if camera is not None:
            layout = SolidLayout(nodes, solids, camera.has_gravity, near, resting, supporters)
        return Relations(nodes, stated, layout, self.config)

    def _is_wanted(self, label: str, source: str) -> bool:
        """The class filters hold for taught names, surfaces and remembered nodes too."""
        config = self.config
        listed = not config.classes or label in config.classes
        allowed = config.surfaces or source != "surface"
        return listed and allowed and label not in config.ignore_classes


def _locations(solids: Array, camera: DepthCamera | None) -> list[dict[str, Any]]:
    """The 3D fields of each node."""
    if camera is None:
        return [{}] * len(solids)
    positions, sizes = centres(solids).tolist(), (solids["high"] - solids["low"]).tolist()
    return [
        {"position": tuple(position), "size": tuple(size), "position_frame": camera.frame_id}
        if valid
        else {}
        for valid, position, size in zip(solids["valid"].tolist(), positions, sizes, strict=True)
    ]
