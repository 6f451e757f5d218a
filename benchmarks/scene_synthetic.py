"""Accuracy on rendered scenes, and the delay of changes: `python -m benchmarks.scene_synthetic`."""

import argparse

import numpy as np

from tests.geometry.scenes import crowded_view, errors, random_view, roughly_seen, without_masks
from tests.tracking.scripts import CHANGES, SENSORS, builder, delay

NOISY = {"noise": 0.002, "holes": 0.28}
SCENES = {
    "spaced out, exact depth": (random_view, {}),
    "spaced out, noisy depth": (random_view, NOISY),
    "crowded, noisy depth": (crowded_view, NOISY),
}
DETECTORS = {
    "exact masks": lambda view, seed: view.with_masks(),
    "exact boxes alone": lambda view, seed: view,
    "rough masks": roughly_seen,
    "rough boxes alone": lambda view, seed: without_masks(roughly_seen(view, seed)),
}
FIRST_SEED = 1000  # The tests use low ones.


def report(name, results):
    distances = [distance * 100 for found, _, _ in results for _, distance in found]
    judged = sum(count for _, count, _ in results)
    wrong = sum(len(mistakes) for _, _, mistakes in results)
    print(
        f"  {name}: {np.mean(np.less(distances, 2)):.1%} of {len(distances)} positions within "
        f"2 cm, {np.mean(np.less(distances, 5)):.1%} within 5 cm; "
        f"{wrong} of {judged} relations wrong"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=50)
    seeds = range(FIRST_SEED, FIRST_SEED + parser.parse_args().scenes)
    for scene, (render, sensor) in SCENES.items():
        results = {name: [] for name in DETECTORS}
        for seed in seeds:
            view = render(seed, width=640, **sensor)
            for name, detect in DETECTORS.items():
                seen = detect(view, seed)
                results[name].append(errors(seen, builder()(seen.seen, seen.frame)))
        print(scene)
        for name, found in results.items():
            report(name, found)
    print(f"seconds until a change shows, the worst of {', '.join(SENSORS)}:")
    for change in CHANGES:
        worst = {rate: max(delay(change, rate, s) for s in SENSORS) for rate in (30, 6, 2, 1)}
        print(f"  {change:26}", *(f"{rate} Hz {seconds:.2f} " for rate, seconds in worst.items()))


if __name__ == "__main__":
    main()
