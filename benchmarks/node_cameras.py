"""The node's CPU time a frame with one camera and with four: `python -m benchmarks.node_cameras`.

The model costs nothing and reports 22 objects with masks, which makes about a thousand edges. Each
camera sends a 640x480 rgb8 image as soon as all have the graph of their last one.
"""

import argparse
import time

import cv2
import psutil
from skimage import data

from benchmarks.node_overhead import GRAPH, IMAGE, PERIOD_NS
from benchmarks.node_support import prepare_environment, started
from benchmarks.offline import WARM_UP
from sgg_perception.io.messages import image_to_message, stamp_from_ns
from sgg_perception.ros.message_types import TYPES


def measure(count, frames):
    """Graphs a second from all cameras together, and the node's CPU milliseconds for each."""
    names, rounds = [f"camera{number}" for number in range(count)], frames // count
    image = image_to_message(cv2.resize(data.coffee(), (640, 480)), 0, "eye", TYPES)
    with started(model="benchmarks.offline.MaskedModel", cameras=names) as live:
        arrived, marks, node = [], [], psutil.Process(live.process.popen.pid)
        listeners = [
            live.node.create_subscription(
                TYPES[GRAPH], f"{name}/scene_graph", lambda _: arrived.append(1), 5, raw=True
            )
            for name in names
        ]
        live.wait_until(lambda: all(one.get_publisher_count() for one in listeners))
        for number in range(1, WARM_UP + rounds + 1):
            image.header.stamp = stamp_from_ns(number * PERIOD_NS, TYPES)
            for name in names:
                live.send(f"{name}/image", IMAGE, image)
            live.wait_until(lambda due=number * count: len(arrived) == due, "the graphs")
            if number in (WARM_UP, WARM_UP + rounds):
                marks.append((time.monotonic(), sum(node.cpu_times()[:2])))
    seconds, cpu = (end - start for start, end in zip(*marks, strict=True))
    return rounds * count / seconds, 1e3 * cpu / (rounds * count)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=400)
    frames = parser.parse_args().frames
    prepare_environment()
    for count in (1, 4):
        rate, cpu = measure(count, frames)
        print(f"{count} cameras: {rate:.0f} graphs a second, {cpu:.1f} ms of CPU each", flush=True)


if __name__ == "__main__":
    main()
