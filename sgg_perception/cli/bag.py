"""`sgg bag`: between bags and annotation files."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from sgg_perception.cli.options import FILE, PATH, force_option, with_config, with_selection
from sgg_perception.cli.outcome import exit_by

if TYPE_CHECKING:
    from sgg_perception.config import Config
    from sgg_perception.io.frame_selection import Selection


@click.group()
def command() -> None:
    """Turn annotated images into a bag, or a bag into annotations to correct."""


@command.command()
@click.argument("annotations", type=FILE)
@click.argument("bag", type=PATH)
@force_option
@with_config
def pack(annotations: Path, bag: Path, force: bool, config: Config) -> None:
    """Write annotated images as BAG, and their annotations, keyed by stamp, as BAG.json."""
    from sgg_perception.offline import convert
    from sgg_perception.spelling import counted

    summary, keyed = convert.pack(annotations, bag, config.max_megapixels, force)
    done = f"Wrote {counted(summary.frames, 'image')} to {bag}, and their annotations to {keyed}"
    click.echo(done, err=True)
    exit_by(summary)


@command.command()
@click.argument("bag", type=PATH)
@click.argument("folder", type=PATH)
@force_option
@with_selection
@with_config
def export(bag: Path, folder: Path, force: bool, selection: Selection, config: Config) -> None:
    """Write BAG's frames into FOLDER, with the pipeline's graphs as annotations to correct."""
    from sgg_perception.io.inputs import list_inputs
    from sgg_perception.offline import convert
    from sgg_perception.offline.job import Job, Outputs

    job = Job(list_inputs(bag), Outputs(), config, selection)
    summary, annotations = convert.export(job, folder, force)
    if summary.frames:
        click.echo(f"{summary}\nWrote {annotations} and its images", err=True)
    exit_by(summary)
