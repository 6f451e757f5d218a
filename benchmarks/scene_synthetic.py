"""Accuracy on rendered scenes, and the delay of changes: `python -m benchmarks.scene_synthetic`."""

import argparse

import numpy as np

from tests.geometry.scenes import errors, random_view
from tests.tracking.scripts import CHANGES, SENSORS, builder, delay

DEPTHS = {"exact depth": {}, "noisy depth with 28% holes": {"noise": 0.002, "holes": 0.28}}
FIRST_SEED = 1000  # The tests use low ones.


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=100)
    seeds = range(FIRST_SEED, FIRST_SEED + parser.parse_args().scenes)
    for name, sensor in DEPTHS.items():
        distances, judged, wrong = [], 0, 0
        for seed in seeds:
            view = random_view(seed, width=640, **sensor)
            found, relations, mistakes = errors(view, builder()(view.seen, view.frame))
            distances += [distance * 100 for _, distance in found]
            judged, wrong = judged + relations, wrong + len(mistakes)
        print(
            f"{name}: {np.mean(np.less(distances, 2)):.1%} of {len(distances)} positions within "
            f"2 cm (median {np.median(distances):.1f}, worst {max(distances):.1f}); "
            f"{wrong} of {judged} relations wrong"
        )
    print(f"seconds until a change shows, the worst of {', '.join(SENSORS)}:")
    for change in CHANGES:
        worst = {rate: max(delay(change, rate, s) for s in SENSORS) for rate in (30, 6, 2, 1)}
        print(f"  {change:26}", *(f"{rate} Hz {seconds:.2f} " for rate, seconds in worst.items()))


if __name__ == "__main__":
    main()
