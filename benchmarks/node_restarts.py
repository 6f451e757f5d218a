"""Starts and stops of the node: `python -m benchmarks.node_restarts`.

SIGINT and SIGTERM take turns. Half come just after a graph, with another image on its way, and
half at a random moment while torch and the model load. A stop is clean if the status is 0 within
2 s, with no error in the log.
"""

import argparse
import random
import signal
import sys
import time

import numpy as np

from benchmarks.node_support import Restless, SlowToLoad, prepare_environment, stand_in, started
from tests.ros.support import IMAGE, image

LIMIT = 2.0


def start_and_stop(while_loading, number):
    with started(model=stand_in(SlowToLoad if while_loading else Restless)) as live:
        if while_loading:
            live.wait_until(lambda: live.statuses)
            time.sleep(random.uniform(0, 1.5))
        else:
            live.wait_until_active()
            live.show(image(1))
            live.send("image", IMAGE, image(2))
        asked = time.monotonic()
        live.process.popen.send_signal(number)
        status = live.process.popen.wait(30)
        seconds, log = time.monotonic() - asked, live.process.log
    clean = status == 0 and seconds < LIMIT and "Traceback" not in log and "ERROR" not in log
    if not clean:
        print(f"{number.name}: status {status} after {seconds:.2f} s\n{log}")
    return clean, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    prepare_environment()
    random.seed(0)
    signals = (signal.SIGINT, signal.SIGTERM)
    results = [start_and_stop(run % 4 > 1, signals[run % 2]) for run in range(runs)]
    clean, seconds = zip(*results, strict=True)
    print(f"{sum(clean)} of {runs} stops were clean")
    print(f"Signal to exit: median {np.median(seconds):.2f} s, slowest {max(seconds):.2f} s")
    sys.exit(not all(clean))


if __name__ == "__main__":
    main()
