"""`sgg unknowns`: what a recording shows that has no name yet."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sgg_perception.cli.options import RECORDING, SHARE, force_option, with_config, with_selection

if TYPE_CHECKING:
    from sgg_perception.config import Config
    from sgg_perception.io.frame_selection import Selection


@click.command(context_settings={"show_default": True})
@click.argument("source", metavar="INPUT", type=RECORDING)
@click.option(
    "--out",
    default="unknowns",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the sheets.",
)
@click.option(
    "--every",
    default=0.5,
    type=click.FloatRange(0),
    metavar="SECONDS",
    help="The time between the frames that are looked at.",
)
@click.option("--likeness", default=0.55, type=SHARE, help="Raise it if groups mix things.")
@click.option(
    "--least", default=3, type=click.IntRange(1), help="The fewest sightings that make a group."
)
@force_option
@with_selection
@with_config
def command(
    source: Path,
    out: Path,
    every: float,
    likeness: float,
    least: int,
    force: bool,
    selection: Selection,
    config: Config,
) -> None:
    """Group the unknown objects of a bag, video or folder of pictures by how they look.

    It writes a sheet of pictures for each group. `sgg teach NAME --group SHEET` then names one.
    """
    from tqdm import tqdm

    from sgg_perception.errors import InputError
    from sgg_perception.io.inputs import list_inputs, read_inputs
    from sgg_perception.offline.unknowns import earlier_groups, unknown_sightings, write_groups
    from sgg_perception.pipeline import Pipeline
    from sgg_perception.spelling import counted
    from sgg_perception.teaching.unknown_groups import grouped

    earlier, problems = earlier_groups(out, force), list[InputError]()
    inputs = [
        one for one in list_inputs(source) if one.path.resolve() not in map(Path.resolve, earlier)
    ]
    pipeline = Pipeline(config.updated({"classes": (), "ignore_classes": (), "world_file": ""}))
    frames = tqdm(read_inputs(inputs, config, selection), unit=" frames", disable=None, leave=False)
    sample, sightings = unknown_sightings(pipeline, frames, every, problems.append)
    for problem in problems:
        click.echo(problem, err=True)
    if problems and not sightings:
        raise SystemExit(1)
    groups = grouped(sample, sightings, pipeline.teacher.best_space, likeness)
    large = [group for group in groups if group.sightings >= least]
    sheets = write_groups(out, large, earlier)
    for sheet, group in zip(sheets, large, strict=True):
        click.echo(f"{sheet}: {counted(group.sightings, 'sighting')}")
    click.echo(
        f"{counted(sightings, 'sighting')} of unknown objects made "
        f"{counted(len(large), 'group')}, and {len(groups) - len(large)} more of under {least} "
        "sightings (see --least)."
    )
    if sheets:
        click.echo(f"To name one: sgg teach NAME --group {shlex.quote(str(sheets[0]))}")
    if problems:
        raise SystemExit(1)
