"""The one thread that touches the pipeline."""

from __future__ import annotations

import gc
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from threading import Event, Thread
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from sgg_perception.config import Config
from sgg_perception.frame import Frame
from sgg_perception.io.bags.definitions import typestore
from sgg_perception.ros.camera import Camera
from sgg_perception.sensors.inbox import Arrival

if TYPE_CHECKING:
    from sgg_perception.pipeline import Pipeline

Result = TypeVar("Result")
_LONGEST_SLEEP = 1.0


class _Job(NamedTuple):
    camera: Camera
    arrival: Arrival
    frame: Frame


class Worker:
    """Serves the cameras in turn. Whatever else needs the pipeline is run between frames."""

    def __init__(self, on_death: Callable[[BaseException], None]) -> None:
        self.pipeline: Pipeline | None = None
        self.cameras: Sequence[Camera] = ()
        self.busy_since: float | None = None
        self._on_death = on_death
        self._calls: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._news = Event()
        # A daemon, because neither loading nor inference can be interrupted for a signal.
        Thread(target=self._run, name="sgg_worker", daemon=True).start()

    def wake(self) -> None:
        self._news.set()

    def submit(self, call: Callable[[], Result]) -> Future[Result]:
        """Run `call` on this thread, once the frame in hand is done."""
        future: Future[Result] = Future()
        self._calls.append((call, future))
        self.wake()
        return future

    def load(self, config: Config) -> Future[None]:
        def build() -> None:
            from sgg_perception.pipeline import Pipeline  # torch takes seconds to import

            # From the wall clock, so that a planner can tell a restart.
            pipeline = Pipeline(config, first_epoch=time.time_ns() // 1_000_000)
            pipeline.warm_up(batch=max(len(config.cameras), 1))
            typestore()  # or the first graph would wait for it
            self.pipeline = pipeline
            gc.freeze()  # or making edges has the collector walk all of torch, again and again

        return self.submit(build)

    def unload(self) -> Future[None]:
        def free() -> None:
            self.pipeline, self.cameras = None, ()
            gc.unfreeze()
            gc.collect()
            if torch := sys.modules.get("torch"):
                torch.cuda.empty_cache()  # or the GPU's memory stays reserved for this process

        return self.submit(free)

    def _run(self) -> None:
        try:
            while True:
                self._news.clear()
                self._run_calls()
                self._news.wait(self._serve_cameras())
        except BaseException as error:
            self._on_death(error)

    def _run_calls(self) -> None:
        while self._calls:
            call, future = self._calls.popleft()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(call())
                except Exception as error:
                    future.set_exception(error)

    def _serve_cameras(self) -> float:
        """Process one batch if any frame is due. Returns the seconds until one may be."""
        pipeline = self.pipeline
        if pipeline is None:
            return _LONGEST_SLEEP
        period = 1 / pipeline.config.max_rate if pipeline.config.max_rate else 0.0
        jobs: list[_Job] = []
        now = time.monotonic()
        wake_at = now + _LONGEST_SLEEP
        for camera in sorted(self.cameras, key=lambda camera: camera.served_at):
            if now < camera.served_at + period:
                wake_at = min(wake_at, camera.served_at + period)
            elif len(jobs) < pipeline.batch_size and (arrival := camera.inbox.take(now)):
                camera.served_at, wake_at = time.monotonic(), now  # no ties, so turns rotate
                try:
                    jobs.append(_Job(camera, arrival, camera.assemble(arrival)))
                except Exception as error:
                    camera.fail(error)
            else:
                wake_at = min(wake_at, camera.inbox.deadline())
        if jobs:
            self.busy_since = now
            self._infer(pipeline, jobs)
            self.busy_since = None
        return max(0.0, wake_at - time.monotonic())

    def _infer(self, pipeline: Pipeline, jobs: Sequence[_Job]) -> None:
        outcomes = pipeline.try_batch([job.frame for job in jobs])
        for (camera, arrival, frame), outcome in zip(jobs, outcomes, strict=True):
            try:
                if isinstance(outcome, Exception):
                    raise outcome
                camera.publish(outcome, frame, arrival, pipeline.timings)
            except Exception as error:
                camera.fail(error)
