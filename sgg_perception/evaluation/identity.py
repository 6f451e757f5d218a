"""How well ids follow objects: HOTA (Luiten et al. 2021) and IDF1 (Ristani et al. 2016)."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sgg_perception.boxes import iou, node_boxes, share_inside
from sgg_perception.evaluation.aliases import Names
from sgg_perception.evaluation.triplets import MATCH_IOU
from sgg_perception.frame import Frame
from sgg_perception.graph import SceneGraph
from sgg_perception.io.annotations import AnnotatedImage


class Tracked(NamedTuple):
    """One frame's boxes, each with the name of its track."""

    tracks: Sequence[Hashable]
    boxes: NDArray[Any]

    def where(self, keep: NDArray[np.bool_]) -> "Tracked":
        return Tracked([self.tracks[row] for row in np.flatnonzero(keep)], self.boxes[keep])


def identity_scores(truth: Sequence[Tracked], found: Sequence[Tracked]) -> dict[str, float]:
    """HOTA, its parts for detection and association, and IDF1, over frames in any order."""
    import motrics

    frames = *_numbered(truth), *_numbered(found)
    hota = motrics.compute_hota(*frames)
    return {
        "HOTA": hota.hota,
        "DetA": hota.deta,
        "AssA": hota.assa,
        "IDF1": motrics.compute_identity(*frames, iou_threshold=MATCH_IOU).idf1,
    }


def without_ignored(found: Tracked, truth: Tracked, ignored: NDArray[Any]) -> Tracked:
    """Drop what lies in an `ignored` box, unless it is on a true track."""
    is_inside = (share_inside(found.boxes, ignored) >= MATCH_IOU).any(1)
    return found.where(~is_inside | (iou(found.boxes, truth.boxes) >= MATCH_IOU).any(1))


def in_video(photograph: Frame, image: AnnotatedImage) -> Frame:
    """An annotated picture as a frame of its video, so that it is tracked."""
    stamp_ns = photograph.stamp_ns or round((image.seconds or 0) * 1e9)
    return replace(photograph, stream=f"video {image.video}", stamp_ns=stamp_ns)


def score_tracks(
    graphs: Sequence[SceneGraph], images: Sequence[AnnotatedImage], names: Names
) -> tuple[dict[str, float], list[str]]:
    """The scores and notes for annotations with `track_id`; neither for any others.

    Only nodes of the classes that have tracks are scored. Crowds, and boxes of those classes
    without a `track_id`, are ignored.
    """
    classes = {names.open_label(image.labels[row]) for image in images for row in image.track_ids}
    if not classes:
        return {}, []
    if not all(graph.epoch for graph in graphs if graph.nodes):
        return {}, ["No HOTA or IDF1: these graphs were not tracked."]
    if find_spec("motrics") is None:
        return {}, ["No HOTA or IDF1: they need the `mot` extra (pip install motrics)."]
    frames = [_frame(*pair, classes, names) for pair in zip(graphs, images, strict=True)]
    truth, found = zip(*frames, strict=True)
    count = len({track for frame in truth for track in frame.tracks})
    note = f"HOTA and IDF1 are over {count} true tracks of: {', '.join(sorted(classes))}."
    return identity_scores(truth, found), [note]


def _frame(
    graph: SceneGraph, image: AnnotatedImage, classes: set[str], names: Names
) -> tuple[Tracked, Tracked]:
    tracks = list(map(image.track_ids.get, range(len(image.labels))))
    is_scored = np.array([names.open_label(label) in classes for label in image.labels], bool)
    is_track = np.array([track is not None for track in tracks], bool) & ~image.crowd
    truth = Tracked([(image.video, track) for track in tracks], image.boxes).where(is_track)
    nodes = [n for n in graph.nodes if n.visible and names.open_label(n.label) in classes]
    found = Tracked([(image.video, graph.epoch, node.id) for node in nodes], node_boxes(nodes))
    return truth, without_ignored(found, truth, image.boxes[is_scored & ~is_track])


def _numbered(frames: Iterable[Tracked]) -> tuple[list[list[int]], list[NDArray[np.float64]]]:
    numbers: dict[Hashable, int] = {}
    ids, boxes = [], []
    for frame in frames:
        ids.append([numbers.setdefault(track, len(numbers)) for track in frame.tracks])
        boxes.append(np.ascontiguousarray(frame.boxes, np.float64).reshape(-1, 4))
    return ids, boxes
