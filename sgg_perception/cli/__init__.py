"""The `sgg` command. Commands import what they need when they run, so that `--help` is instant."""

import logging
from importlib import import_module
from typing import Any

import click

from sgg_perception import __version__
from sgg_perception.errors import SggError
from sgg_perception.saving import error_text

COMMANDS = (
    "run",
    "eval",
    "compare",
    "bag",
    "replay",
    "teach",
    "unknowns",
    "world",
    "describe",
    "pddl",
    "ask",
    "train",
    "tune",
    "bench",
    "doctor",
)


class _Commands(click.Group):
    """Finds each command in the module of its name, and shows users' errors as one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this one
        except (SggError, OSError) as error:
            raise click.ClickException(error_text(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="sgg")
def main() -> None:
    """Scene graphs from images, videos and bags."""
    logging.basicConfig(format="%(message)s")
