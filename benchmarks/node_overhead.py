"""What the node adds to the transport's own time: `python -m benchmarks.node_overhead`.

A reliable publisher sends 1280x720 rgb8 at 30 Hz, first to a bare rclpy node that answers each
image with an empty graph, then to sgg_node with a model that costs nothing. Both are timed from
publishing the image to receiving the answer.
"""

import argparse
import subprocess
import sys
import time

import numpy as np
import psutil
import rclpy
from rclpy.serialization import serialize_message
from skimage import data

from benchmarks.node_support import Blind, prepare_environment, stand_in, started
from sgg_perception.io.messages import image_to_message, stamp_from_ns
from sgg_perception.ros.harness import Harness
from sgg_perception.ros.message_types import TYPES

IMAGE, GRAPH = "sensor_msgs/msg/Image", "sgg_perception/msg/SceneGraph"
PERIOD_NS, WARM_UP = 33_333_333, 30


def echo(namespace):
    rclpy.init()
    node = rclpy.create_node("echo", namespace=namespace)
    graphs = node.create_publisher(TYPES[GRAPH], "scene_graph", 5)
    node.create_subscription(
        TYPES[IMAGE], "image", lambda image: graphs.publish(TYPES[GRAPH](header=image.header)), 5
    )
    rclpy.spin(node)


def round_trips(live, message, frames):
    """Milliseconds for each frame that was answered."""
    publisher = live.publisher("image", IMAGE, lockstep=False)
    sent, answered, start = {}, {}, time.monotonic()
    for number in range(1, WARM_UP + frames + WARM_UP):
        # Frames go on after the last timed one, as a camera's do.
        message.header.stamp = stamp_from_ns(number * PERIOD_NS, TYPES)
        serialized = serialize_message(message)
        sent[number] = time.monotonic()
        publisher.publish(serialized)
        while (left := start + number * PERIOD_NS / 1e9 - time.monotonic()) > 0:
            live.spin(left)
            while live.graphs:
                answered[live.graphs.popleft().stamp_ns // PERIOD_NS] = time.monotonic()
    timed = range(WARM_UP, WARM_UP + frames)
    return [1e3 * (answered[number] - sent[number]) for number in timed if number in answered]


def measure(name, live, process, frames):
    """The median round trip, and the process's CPU time for a frame, in milliseconds."""
    message = image_to_message(np.resize(data.coffee(), (720, 1280, 3)), 0, "eye", TYPES)
    live.show(message)
    cpu_times = psutil.Process(process.pid).cpu_times
    cpu_before = sum(cpu_times()[:2])
    times = round_trips(live, message, frames)
    cpu = 1e3 * (sum(cpu_times()[:2]) - cpu_before) / (frames + 2 * WARM_UP - 1)
    median, p99 = np.percentile(times, (50, 99))
    print(
        f"{name}: {len(times)} of {frames} frames answered, median {median:.2f} ms, "
        f"p99 {p99:.2f} ms, CPU {cpu:.2f} ms a frame"
    )
    return np.array([median, cpu])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=600)
    parser.add_argument("--echo", metavar="NAMESPACE", help=argparse.SUPPRESS)
    options = parser.parse_args()
    prepare_environment()
    if options.echo:
        echo(options.echo)

    namespace = f"/echo_{time.time_ns()}"
    with subprocess.Popen([sys.executable, "-m", __spec__.name, "--echo", namespace]) as bare:
        try:
            with Harness(namespace) as live:
                transport = measure("bare rclpy", live, bare, options.frames)
        finally:
            bare.kill()
    with started(model=stand_in(Blind)) as live:
        live.wait_until_active()
        whole = measure("sgg_node", live, live.process.popen, options.frames)
        live.statuses.clear()
        live.wait_until_active()
        sent = options.frames + 2 * WARM_UP
        print(f"Of all {sent} sent, it received {live.count('received')}")
    latency, cpu = whole - transport
    print(f"The node adds {latency:.2f} ms to the round trip, and {cpu:.2f} ms of CPU time")


if __name__ == "__main__":
    main()
