"""Moves, swaps, stacks and removals in rendered rooms: python -m benchmarks.world.changes"""

from collections import Counter

from tests.world.rooms import random_changes

SEEDS = range(100, 115)  # The tests use others.
SENSOR = {"noise": 0.002, "holes": 0.1}

if __name__ == "__main__":
    right, invented = Counter(), 0
    for seed in SEEDS:
        for change, is_right, others in random_changes(seed, width=320, sensor=SENSOR):
            right[change] += is_right
            invented += len(others)
            if others or not is_right:
                print(f"room {seed}, {change}: right {is_right}, other events {others}")
    print(f"right, of {len(SEEDS)} each: {dict(right)}; invented events: {invented}")
