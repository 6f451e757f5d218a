"""`sgg replay`: a bag, played into a live node over DDS."""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgg_perception.cli.options import (
    PATH,
    force_option,
    with_config,
    with_selection,
)
from sgg_perception.cli.outcome import claim_output, exit_by
from sgg_perception.errors import InputError, SggError

if TYPE_CHECKING:
    from sgg_perception.config import Config
    from sgg_perception.io.frame_selection import Selection
    from sgg_perception.ros.harness import Harness


@click.command()
@click.argument("bag", type=PATH)
@click.option("--jsonl", type=PATH, metavar="FILE", help="One graph a line; `-` prints them.")
@force_option
@click.option("--realtime", is_flag=True, help="Keep the bag's pace, and let the node skip frames.")
@click.option(
    "--attach",
    metavar="NAMESPACE",
    help="Play into the node that runs in this namespace, such as /, and reset its tracks.",
)
@click.option(
    "--timeout",
    default=60.0,
    type=click.FloatRange(0, min_open=True),
    show_default=True,
    help="The most seconds to wait for the node, and for each graph.",
)
@with_selection
@with_config
def command(
    bag: Path,
    jsonl: Path | None,
    force: bool,
    realtime: bool,
    attach: str | None,
    timeout: float,
    selection: Selection,
    config: Config,
) -> None:
    """Play a bag into a live node, and collect its graphs.

    It starts a private node with the given settings, unless you --attach to yours. By default each
    image waits for the graph of the one before, so that none is lost and a run repeats exactly.
    """
    from tqdm import tqdm

    from sgg_perception.offline.job import STANDARD_OUTPUT
    from sgg_perception.offline.sinks import json_line, json_lines
    from sgg_perception.offline.summary import Summary

    if attach is not None and config.model_fields_set - {"sync_wait"}:
        raise click.UsageError("a running node keeps its own settings: use `ros2 param set`")
    if not bag.exists():
        raise InputError(f"{bag}: no such file or folder")
    if jsonl and jsonl != STANDARD_OUTPUT:
        claim_output(jsonl, force, bag)

    summary, latencies, lines = Summary(), [], None
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the node is stopped too
    with (
        ExitStack() as outputs,
        summary.noting_interrupt(),
        _connected(attach, config, timeout) as harness,
        tqdm(unit=" frames", leave=False, disable=None) as bar,
    ):
        from sgg_perception.ros.replay import replay

        for reply in replay(harness, bag, config, selection, realtime=realtime, expect=bar.reset):
            if isinstance(reply, InputError):
                summary.problems.append(str(reply))
                bar.write(str(reply), sys.stderr)
                continue
            bar.update()
            latencies.append(reply.latency if reply.graph else None)
            if reply.graph and jsonl:
                lines = lines or outputs.enter_context(json_lines(jsonl))
                lines.add(json_line(reply.graph))
        for status in harness.statuses.values():
            if status.message.startswith("no positions"):
                click.echo(f"The node reports {status.message}", err=True)
    click.echo(_describe(latencies), err=True)
    exit_by(summary)


@contextmanager
def _connected(namespace: str | None, config: Config, timeout: float) -> Iterator[Harness]:
    try:
        from sgg_perception.ros.process import NodeProcess, stay_on_this_machine

        if namespace is None:
            stay_on_this_machine()
        from sgg_perception.ros.harness import Harness
    except ImportError as error:
        raise SggError(
            f"replay needs a sourced ROS 2 workspace with this package built in it ({error}). "
            "`sgg run` reads bags without one"
        ) from error

    if namespace is not None:
        with Harness(namespace, timeout) as harness:
            yield harness
        return
    with NodeProcess(node_settings(config)) as process, Harness(process, timeout) as harness:
        yield harness


def node_settings(config: Config) -> dict[str, Any]:
    """For a node that has one camera and starts at once, whatever the robot's own does."""
    return config.model_dump(exclude_unset=True, exclude={"cameras", "per_camera", "autostart"})


def _describe(latencies: list[float | None]) -> str:
    """`latencies` has None for each image that got no graph."""
    import numpy as np

    known = [1e3 * latency for latency in latencies if latency is not None]
    counts = f"{len(latencies)} frames: {len(known)} graphs, {len(latencies) - len(known)} skipped"
    if not known:
        return counts
    median, p99 = np.percentile(known, (50, 99))
    return f"{counts}\nImage to graph: median {median:.1f} ms, p99 {p99:.1f} ms"
