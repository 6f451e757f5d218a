"""The `sgg_node` process: signals, the spin loop and the exit status.

Nothing but the standard library loads up front, so that signals are handled from the first moment,
and a missing library gets an explanation.
"""

from __future__ import annotations

import os
import signal
import sys
from argparse import ArgumentParser
from collections.abc import Callable
from typing import NoReturn

from sgg_perception.errors import SggError
from sgg_perception.ros.explain import describe, describe_in_full


def main() -> NoReturn:
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    try:
        status = _run(should_stop=lambda: bool(signals))
    except Exception as error:
        print(describe_in_full(error), file=sys.stderr)
        status = 1
    sys.stdout.flush()
    sys.stderr.flush()
    # The worker may be deep inside torch, which aborts if the interpreter is torn down around it.
    os._exit(status)


def _run(should_stop: Callable[[], bool]) -> int:
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions
    from rclpy.utilities import remove_ros_args

    from sgg_perception.ros.node import SceneGraphNode

    try:
        # rclpy's own handlers shut the context down under the executor, which then fails at times.
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise SggError(f"ROS cannot read its arguments or parameter file: {error}") from error
    parser = ArgumentParser(prog="sgg_node", epilog="ROS's own arguments follow --ros-args.")
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="change one setting"
    )
    node = SceneGraphNode(parser.parse_args(remove_ros_args()[1:]).set, should_stop)
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    if node.config.autostart:
        node.start()
    while not should_stop() and node.fault is None:
        executor.spin_once()  # the node's timer ends each wait
    if node.fault is not None:
        node.diagnostics.report_death(describe(node.fault))
        node.get_logger().fatal(describe_in_full(node.fault))
    node.close_world()
    executor.shutdown()
    node.destroy_node()
    rclpy.shutdown()
    return int(node.fault is not None)
