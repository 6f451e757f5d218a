"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def config_options(command: Callable[..., Any]) -> Callable[..., Any]:
    params = click.option("--params", type=FILE, help="A parameter file, as the node takes it.")
    assignments = click.option(
        "--set", "assignments", multiple=True, metavar="NAME=VALUE", help="Change one setting."
    )
    return params(assignments(command))


def with_config(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add `--params` and `--set`, and pass their result to the command as `config`."""

    @config_options
    @wraps(command)
    def configured(params: Path | None, assignments: tuple[str, ...], **options: Any) -> Any:
        from sgg_perception.config.files import load_config

        return command(config=load_config(params, assignments), **options)

    return configured
