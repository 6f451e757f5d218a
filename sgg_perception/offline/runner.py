"""Runs one job in this process."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from typing import Any

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from sgg_perception.offline.inference import Inference
from sgg_perception.offline.job import Job
from sgg_perception.offline.report import Report
from sgg_perception.offline.sinks import GraphBag, JsonLines, Pictures, Result, Sink
from sgg_perception.offline.summary import Summary
from sgg_perception.prefetch import in_parallel


def run(job: Job, *, quiet: bool = False) -> Summary:
    """Write the outputs of a job that has passed its `check`, starting at its first graph."""
    summary = Summary(quiet=quiet)
    with watched(job, summary) as results, ExitStack() as opened:
        first = next(results, None)
        if first is None:
            return summary
        sinks = [opened.enter_context(closing(sink)) for sink in _open_sinks(job, summary)]

        def render(result: Result) -> list[Any]:
            return [sink.render(result) for sink in sinks]

        for result, rendered in in_parallel(render, chain([first], results)):
            for sink, part in zip(sinks, rendered.result(), strict=True):
                sink.write(result, part)
    return summary


@contextmanager
def watched(job: Job, summary: Summary) -> Iterator[Iterator[Result]]:
    """The job's results, under a progress bar, with `summary` kept up to date."""
    with (
        tqdm(unit=" frames", leave=False, disable=summary.quiet or None) as bar,
        logging_redirect_tqdm(),
    ):

        def expect(frames: int) -> None:
            bar.total = (bar.total or 0) + frames

        def results() -> Iterator[Result]:
            for result in inference:
                if not summary.frames and not bar.disable:
                    bar.reset()  # Loading the model is no part of the rate.
                summary.add(result.graph)
                bar.update()
                yield result
            summary.seconds, summary.device = inference.seconds, inference.device
            summary.interrupted = inference.interrupted

        with Inference(job, summary.complain, expect) as inference:
            yield results()


def _open_sinks(job: Job, summary: Summary) -> Iterator[Sink]:
    outputs = job.outputs
    if outputs.jsonl:
        yield JsonLines(outputs.jsonl)
    if outputs.pictures:
        yield Pictures(outputs.pictures, outputs.only_photos)
    if outputs.bag:
        yield GraphBag(outputs.bag, job.config.masks)
    if outputs.report:
        yield Report(outputs.report, job, summary)
