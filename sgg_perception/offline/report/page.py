"""Collects a run's results and writes the page."""

import json
from collections.abc import Callable
from functools import cache
from os.path import commonpath
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any

import numpy as np

from sgg_perception import __version__
from sgg_perception.errors import InputError
from sgg_perception.offline.job import Job
from sgg_perception.offline.report.digest import EvenSample, Leaders, Peaks
from sgg_perception.offline.report.frame_records import Record, frame_record, object_key
from sgg_perception.offline.report.lives import Lives
from sgg_perception.offline.report.web_images import crop_url
from sgg_perception.offline.report.world_view import WorldView
from sgg_perception.offline.sinks import Result
from sgg_perception.offline.summary import Summary
from sgg_perception.saving import save
from sgg_perception.viz.style import caption

if TYPE_CHECKING:
    from sgg_perception.offline.report.metrics import Metrics, Scored

GALLERY_SIZE = 120
WORST_FRAMES = 50
_MOST_NAMES = 3
_MOST_PROBLEMS = 50
_SCRIPTS = (
    *("dom", "run", "labels", "photo", "diagram", "plan", "timeline"),
    *("inspector", "lists", "faults", "scores", "overview", "page"),
)


class Report:
    """A sink that writes its file at `finish`.

    It holds an even sample of the frames, the worst ones, and those that the gallery leads to.
    """

    def __init__(self, path: Path, job: Job, summary: Summary) -> None:
        self._path, self._job, self._summary = path, job, summary
        self._sample = EvenSample[Record](job.report_frames)
        self._gallery, self._worst = Leaders(GALLERY_SIZE), Leaders(WORST_FRAMES)
        self._timeline, self._lives, self._world = Peaks(), Lives(), WorldView()
        self._metrics: Metrics | None = None
        if job.truth:
            from sgg_perception.offline.report import metrics  # slow to import, and rarely used

            self._metrics = metrics.Metrics(job.truth)
        self._first_stamps: dict[str | None, int] = {}
        self._totals = np.zeros(3)
        self._count = 0

    def render(self, result: Result) -> Record | None:
        return frame_record(result) if self._sample.wants(result.number) else None

    def write(self, result: Result, rendered: Record | None) -> None:
        graph, frame = result.graph, result.frame
        first_ns = self._first_stamps.setdefault(frame.stream, graph.stamp_ns)
        scored: Scored | None = self._scoring(lambda metrics: metrics.add(graph))
        self._lives.add(result)
        self._world.add(result)

        @cache
        def record() -> Record:
            self._world.link(result)
            return (rendered or frame_record(result)) | {
                "seconds": (graph.stamp_ns - first_ns) / 1e9 if frame.stream else None,
                "camera": self._world.camera(frame),
                "truth": scored and self._scoring(lambda _: scored.record()),
            }

        if self._sample.wants(result.number):
            self._sample.add(record())
        if scored and scored.badness and (worst := self._worst.offer(self._count, scored.badness)):
            worst.details = record()
        visible = [node for node in graph.nodes if node.visible]
        unknown = [node for node in visible if node.unknown]
        for node in unknown:
            key = object_key(result, node.id)
            # A score that creeps up would otherwise cost a picture in every frame.
            if best := self._gallery.offer(key, round(node.score, 2)):
                card = {"key": key, "name": caption(node, with_id=True), "like": node.nearest_class}
                best.details = card | {"crop": crop_url(frame.rgb, node.box)}, record()

        values = len(visible) - len(unknown), len(unknown), round(result.latency_ms, 2)
        faults = (scored.judgement.missed, scored.judgement.false) if scored else (0, 0)
        self._timeline.add(*values, *faults)
        self._totals += values
        self._count += 1

    def finish(self) -> None:
        job, summary = self._job, self._summary
        metrics = self._scoring(lambda metrics: metrics.finish())
        sample, gallery = self._sample.items(), self._gallery.ranked()
        chosen = [each.details for each in self._worst.ranked()]
        chosen += [each.details[1] for each in gallery]
        held = {frame["number"]: frame for frame in sample + chosen}
        frames = [held[number] for number in sorted(held)]
        data = {
            "release": __version__,
            "inputs": _input_names(job),
            "frameCount": self._count,
            "means": self._totals / max(self._count, 1),
            "device": summary.device,
            "interrupted": summary.interrupted,
            "problems": summary.problems[:_MOST_PROBLEMS],
            "problemCount": len(summary.problems),
            "settings": job.config.model_dump(exclude_defaults=True),
            "frames": frames,
            "sampleSize": len(sample),
            "worstSize": WORST_FRAMES,
            "timeline": {"span": self._timeline.span, "peaks": self._timeline.peaks},
            "lives": self._lives.records(frames, self._timeline.span),
            "gallery": [
                {"score": each.score, "frames": each.offers, "number": frame["number"], **card}
                for each in gallery
                for card, frame in [each.details]
            ],
            "galleryIsCut": self._gallery.overflowed,
            "world": self._world.record(),
            "metrics": metrics,
        }
        save(self._path, _page(data))

    def _scoring(self, work: Callable[["Metrics"], Any]) -> Any:
        """Annotations that do not fit cost the report its scores, and nothing else."""
        try:
            return self._metrics and work(self._metrics)
        except InputError as error:
            self._summary.complain(f"{self._job.truth}: {error}")
            self._metrics = None
            return None


def _input_names(job: Job) -> list[str]:
    is_annotated = job.truth and job.inputs[0].kind == "photo"
    paths = [job.truth] if job.truth and is_annotated else [item.path for item in job.inputs]
    if len(paths) > _MOST_NAMES:
        paths = [Path(commonpath([path.resolve() for path in paths]))]
    return [path.resolve().name or "/" for path in paths]


def _page(data: Record) -> str:
    here = Path(__file__).parent
    text = json.dumps(data, separators=(",", ":"), default=lambda number: number.tolist())
    return Template((here / "page.html").read_text("utf-8")).substitute(
        style=(here / "page.css").read_text("utf-8"),
        script="\n".join((here / f"{name}.js").read_text("utf-8") for name in _SCRIPTS),
        # With no "<" in it, no label can close the element that holds the data.
        data=text.replace("<", "\\u003c"),
    )
