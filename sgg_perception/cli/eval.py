"""`sgg eval`: scores against annotations."""

from __future__ import annotations

from dataclasses import replace
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sgg_perception.cli.options import (
    FILE,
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
    from sgg_perception.evaluation.results import Task
    from sgg_perception.io.frame_selection import Selection


@click.command()
@click.argument("truth", metavar="ANNOTATIONS", type=FILE)
@click.argument("source", metavar="[INPUT]", required=False, type=RECORDING)
@click.option(
    "--task",
    type=click.Choice(["osgdet", "sgdet", "sgcls", "predcls"], case_sensitive=False),
    default="osgdet",
    show_default=True,
)
@click.option(
    "--predictions", type=RECORDING, help="Score these graphs, JSON lines or a bag; run no model."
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
    """Score the pipeline, or saved graphs, against COCO annotations with relations.

    The pipeline runs on the annotated images, or on INPUT: a folder that holds them, or a bag or
    video, whose frames are matched by stamp. If a bag holds recorded graphs, those are scored,
    unless --topic names a camera.
    """
    from sgg_perception.evaluation.aliases import read_aliases
    from sgg_perception.evaluation.known_classes import stated_classes
    from sgg_perception.evaluation.pass_marks import PassMark, missed_marks
    from sgg_perception.evaluation.results import evaluate, format_results
    from sgg_perception.io.annotations import read_annotations
    from sgg_perception.io.frame_selection import EVERYTHING
    from sgg_perception.io.inputs import read_frames, read_graphs

    marks = [PassMark.parse(text, is_upper=False) for text in at_least]
    marks += [PassMark.parse(text, is_upper=True) for text in at_most]
    claim_output(report, force, truth, source, predictions, aliases)
    if source and predictions:
        raise click.UsageError("give an INPUT to run on, or --predictions, but not both")
    if source and _holds_graphs(source, selection.topic):
        predictions = source
    if known and not predictions:
        raise click.UsageError("--known is for --predictions; the pipeline knows its own classes")
    unused = config.model_fields_set or replace(selection, topic="") != EVERYTHING
    if predictions and unused:
        raise click.UsageError(
            f"the graphs in {predictions} are made already, so settings and the choice of frames "
            "cannot apply. To run the pipeline on a bag's camera, name it with --topic"
        )
    annotations = read_annotations(truth)
    table = read_aliases(aliases)
    if predictions:
        graphs = read_graphs(predictions, selection.topic)
        classes = stated_classes(known)
        results = {"predictions": evaluate(graphs, annotations, classes, task=task, aliases=table)}
    else:
        from sgg_perception.evaluation.tasks import evaluate_model

        frames = read_frames(source or truth, config, selection)
        results = evaluate_model(annotations, frames, config, task, table)
    click.echo(format_results(results))
    if not marks:
        write_json(report, results)
        return
    *_, judged = results.values()
    failures = missed_marks(judged, marks)
    # A run that stopped early would otherwise pass on its first frames alone.
    if judged["unmatched"] and (selection.start, selection.end, selection.stride) == (0, inf, 1):
        failures.append(f"annotated images have no graph: {len(judged['unmatched'])}")
    write_json(report, {**results, "failures": failures})
    exit_by_failures(failures, "Every pass mark is met.")


def _holds_graphs(source: Path, topic: str) -> bool:
    from sgg_perception.io.bags import Bag, is_bag
    from sgg_perception.io.bags.definitions import GRAPH
    from sgg_perception.io.bags.storage import topic_name

    if not is_bag(source):
        return source.suffix.lower() in (".jsonl", ".ndjson")
    with Bag(source) as bag:
        recorded = bag.topics_of(GRAPH)
    return topic_name(topic) in recorded if topic else bool(recorded)
