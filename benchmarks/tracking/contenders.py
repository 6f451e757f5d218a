"""The trackers that are compared. Each gives, for every frame, the boxes that it publishes."""

from dataclasses import replace
from itertools import product
from operator import itemgetter

import numpy as np

from sgg_perception.boxes import node_boxes
from sgg_perception.evaluation.identity import Tracked, identity_scores, without_ignored
from tests.tracking.scripts import builder

COLOUR_ONLY = {"depth": None, "intrinsics": None, "pose": None}


def our_graphs(recording, **lacks):
    # A surface is found in the depth, so it is none of the detections that all trackers share.
    scene = builder(surfaces=False)
    shots = zip(recording.detections, recording.frames, strict=True)
    return [scene(seen, replace(frame, **lacks)) for seen, frame in shots]


def published(graphs, label):
    for graph in graphs:
        nodes = [node for node in graph.nodes if node.visible and label in ("", node.label)]
        yield Tracked([node.id for node in nodes], node_boxes(nodes))


def best_byte_track(recording):
    """ByteTrack's scores under whichever of twelve settings gives this recording its best HOTA."""
    grid = product((0.5, 0.7, 0.8), (30, 60), (1, 2))
    names = "track_activation_threshold", "lost_track_buffer", "minimum_consecutive_frames"
    runs = (byte_track(recording, **dict(zip(names, values, strict=True))) for values in grid)
    return max((score(recording, run) for run in runs), key=itemgetter("HOTA"))


def byte_track(recording, **settings):
    """Roboflow's ByteTrack. Scores are scaled so that our threshold is 0.5 for every class."""
    from supervision import Detections
    from trackers import ByteTrackTracker

    config, frames = builder().config, recording.frames
    rate = 1e9 * (len(frames) - 1) / (frames[-1].stamp_ns - frames[0].stamp_ns)
    tracker = ByteTrackTracker(frame_rate=rate, high_conf_det_threshold=0.5, **settings)
    for seen in recording.detections:
        nodes = [node for node in seen.nodes if recording.label in ("", node.label)]
        scores = [
            np.interp(n.score, (0, config.threshold(n.unknown), 1), (0, 0.5, 1)) for n in nodes
        ]
        found = tracker.update(Detections(node_boxes(nodes), confidence=np.array(scores)))
        yield Tracked(found.tracker_id.tolist(), found.xyxy).where(found.tracker_id >= 0)


def score(recording, found):
    kept = list(map(without_ignored, found, recording.truth, recording.ignored))
    return identity_scores(recording.truth, kept)
