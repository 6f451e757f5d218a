"""The tracker beside ByteTrack: `python -m benchmarks.tracking DATA CACHE`.

ByteTrack is Roboflow's, from `pip install trackers`. Empty CACHE when the model changes.
"""

import argparse
from collections import Counter
from pathlib import Path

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


def count_events(graphs):
    return Counter(event.kind for graph in graphs for event in graph.events)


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
    tracks = len({track for frame in recording.truth for track in frame.tracks})
    print(
        f"{name} ({tracks} tracks, {count_events(graphs)['gone']} gone):",
        *cells,
        sep="  ",
        flush=True,
    )


def compare_faults(name, recording):
    for fault in POSE_FAULTS:
        graphs = our_graphs(with_fault(recording, fault))
        events, scores = count_events(graphs), score(recording, published(graphs, ""))
        print(
            f"{name}, {fault}: IDF1 {100 * scores['IDF1']:.1f},",
            f"{events['appeared']} ids, {events['gone']} gone",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("cache", type=Path, help="a folder for the model's regions")
    parser.add_argument("--held-out", action="store_true", help="for final figures only")
    parser.add_argument("--faults", action="store_true", help="spoil the bags' poses instead")
    parser.add_argument("--ablate", action="store_true", help="switch off each mechanism instead")
    options = parser.parse_args()
    model = CachedModel(options.cache)
    if options.ablate:
        ablation.report([load(name, options.data, model) for name in DEVELOPMENT])
        return
    for name in HELD_OUT if options.held_out else DEVELOPMENT:
        recording = load(name, options.data, model)
        if not options.faults:
            compare(name, recording)
        elif not recording.label:
            compare_faults(name, recording)


if __name__ == "__main__":
    main()
