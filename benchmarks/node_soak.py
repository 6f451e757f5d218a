"""Memory over many frames of mixed sizes, 5% of them bad: `python -m benchmarks.node_soak`.

The node is also deactivated and activated ten times along the way.
"""

import argparse
import sys
from contextlib import suppress

import cv2
import numpy as np
import psutil
from skimage import data

from benchmarks.node_support import Restless, prepare_environment, stand_in, started
from sgg_perception.errors import InputError
from sgg_perception.io.messages import image_to_message, stamp_from_ns
from sgg_perception.ros.message_types import TYPES
from tests.ros.support import change_state

SIZES = [(320, 240), (640, 480), (480, 640), (424, 240), (848, 480), (1280, 720), (333, 517)]
FRAME_NS = 33_333_333


def images():
    """The good messages and the bad ones."""
    photographs = [data.coffee(), data.astronaut(), data.chelsea()]
    good = [image_to_message(cv2.resize(p, s), 0, "eye", TYPES) for p in photographs for s in SIZES]
    short, strange, huge = (image_to_message(photographs[0], 0, "eye", TYPES) for _ in range(3))
    short.data, strange.encoding, huge.width, huge.height = short.data[:-1], "h264", 9000, 9000
    return good, [short, strange, huge]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, help="20,000, or 2,000 with --real")
    parser.add_argument("--real", action="store_true", help="the default model, not a stand-in")
    options = parser.parse_args()
    frames = options.frames or (2000 if options.real else 20_000)
    prepare_environment()
    random, (good, bad) = np.random.default_rng(0), images()

    with started(**({} if options.real else {"model": stand_in(Restless)})) as live:
        live.wait_until_active()
        node, megabytes, sent_bad = psutil.Process(live.process.popen.pid), [], 0
        for number in range(1, frames + 1):
            is_bad = number % 20 == 0
            message = (bad if is_bad else good)[random.integers(len(bad if is_bad else good))]
            message.header.stamp = stamp_from_ns(number * FRAME_NS, TYPES)
            with suppress(InputError):
                live.show(message)
            sent_bad += is_bad
            megabytes.append(node.memory_info().rss / 1e6)
            if number % (frames // 10) == frames // 20 + 1:
                assert change_state(live, "deactivate")
                live.wait_until(lambda: not live.node.count_subscribers(f"{live.namespace}/image"))
                assert change_state(live, "activate")
        live.wait_until(lambda: live.count("received") == frames)
        counts = {outcome: live.count(outcome) for outcome in ("processed", "failed", "skipped")}

    tenth = frames // 10
    warm, last = (np.median(part) for part in (megabytes[tenth : 2 * tenth], megabytes[-tenth:]))
    print(f"{frames} frames, {sent_bad} of them bad: {counts}")
    print(f"Resident memory, median of the second tenth {warm:.0f} MB, of the last {last:.0f} MB")
    print(f"Growth {last / warm - 1:+.1%}; peak after warm-up {max(megabytes[tenth:]):.0f} MB")
    sys.exit(bool(last > 1.05 * warm or counts["processed"] != frames - sent_bad))


if __name__ == "__main__":
    main()
