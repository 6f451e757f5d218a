"""`sgg doctor`: what is wrong with this installation."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sgg_perception.cli.options import config_options

if TYPE_CHECKING:
    from sgg_perception.config import Config

_COLOURS = {"ok": "green", "note": "yellow", "fault": "red"}


@click.command()
@click.option(
    "--device",
    "try_device",
    is_flag=True,
    help="Also start the model, check its fast paths and time it, for a bug report.",
)
@config_options
def command(try_device: bool, params: Path | None, assignments: tuple[str, ...]) -> None:
    """Check the interpreter, ROS, device and weights, and say how to mend what is wrong."""
    from sgg_perception.doctor import examine

    def config() -> "Config":  # not loaded up front: the library for it may be what is missing
        from sgg_perception.config.files import load_config

        return load_config(params, assignments)

    if try_device:
        click.echo("Starting the model, which takes longest the first time.", err=True)
    logging.disable(logging.WARNING)  # the findings say the same
    findings = list(examine(config, try_device))
    logging.disable(logging.NOTSET)
    for name, (level, text, remedy) in findings:
        indented = text.replace("\n", "\n" + " " * 17)
        click.echo(f"{click.style(f'{level:6}', _COLOURS[level])}{name:11}{indented}")
        if remedy:
            click.echo(f"{'':17}{remedy}")
    raise SystemExit(any(finding.level == "fault" for _, finding in findings))
