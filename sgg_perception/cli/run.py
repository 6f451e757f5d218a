"""`sgg run`: scene graphs from images, videos and bags."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgg_perception.cli.options import with_config

if TYPE_CHECKING:
    from sgg_perception.config import Config
    from sgg_perception.io.selection import Selection
    from sgg_perception.offline.summary import Summary

PATH = click.Path(path_type=Path, readable=False)
_INTERRUPTED = 130


def with_selection(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that choose frames, and pass their result as `selection`."""

    @click.option("--topic", default="", help="A bag's image topic, where it has several.")
    @click.option("--depth-topic", default="", help="Its aligned depth, or `none`.")
    @click.option("--info-topic", default="", help="Its CameraInfo, or `none`.")
    @click.option("--start", default=0.0, metavar="SECONDS", help="Skip a recording's beginning.")
    @click.option("--end", default=float("inf"), metavar="SECONDS", help="Stop this far into it.")
    @click.option("--stride", default=1, type=click.IntRange(1), help="Take every Nth frame.")
    @wraps(command)
    def selected(**options: Any) -> Any:
        from sgg_perception.io.selection import Selection

        chosen = {name: options.pop(name) for name in Selection.__dataclass_fields__}
        return command(selection=Selection(**chosen), **options)

    return selected


@click.command()
@click.argument("paths", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@click.option("--jsonl", type=PATH, metavar="FILE", help="One graph a line; `-` prints them.")
@click.option("--pictures", type=PATH, metavar="FOLDER", help="An annotated picture a frame.")
@click.option("--bag", type=PATH, metavar="FOLDER", help="A ROS 2 bag: graphs, overlays, markers.")
@click.option("--report", type=PATH, metavar="FILE", help="An HTML report that works offline.")
@click.option("--force", is_flag=True, help="Replace outputs that exist.")
@click.option("--candidates", is_flag=True, help="Every region and pair, without any cut.")
@click.option(
    "--truth",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Annotations for the report's metrics. An annotation file as INPUT is its own truth.",
)
@click.option(
    "--report-frames",
    default=200,
    type=click.IntRange(1, 2000),
    show_default=True,
    help="The most frames that the report shows.",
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
    --bag and --report name, and a rerun skips those that are finished.
    """
    from sgg_perception.errors import InputError
    from sgg_perception.io.inputs import list_inputs
    from sgg_perception.offline.job import Job, Outputs
    from sgg_perception.offline.many import run_many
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
    summary.problems += unlisted
    exit_by(summary)


def exit_by(summary: Summary) -> None:
    """End with a status other than 0 unless everything that was asked for is done."""
    if summary.interrupted:
        click.echo("Interrupted. What was written is valid, but incomplete.", err=True)
        raise SystemExit(_INTERRUPTED)
    if summary.problems:
        raise SystemExit(1)
