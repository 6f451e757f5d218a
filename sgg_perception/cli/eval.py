"""`sgg eval`: scores against annotations."""

from __future__ import annotations

import gc
from collections.abc import Collection
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from sgg_perception.cli.options import (
    RECORDING,
    aliases_option,
    force_option,
    json_option,
    known_option,
    with_config,
    with_selection,
)
from sgg_perception.cli.outcome import claim_output, exit_by_failures, write_json

if TYPE_CHECKING:
    from sgg_perception.config import Config
    from sgg_perception.evaluation.aliases import Aliases
    from sgg_perception.evaluation.results import Task
    from sgg_perception.io.annotations import Annotations
    from sgg_perception.io.frame_selection import Selection


@click.command()
@click.argument("truth", metavar="ANNOTATIONS", type=RECORDING)
@click.argument("source", metavar="[INPUT]", required=False, type=RECORDING)
@click.option(
    "--task",
    type=click.Choice(["osgdet", "sgdet", "sgcls", "predcls"], case_sensitive=False),
    default="osgdet",
    show_default=True,
)
@click.option(
    "--predictions", type=RECORDING, help="Score these saved graphs, or this world; run no model."
)
@known_option
@aliases_option
@click.option(
    "--at-least",
    multiple=True,
    metavar="FIGURE=MARK",
    help="Exit with 1 below a mark, as in 'known AP50=60%'.",
)
@click.option("--at-most", multiple=True, metavar="FIGURE=MARK", help="Exit with 1 above a mark.")
@json_option
@force_option
@with_selection
@with_config
def command(
    truth: Path,
    source: Path | None,
    task: Task,
    predictions: Path | None,
    known: str,
    aliases: Path | None,
    at_least: tuple[str, ...],
    at_most: tuple[str, ...],
    report: Path | None,
    force: bool,
    selection: Selection,
    config: Config,
) -> None:
    """Score graphs against annotations, or a world against true 3D boxes.

    ANNOTATIONS is a COCO file, a COCO, YOLO or Pascal VOC folder, or a file of 3D boxes.
    The pipeline runs on the annotated images, or on INPUT: a folder that holds them, or a bag or
    video, whose frames are matched by stamp. If a bag holds recorded graphs, those are scored,
    unless --topic names a camera. For true 3D boxes, INPUT is a world file, or a bag with depth
    and poses.
    """
    from sgg_perception.errors import InputError
    from sgg_perception.evaluation.aliases import read_aliases
    from sgg_perception.evaluation.known_classes import stated_classes
    from sgg_perception.evaluation.pass_marks import PassMark, missed_marks
    from sgg_perception.evaluation.true_boxes import holds_true_boxes
    from sgg_perception.io.datasets import read_truth

    marks = [PassMark.parse(text, is_upper=False) for text in at_least]
    marks += [PassMark.parse(text, is_upper=True) for text in at_most]
    claim_output(report, force, truth, source, predictions, aliases)
    if source and predictions:
        raise click.UsageError("give an INPUT to run on, or --predictions, but not both")
    table, classes = read_aliases(aliases), stated_classes(known)
    request = _Request(truth, source, predictions, classes, table, selection, config)
    try:
        annotations = read_truth(truth)
    except InputError:
        if not holds_true_boxes(truth):
            raise
        results = _score_world(request)
    else:
        results = _score_graphs(request, annotations, task)
    if not marks:
        write_json(report, results)
        return
    *_, judged = results.values()
    failures = missed_marks(judged, marks)
    # A run that stopped early would otherwise pass on its first frames alone.
    is_whole = (selection.start, selection.end, selection.stride) == (0, inf, 1)
    if is_whole and judged.get("unmatched"):
        failures.append(f"annotated images have no graph: {len(judged['unmatched'])}")
    write_json(report, {**results, "failures": failures})
    exit_by_failures(failures, "Every pass mark is met.")


@dataclass
class _Request:
    truth: Path
    source: Path | None
    predictions: Path | None
    known: list[str]
    aliases: Aliases
    selection: Selection
    config: Config

    def saved(self, source_is_saved: bool) -> Path | None:
        """The results that were made earlier, if any. Options that cannot apply are refused."""
        from sgg_perception.io.frame_selection import EVERYTHING

        saved = self.source if source_is_saved else self.predictions
        if self.known and not saved:
            raise click.UsageError(
                "--known is for --predictions; the pipeline knows its own classes"
            )
        if saved and (
            self.config.model_fields_set or replace(self.selection, topic="") != EVERYTHING
        ):
            raise click.UsageError(
                f"the results in {saved} are made already, so settings and the choice of frames "
                "cannot apply. To run the pipeline on a bag's camera, name it with --topic"
            )
        return saved


def _score_graphs(request: _Request, annotations: Annotations, task: Task) -> dict[str, Any]:
    from sgg_perception.evaluation.results import evaluate, format_results
    from sgg_perception.io.inputs import Input, read_frames, read_graphs, read_inputs

    source, topic = request.source, request.selection.topic
    if saved := request.saved(source is not None and _holds_graphs(source, topic)):
        # A million edges form no cycles, but the collector would go through them again and again.
        gc.disable()
        click.get_current_context().call_on_close(gc.enable)
        graphs = read_graphs(saved, topic)
        scores = evaluate(graphs, annotations, request.known, task=task, aliases=request.aliases)
        results = {"predictions": scores}
    else:
        from sgg_perception.evaluation.tasks import evaluate_model

        photos = (Input(image.path, "photo", image.stamp_ns or 0) for image in annotations.images)
        options = request.config, request.selection
        frames = read_frames(source, *options) if source else read_inputs(photos, *options)
        results = evaluate_model(annotations, frames, request.config, task, request.aliases)
    click.echo(format_results(results))
    return results


def _score_world(request: _Request) -> dict[str, Any]:
    from sgg_perception.evaluation.true_boxes import read_true_boxes
    from sgg_perception.evaluation.world_scores import evaluate_world, format_world_results
    from sgg_perception.io.bags import is_bag
    from sgg_perception.io.inputs import read_frames
    from sgg_perception.world.world_file import read_world

    truth, source = read_true_boxes(request.truth), request.source
    if click.get_current_context().get_parameter_source("task") != ParameterSource.DEFAULT:
        raise click.UsageError(f"--task is for images, and {request.truth} holds 3D boxes")
    known: Collection[str]
    if saved := request.saved(source is not None and source.is_file() and not is_bag(source)):
        world, known = read_world(saved).state(), request.known
    elif source:
        from sgg_perception.evaluation.tasks import build_world

        config = request.config.updated({"target_frame": truth.frame})
        world, known = build_world(read_frames(source, config, request.selection), config)
    else:
        raise click.UsageError(f"{request.truth} holds 3D boxes: name a world file or a bag too")
    scores = evaluate_world(world, truth, known, request.aliases)
    click.echo(format_world_results(scores))
    return {"world": scores}


def _holds_graphs(source: Path, topic: str) -> bool:
    from sgg_perception.io.bags import Bag, is_bag
    from sgg_perception.io.bags.definitions import GRAPH
    from sgg_perception.io.bags.storage import topic_name

    if not is_bag(source):
        return source.suffix.lower() in (".jsonl", ".ndjson")
    with Bag(source) as bag:
        recorded = bag.topics_of(GRAPH)
    return topic_name(topic) in recorded if topic else bool(recorded)
