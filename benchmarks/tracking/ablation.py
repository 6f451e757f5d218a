"""What each mechanism gains on the development recordings, with the tracker alone."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from benchmarks.tracking import scene_changes as changed
from benchmarks.tracking.contenders import COLOUR_ONLY, score
from benchmarks.tracking.pose_faults import with_fault
from sgg_perception import Config
from sgg_perception.detections import Detections
from sgg_perception.evaluation.identity import Tracked
from sgg_perception.geometry.placement import place
from sgg_perception.geometry.projection import DepthCamera
from sgg_perception.geometry.solids import centres
from sgg_perception.tracking.registration import transformed
from sgg_perception.tracking.tracker import Tracker
from tests.tracking.switches import SWITCHES

USUAL = "people", "bags", "bags, every 4th frame", "bags, colour only"
MEANT_FOR = {
    "velocity from both sides": [*USUAL, "people, behind pillars"],
    "lead behind an occluder": [*USUAL, "people, behind pillars"],
    "depth veto": ["bags, with stand-ins"],
    "re-identification": ["bags, with moves"],
    "level surfaces": ["bags, with surfaces"],
    "occlusion test": ["bags, behind a board"],
    "relabelling by appearance": ["bags, swapped"],
    "relabelling by score": ["bags, swapped, no appearance"],
    "allowance for drift": ["map drifts 30 cm"],
    "following jumps": ["map jumps 1.1 m and turns"],
    "keyframes": ["map drifts 30 cm"],
    "auditing keyframes": ["map drifts 30 cm"],
    "dropping stale keyframes": ["map drifts 30 cm", "pose a frame late"],
    "riding frames": ["fixed in a moving base"],
    "pose delay": ["pose a frame late"],
}
"""The conditions for mechanisms that the usual ones give nothing to do."""


class Trial:
    """A recording whose detections are placed once, and tracked many times."""

    def __init__(self, recording, stride=1, surfaces=False, **lacks):
        parts = {k: v[::stride] for k, v in vars(recording).items() if isinstance(v, list)}
        self._recording, self._config = replace(recording, **parts), Config(surfaces=surfaces)
        self._shots = []
        for graph, whole in zip(parts["detections"], parts["frames"], strict=True):
            frame, seen = replace(whole, **lacks), Detections.from_nodes(graph.nodes)
            camera = DepthCamera.of(frame, self._config)
            self._shots.append((frame, camera, seen, place(seen, camera, self._config)))

    def run(self):
        """Its figures. `stray cm` is how far remembered objects move from where they were seen."""
        recording, tracker = self._recording, Tracker()
        counts, labels, places, strays, found = Counter(), {}, {}, [], []
        for number, (frame, camera, seen, placed) in enumerate(self._shots):
            moment = tracker.follow_camera(frame, camera)
            if moment.camera is not camera:
                placed = place(seen, moment.camera, self._config)
            update = tracker.update(placed, moment, self._config)
            counts["false gone"] += len(update.ended) * (not recording.label)
            for track in update.tracks:
                label = track.node.label
                counts["ids"] += track.id not in labels
                counts["new labels"] += labels.get(track.id, label) != label
                counts["stale labels"] += _is_swapped(track.latest) > _is_swapped(track.node)
                counts["remembered"] += not track.visible
                labels[track.id] = label
            if recording.true_poses:
                undo = recording.true_poses[number] @ np.linalg.inv(moment.frame.pose)
                strays += _strays(update, undo, places)
            shown = [
                t for t in update.tracks if t.visible and recording.label in ("", t.node.label)
            ]
            found.append(
                Tracked([t.id for t in shown], np.reshape([t.box for t in shown], (-1, 4)))
            )
        means = {"IDF1": 100 * score(recording, found)["IDF1"], "stray cm": np.mean(strays or 0)}
        return means, counts


def _is_swapped(node):
    return changed.SWAPPED in node.label


def _strays(update, to_true_map, places):
    positions = transformed(to_true_map, centres(update.solids))
    for track, position, valid in zip(
        update.tracks, positions, update.solids["valid"], strict=True
    ):
        if valid and track.visible:
            places[track.id] = position
        elif valid and track.id in places:
            yield 100 * np.linalg.norm(position - places[track.id])


def measure(trials, switch=nullcontext):
    with switch():
        means, counts = zip(*(trial.run() for trial in trials), strict=True)
    averaged = {key: np.mean([each[key] for each in means]) for key in means[0]}
    return Counter(averaged | {key: sum(each[key] for each in counts) for key in counts[0]})


def in_words(figures, form="g"):
    return ", ".join(f"{k} {round(v, 1):{form}}" for k, v in figures.items() if round(v, 1))


def trials_of(condition, people, bags):
    make = {
        "people": Trial,
        "people, behind pillars": lambda video: Trial(changed.behind_pillars(video)),
        "bags": Trial,
        "bags, with stand-ins": lambda bag: Trial(changed.with_stand_ins(bag)),
        "bags, with moves": lambda bag: Trial(changed.with_moves(bag), **COLOUR_ONLY),
        "bags, every 4th frame": lambda bag: Trial(bag, 4),
        "bags, colour only": lambda bag: Trial(bag, **COLOUR_ONLY),
        "bags, with surfaces": lambda bag: Trial(bag, surfaces=True),
        "bags, behind a board": lambda bag: Trial(changed.behind_a_board(bag)),
        "bags, swapped": lambda bag: Trial(changed.swapped(bag, True)),
        "bags, swapped, no appearance": lambda bag: Trial(changed.swapped(bag, False)),
    }.get(condition, lambda bag: Trial(with_fault(bag, condition)))
    return list(map(make, people if condition.startswith("people") else bags))


def report(recordings, mechanisms):
    """For each condition its figures, and how they change without each mechanism."""
    people = [recording for recording in recordings if recording.label]
    bags = [each for each in recordings if not each.label and len(each.frames) > 50]
    conditions = {}
    for name in mechanisms:
        for condition in MEANT_FOR.get(name, USUAL):
            conditions.setdefault(condition, []).append(name)
    for condition, names in conditions.items():
        trials = trials_of(condition, people, bags)
        base = measure(trials)
        print(f"{condition}: {in_words(base)}")
        for name in names:
            changes = measure(trials, SWITCHES[name])
            changes.subtract(base)
            print(f"  without {name}: {in_words(changes, '+g')}", flush=True)
