"""`sgg run`: scene graphs from images, videos and bags."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgg_perception.cli.options import PATH, RECORDING, force_option, with_config, with_selection
from sgg_perception.cli.outcome import exit_by

if TYPE_CHECKING:
    from sgg_perception.config import Config
    from sgg_perception.io.frame_selection import Selection


@click.command()
@click.argument("paths", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@click.option("--jsonl", type=PATH, metavar="FILE", help="One graph a line; `-` prints them.")
@click.option("--pictures", type=PATH, metavar="FOLDER", help="An annotated picture a frame.")
@click.option("--bag", type=PATH, metavar="FOLDER", help="A ROS 2 bag of all the node's topics.")
@click.option("--report", type=PATH, metavar="FILE", help="An HTML report that works offline.")
@click.option("--rerun", type=PATH, metavar="FILE.rrd", help="A recording for the Rerun viewer.")
@force_option
@click.option("--candidates", is_flag=True, help="Every region and pair, without any cut.")
@click.option(
    "--truth",
    type=RECORDING,
    help="Annotations for the report's metrics. An annotation file as INPUT is its own truth.",
)
@click.option(
    "--report-frames",
    default=200,
    type=click.IntRange(1, 2000),
    show_default=True,
    help="The evenly spaced frames that the report shows, besides those that it links to.",
)
@with_selection
@click.option("--jobs", type=click.IntRange(1), help="Process this many recordings at once.")
@click.option("--scheduler", metavar="ADDRESS", help="Process them on this Dask cluster.")
@with_config
def command(
    paths: tuple[Path, ...],
    config: Config,
    selection: Selection,
    candidates: bool,
    truth: Path | None,
    report_frames: int,
    jobs: int | None,
    scheduler: str | None,
    **places: Any,
) -> None:
    """Make scene graphs of images, folders, videos, bags and annotation files.

    With no output named, JSON lines, pictures and a report go into a new folder, sgg_output.
    With --jobs or --scheduler, each recording gets its own entry in the folders that --pictures,
    --bag, --report and --rerun name, and a second run skips those that are finished.
    """
    from sgg_perception.errors import InputError
    from sgg_perception.io.inputs import list_inputs
    from sgg_perception.offline.job import Job, Outputs
    from sgg_perception.offline.parallel import run_many
    from sgg_perception.offline.runner import run

    inputs, unlisted = [], []
    for path in paths:
        try:
            inputs += list_inputs(path)
        except InputError as error:
            unlisted.append(str(error))
            click.echo(error, err=True)
    outputs, spread = Outputs(**places), bool(jobs or scheduler)
    if not outputs.paths and not spread:
        outputs = Outputs.in_new_folder(any(item.kind == "photo" for item in inputs))
    if truth and not outputs.report:
        raise click.UsageError("--truth is for the metrics in --report; `sgg eval` prints them")
    if not truth and inputs and len(paths) == 1 and paths[0].suffix.lower() == ".json":
        truth = paths[0]
    job = Job(inputs, outputs, config, selection, candidates, truth, report_frames)
    named = [*paths, click.get_current_context().params["params"]]
    also_read = [path for path in named if path and path.is_file()]

    if spread:
        summary = run_many(job, jobs or 1, scheduler, also_read)
    else:
        job.check(also_read)
        summary = run(job)
        if summary.frames:
            click.echo(summary, err=True)
    if summary.frames and (written := str(outputs)):
        click.echo(f"Wrote {written}", err=True)
    if summary.frames and config.world_file:
        click.echo(f"The world is in {config.world_file}: `sgg describe` lists it.", err=True)
    summary.problems += unlisted
    exit_by(summary)
