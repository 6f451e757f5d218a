"""The tracker beside ByteTrack: `python -m benchmarks.tracking DATA CACHE`.

ByteTrack is Roboflow's, from `pip install trackers`. Empty CACHE when the model changes.
"""

import argparse
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from benchmarks.tracking import ablation
from benchmarks.tracking.contenders import (
    COLOUR_ONLY,
    best_byte_track,
    byte_track,
    our_graphs,
    published,
    score,
)
from benchmarks.tracking.pose_faults import POSE_FAULTS, with_fault
from benchmarks.tracking.recordings import DEVELOPMENT, HELD_OUT, CachedModel, load
from sgg_perception import Config
from sgg_perception.geometry.projection import DepthCamera
from sgg_perception.tracking.tracker import Tracker
from tests.tracking.switches import SWITCHES

DELAY_SWITCHES = {"as given": SWITCHES["pose delay"], "corrected": nullcontext}


def compare(name, recording):
    graphs = our_graphs(recording)
    scores = {"ours": score(recording, published(graphs, recording.label))}
    if not recording.label:
        scores["colour only"] = score(
            recording, published(our_graphs(recording, **COLOUR_ONLY), "")
        )
    scores["ByteTrack"] = score(recording, byte_track(recording))
    scores["ByteTrack at its best"] = best_byte_track(recording)
    cells = (f"{k} {100 * s['HOTA']:.1f} / {100 * s['IDF1']:.1f}" for k, s in scores.items())
    gone = sum(event.kind == "gone" for graph in graphs for event in graph.events)
    tracks = len({track for frame in recording.truth for track in frame.tracks})
    print(
        f"{name} ({tracks} tracks, {gone} gone):",
        *cells,
        sep="  ",
        flush=True,
    )


def camera_errors(recording):
    """Centimetres between the true pose and the one in use, at a point 1.5 m ahead."""
    tracker, config = Tracker(), Config()
    for frame, true in zip(recording.frames, recording.true_poses, strict=True):
        moment = tracker.follow_camera(frame, DepthCamera.of(frame, config))
        yield 100 * np.linalg.norm((moment.frame.pose - true) @ (0, 0, 1.5, 1))


def compare_faults(name, recording):
    for fault in POSE_FAULTS:
        spoilt = with_fault(recording, fault)
        print(f"{name}, {fault}: {ablation.in_words(ablation.measure([ablation.Trial(spoilt)]))}")
        for which, switch in DELAY_SWITCHES.items() if fault.startswith("pose") else ():
            with switch():
                middle, high = np.percentile(list(camera_errors(spoilt)), (50, 90))
            print(f"  {which}: off by {middle:.1f} cm, and by {high:.1f} at the 90th percentile")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("cache", type=Path, help="a folder for the model's regions")
    parser.add_argument("--held-out", action="store_true", help="for final figures only")
    parser.add_argument("--faults", action="store_true", help="spoil the bags' poses instead")
    parser.add_argument(
        "--ablate", nargs="*", metavar="MECHANISM", help="switch off these, or each, instead"
    )
    parser.add_argument("--only", nargs="+", choices=DEVELOPMENT + HELD_OUT, metavar="RECORDING")
    options = parser.parse_args()
    model = CachedModel(options.cache)
    names = options.only or (HELD_OUT if options.held_out else DEVELOPMENT)
    if options.ablate is not None:
        ablation.report([load(n, options.data, model) for n in names], options.ablate or SWITCHES)
        return
    for name in names:
        recording = load(name, options.data, model)
        if not options.faults:
            compare(name, recording)
        elif not recording.label:
            compare_faults(name, recording)


if __name__ == "__main__":
    main()
