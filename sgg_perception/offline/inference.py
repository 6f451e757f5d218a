"""Frames in, graphs out, while the next frames are being decoded."""

from __future__ import annotations

import gc
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice
from time import perf_counter
from typing import TYPE_CHECKING

from sgg_perception.errors import DeviceLostError, InputError, cause_of
from sgg_perception.frame import Frame
from sgg_perception.graph import SceneGraph
from sgg_perception.io.frame_selection import Expect
from sgg_perception.io.inputs import read_inputs
from sgg_perception.offline.job import Job
from sgg_perception.offline.sinks import Result
from sgg_perception.prefetch import in_background

if TYPE_CHECKING:
    from sgg_perception.pipeline import Pipeline

_HOPELESS_FAILURES = 30


class Inference:
    """A job's results. The model loads at the first good frame, so bad inputs fail at once.

    A frame that fails is complained of, and left out. A lost GPU, a model that never works or
    Ctrl-C ends the results early instead of raising, so that the caller still writes out every
    frame that was done. Use it in a `with` block that spans the writing.
    """

    def __init__(self, job: Job, complain: Callable[[str], object], expect: Expect) -> None:
        self.device = ""
        self.interrupted = False
        self.seconds = 0.0
        """From when the model was ready."""
        self._job, self._complain, self._expect = job, complain, expect
        self._cleanup = ExitStack()

    def __enter__(self) -> Inference:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def __iter__(self) -> Iterator[Result]:
        job, keep = self._job, self._cleanup.enter_context
        items = keep(closing(read_inputs(job.inputs, job.config, job.selection, self._expect)))
        first = next(self._good(items), None)
        if first is None:
            return
        from sgg_perception.pipeline import Pipeline  # torch takes seconds to import

        pipeline = Pipeline(job.config)
        self.device = pipeline.device
        if job.config.world_file:
            pipeline.scene.world.open()
            self._cleanup.callback(pipeline.close)
        # Edges are made so fast that the collector would go through all of torch again and again.
        gc.freeze()
        self._cleanup.callback(gc.unfreeze)
        ahead = keep(closing(in_background(items, pipeline.batch_size + 1)))
        self._stop_gently()
        yield from self._results(pipeline, chain([first], self._good(ahead)))

    def _results(self, pipeline: Pipeline, frames: Iterator[Frame]) -> Iterator[Result]:
        number, failures, began, stream = 0, 0, perf_counter(), None
        world = None if pipeline.config.why_no_world else pipeline.world
        while not self.interrupted and (batch := list(islice(frames, pipeline.batch_size))):
            for frame, outcome, latency_ms in _outcomes(pipeline, batch, self._job.candidates):
                if isinstance(outcome, DeviceLostError):
                    self._complain(f"{frame.source}: {outcome}")
                    return
                if isinstance(outcome, Exception):
                    self._complain(f"{frame.source}: {cause_of(outcome)}")
                    failures += not isinstance(outcome, InputError)
                    continue
                if stream not in (None, frame.stream):  # Its tracks would only take up memory.
                    pipeline.scene.reset(stream)
                stream = frame.stream
                yield Result(number, frame, outcome, latency_ms, world)
                number += 1
            self.seconds = perf_counter() - began
            if not number and failures >= _HOPELESS_FAILURES:
                self._complain(f"stopped, as the model failed on each of {failures} frames")
                return

    def _good(self, items: Iterator[Frame | InputError]) -> Iterator[Frame]:
        for item in items:
            if isinstance(item, Frame):
                yield item
            else:
                self._complain(str(item))

    def _stop_gently(self) -> None:
        """The first Ctrl-C or SIGTERM takes effect between frames, and a second one at once."""

        def stop(*_: object) -> None:
            if self.interrupted:
                raise KeyboardInterrupt
            self.interrupted = True

        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._cleanup.callback(signal.signal, number, signal.signal(number, stop))


def _outcomes(
    pipeline: Pipeline, batch: list[Frame], candidates: bool
) -> Iterator[tuple[Frame, SceneGraph | Exception, float]]:
    """With each frame's milliseconds: its own, and its share of those that the batch shares."""
    started = perf_counter()
    try:
        outcomes = pipeline.try_in_turn(batch, candidates)
        shared = (perf_counter() - started) / len(batch)
        for frame in batch:
            started = perf_counter()
            yield frame, next(outcomes), (shared + perf_counter() - started) * 1e3
    except DeviceLostError as error:
        yield batch[0], error, 0.0
