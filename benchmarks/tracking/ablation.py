"""What each mechanism gains on the development recordings, with the tracker alone."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from benchmarks.tracking.contenders import COLOUR_ONLY, score
from benchmarks.tracking.pose_faults import with_fault
from sgg_perception import Config
from sgg_perception.detections import Detections
from sgg_perception.evaluation.identity import Tracked
from sgg_perception.geometry.placement import place
from sgg_perception.geometry.projection import DepthCamera
from sgg_perception.tracking.tracker import Tracker
from tests.tracking.switches import SWITCHES

CONFIG = Config(surfaces=False)
POSE_CHECKS = (
    "allowance for drift",
    "following jumps",
    "keyframes",
    "auditing keyframes",
    "dropping stale keyframes",
    "riding frames",
)
FAULTS = ("map jumps 1.1 m and turns", "map drifts 30 cm", "pose a frame late")


def placed(recording, stride=1, **lacks):
    """The recording's truth, and what the tracker is given for each frame."""
    parts = {k: v[::stride] for k, v in vars(recording).items() if isinstance(v, list)}
    recording, shots = replace(recording, **parts), []
    for seen, whole in zip(recording.detections, recording.frames, strict=True):
        frame = replace(whole, **lacks)
        camera = DepthCamera.of(frame, CONFIG)
        shots.append((place(Detections.from_nodes(seen.nodes), camera, CONFIG), frame, camera))
    return recording, shots


def run(recording, shots, counts):
    """Returns the IDF1, and adds to the counts."""
    tracker, labels, found = Tracker(), {}, []
    for shot in shots:
        update = tracker.update(*shot, CONFIG)
        counts["false gone"] += len(update.ended) * (not recording.label)
        for track in update.tracks:
            counts["ids"] += track.id not in labels
            counts["new labels"] += labels.get(track.id, track.node.label) != track.node.label
            counts["remembered"] += not track.visible
            labels[track.id] = track.node.label
        shown = [t for t in update.tracks if t.visible and recording.label in ("", t.node.label)]
        found.append(Tracked([t.id for t in shown], np.reshape([t.box for t in shown], (-1, 4))))
    return score(recording, found)["IDF1"]


def measure(groups, switch=nullcontext):
    counts = Counter()
    with switch():
        scores = {k: 100 * np.mean([run(*one, counts) for one in v]) for k, v in groups.items()}
    return scores | dict(sorted(counts.items()))


def compare(groups, mechanisms):
    base = measure(groups)
    print("| |", " | ".join(base), "|")
    print("| all mechanisms |", " | ".join(f"{round(value, 1):g}" for value in base.values()), "|")
    for name in mechanisms:
        changes = (value - base[key] for key, value in measure(groups, SWITCHES[name]).items())
        print(f"| {name} |", " | ".join(f"{round(c, 1):+g}" for c in changes), "|", flush=True)


def report(recordings):
    crowds = [recording for recording in recordings if recording.label]
    bags = [
        recording for recording in recordings if not recording.label and len(recording.frames) > 50
    ]
    groups = {
        "crowds": [placed(crowd) for crowd in crowds],
        "bags": [placed(bag) for bag in bags],
        "bags, every 4th frame": [placed(bag, 4) for bag in bags],
        "bags, colour only": [placed(bag, **COLOUR_ONLY) for bag in bags],
    }
    compare(groups, [name for name in SWITCHES if name not in POSE_CHECKS])
    compare({f: [placed(with_fault(bag, f)) for bag in bags] for f in FAULTS}, POSE_CHECKS)
