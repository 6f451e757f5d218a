"""Collects a run's results and writes the page."""

import json
from base64 import b64encode
from collections import Counter
from dataclasses import replace
from io import BytesIO
from os.path import commonpath
from pathlib import Path
from string import Template
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sgg_perception import __version__
from sgg_perception.errors import InputError
from sgg_perception.graph import Event, Node
from sgg_perception.offline.job import Job
from sgg_perception.offline.report.digest import EvenSample, Gallery, Timeline
from sgg_perception.offline.report.metrics import Metrics
from sgg_perception.offline.sinks import Result
from sgg_perception.offline.summary import Summary
from sgg_perception.saving import save
from sgg_perception.viz.overlay import draw_graph
from sgg_perception.viz.style import caption, colour_of, key_edges

_PICTURE_SIDE = 800
_CROP_SIDE = 176
_MOST_EDGES = 20
_MOST_NAMES = 3
_MOST_PROBLEMS = 50
_SCRIPTS = ("dom", "diagram", "timeline", "page")


class Report:
    """A sink that writes its file at `finish`."""

    def __init__(self, path: Path, job: Job, summary: Summary) -> None:
        self._path, self._job, self._summary = path, job, summary
        self._frames = EvenSample[dict[str, Any]](job.report_frames)
        self._timeline, self._gallery = Timeline(), Gallery()
        self._metrics = Metrics(job.truth) if job.truth else None
        self._first_stamps: dict[str | None, int] = {}
        self._totals = np.zeros(3)
        self._count = 0

    def render(self, result: Result) -> dict[str, Any] | None:
        if not self._frames.wants(result.number):
            return None
        graph = result.graph
        visible = {node.id for node in graph.nodes if node.visible}
        in_view = replace(graph, edges=tuple(e for e in graph.edges if e.subject in visible))
        picture = _fitted(result.frame.rgb, _PICTURE_SIDE)
        return {
            "number": result.number,
            "source": Path(graph.source).name,
            "stamp": str(graph.stamp_ns),  # too long for a JavaScript number
            "size": (graph.width, graph.height),
            "picture": _data_url(draw_graph(picture, replace(graph, edges=()), ids=True)),
            "nodes": [_node_record(node) for node in graph.nodes],
            "edges": [edge._asdict() for edge in key_edges(in_view, _MOST_EDGES)],
            "allEdges": len(graph.edges),
            "events": _events_text(graph.events),
        }

    def write(self, result: Result, rendered: dict[str, Any] | None) -> None:
        graph, stream = result.graph, result.frame.stream
        first_ns = self._first_stamps.setdefault(stream, graph.stamp_ns)
        seconds = (graph.stamp_ns - first_ns) / 1e9 if stream else None
        if rendered and self._frames.wants(result.number):
            self._frames.add({**rendered, "seconds": seconds})

        visible = [node for node in graph.nodes if node.visible]
        unknown = [node for node in visible if node.unknown]
        values = len(visible) - len(unknown), len(unknown), round(result.latency_ms, 2)
        self._timeline.add(*values)
        self._totals += values
        self._count += 1
        for node in unknown:
            key = (stream, graph.epoch, node.id) if graph.epoch else (result.number, node.id)
            if sighting := self._gallery.sees(key, float(node.score)):
                sighting.details = {
                    "name": caption(node, with_id=True),
                    "like": node.nearest_class,
                    "number": result.number,
                    "crop": _crop(result.frame.rgb, node),
                }
        if self._metrics:
            self._metrics.add(graph)

    def finish(self) -> None:
        job, summary, metrics = self._job, self._summary, None
        try:
            metrics = self._metrics and self._metrics.finish()
        except InputError as error:
            summary.complain(f"{job.truth}: {error}")
        paths = (
            [job.truth]
            if job.truth and job.inputs[0].kind == "photo"
            else [i.path for i in job.inputs]
        )
        if len(paths) > _MOST_NAMES:
            paths = [Path(commonpath([path.resolve() for path in paths]))]
        data = {
            "release": __version__,
            "inputs": [path.resolve().name or "/" for path in paths],
            "frameCount": self._count,
            "means": (self._totals / max(self._count, 1)).tolist(),
            "device": summary.device,
            "interrupted": summary.interrupted,
            "problems": summary.problems[:_MOST_PROBLEMS],
            "problemCount": len(summary.problems),
            "settings": job.config.model_dump(exclude_defaults=True),
            "frames": self._frames.items(),
            "timeline": {"span": self._timeline.span, "peaks": self._timeline.peaks},
            "gallery": [
                {**item, "crop": _data_url(item["crop"])} for item in self._gallery.items()
            ],
            "galleryIsCut": self._gallery.overflowed,
            "metrics": metrics,
        }
        here = Path(__file__).parent
        page = Template((here / "page.html").read_text("utf-8")).substitute(
            style=(here / "page.css").read_text("utf-8"),
            script="\n".join((here / f"{name}.js").read_text("utf-8") for name in _SCRIPTS),
            # With no "<" in it, no label can close the element that holds the data.
            data=json.dumps(data, default=lambda number: number.tolist()).replace("<", "\\u003c"),
        )
        save(self._path, page)


def _node_record(node: Node) -> dict[str, Any]:
    return {
        "id": node.id,
        "name": caption(node, with_id=True),
        "unknown": node.unknown,
        "visible": node.visible,
        "score": round(node.score, 2),
        "box": [round(side, 1) for side in node.box],
        "position": node.position and [round(value, 2) for value in node.position],
        "positionFrame": node.position_frame,
        "colour": "#{:02x}{:02x}{:02x}".format(*colour_of(node)),
    }


def _events_text(events: tuple[Event, ...]) -> str:
    kinds = Counter(event.kind for event in events if not event.predicate)
    return ", ".join(f"{times} {kind}" for kind, times in kinds.items())


def _crop(rgb: NDArray[np.uint8], node: Node) -> NDArray[np.uint8]:
    """The object with a little of its surroundings."""
    corners = np.reshape(node.box, (2, 2))
    margin = 0.12 * (corners[1] - corners[0]).max() + 2
    last = np.array(rgb.shape[1::-1]) - 1
    (x0, y0), (x1, y1) = (corners + np.array([[-margin], [margin]])).clip(0, last).astype(int)
    return _fitted(rgb[y0 : y1 + 1, x0 : x1 + 1], _CROP_SIDE)


def _fitted(rgb: NDArray[np.uint8], long_side: int) -> NDArray[np.uint8]:
    """A scaled copy. Small images grow, so that text drawn on them stays sharp."""
    scale = long_side / max(rgb.shape[:2])
    size = [max(round(side * scale), 1) for side in rgb.shape[1::-1]]
    smoothing = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(rgb, size, interpolation=smoothing), np.uint8)


def _data_url(rgb: NDArray[np.uint8]) -> str:
    jpeg = BytesIO()
    Image.fromarray(rgb).save(jpeg, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{b64encode(jpeg.getvalue()).decode()}"
