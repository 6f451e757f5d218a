"""Runs one job in this process."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from itertools import chain
from pathlib import Path
from typing import Any

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from sgg_perception.offline.graph_bag import graph_bag
from sgg_perception.offline.inference import Inference
from sgg_perception.offline.job import Job
from sgg_perception.offline.report import Report
from sgg_perception.offline.sinks import Pictures, Result, Sink, Watcher, json_lines
from sgg_perception.offline.summary import Summary
from sgg_perception.prefetch import in_parallel


def run(job: Job, *, quiet: bool = False) -> Summary:
    """Write the outputs of a job that has passed its `check`, starting at its first graph."""
    summary = Summary(quiet=quiet)
    with watched(job, summary) as results, ExitStack() as opened:
        first = next(results, None)
        if first is None:
            return summary
        sinks = list(map(opened.enter_context, _sinks(job, summary)))
        watchers = [sink for sink in sinks if isinstance(sink, Watcher)]

        def watch(result: Result) -> Result:
            for watcher in watchers:
                watcher.watch(result)
            return result

        def render(result: Result) -> list[Any]:
            return [sink.render(result) for sink in sinks]

        for result, rendered in in_parallel(render, map(watch, chain([first], results))):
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


def _sinks(job: Job, summary: Summary) -> Iterator[AbstractContextManager[Sink]]:
    outputs = job.outputs
    if outputs.jsonl:
        yield json_lines(outputs.jsonl)
    if outputs.pictures:
        yield nullcontext(Pictures(outputs.pictures, outputs.only_photos))
    if outputs.bag:
        yield graph_bag(outputs.bag, job.config)
    if outputs.rerun:
        from sgg_perception.offline.rerun_file import rerun_file  # It is an optional extra.

        yield rerun_file(outputs.rerun)
    if outputs.report:
        yield _report(outputs.report, job, summary)


@contextmanager
def _report(path: Path, job: Job, summary: Summary) -> Iterator[Report]:
    report = Report(path, job, summary)
    yield report
    report.finish()
