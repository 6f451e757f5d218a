"""`sgg eval`: scores against annotations."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sgg_perception.cli.options import with_config
from sgg_perception.cli.run import with_selection

if TYPE_CHECKING:
    from sgg_perception.config import Config
    from sgg_perception.evaluation.results import Task
    from sgg_perception.io.selection import Selection

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
RECORDING = click.Path(exists=True, path_type=Path)

aliases_option = click.option("--aliases", type=FILE, help="YAML with more names for one thing.")
json_option = click.option(
    "--json", "report", type=click.Path(dir_okay=False, path_type=Path), help="Write the results."
)
force_option = click.option("--force", is_flag=True, help="Replace that file if it exists.")


@click.command()
@click.argument("truth", metavar="ANNOTATIONS", type=FILE)
@click.argument("source", metavar="[BAG]", required=False, type=RECORDING)
@click.option(
    "--task",
    type=click.Choice(["osgdet", "sgdet", "sgcls", "predcls"], case_sensitive=False),
    default="osgdet",
    show_default=True,
)
@click.option(
    "--predictions", type=RECORDING, help="Score these graphs, JSON lines or a bag; run no model."
)
@click.option("--known", metavar="A,B,...", help="The classes that the predictions' model knows.")
@aliases_option
@json_option
@force_option
@with_selection
@with_config
def command(
    truth: Path,
    source: Path | None,
    task: Task,
    predictions: Path | None,
    known: str | None,
    aliases: Path | None,
    report: Path | None,
    force: bool,
    selection: Selection,
    config: Config,
) -> None:
    """Score the pipeline, or saved graphs, against COCO annotations with relations.

    The pipeline runs on the annotated images, or on BAG, whose frames are matched by stamp.
    If BAG holds recorded graphs, those are scored, unless --topic names a camera.
    """
    from sgg_perception.evaluation.aliases import NO_ALIASES, read_aliases
    from sgg_perception.evaluation.results import evaluate, format_results
    from sgg_perception.io.annotations import read_annotations
    from sgg_perception.io.inputs import read_frames, read_graphs

    check_report(report, force, truth, source, predictions, aliases)
    if source and predictions:
        raise click.UsageError("give a BAG to run on, or --predictions, but not both")
    if source and _holds_graphs(source, selection.topic):
        predictions = source
    if known and not predictions:
        raise click.UsageError("--known is for --predictions; the pipeline knows its own classes")
    annotations = read_annotations(truth)
    table = read_aliases(aliases) if aliases else NO_ALIASES
    if predictions:
        graphs = read_graphs(predictions, selection.topic)
        classes = known.split(",") if known else None
        results = {"predictions": evaluate(graphs, annotations, classes, task=task, aliases=table)}
    else:
        from sgg_perception.evaluation.tasks import evaluate_model

        frames = read_frames(source or truth, config, selection)
        results = evaluate_model(annotations, frames, config, task, table)
    click.echo(format_results(results))
    write_report(report, results)


def check_report(report: Path | None, force: bool, *inputs: Path | None) -> None:
    """Refuse a bad destination before the work is done."""
    if report is None:
        return
    if report.exists() and any(path and report.samefile(path) for path in inputs):
        raise click.UsageError(f"{report} is an input, and is never replaced")
    if report.exists() and not force:
        raise click.UsageError(f"{report} exists; pass --force to replace it")
    report.parent.mkdir(parents=True, exist_ok=True)


def write_report(report: Path | None, results: Mapping[str, object]) -> None:
    if report:
        report.write_text(json.dumps({"version": 1, **results}, indent=1) + "\n", encoding="utf-8")


def _holds_graphs(source: Path, topic: str) -> bool:
    from sgg_perception.io.bags import Bag, is_bag
    from sgg_perception.io.bags.definitions import GRAPH

    if not is_bag(source):
        return source.suffix.lower() in (".jsonl", ".ndjson")
    with Bag(source) as bag:
        recorded = bag.topics_of(GRAPH)
    return f"/{topic.strip('/')}" in recorded if topic else bool(recorded)
