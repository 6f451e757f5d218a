"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
RECORDING = click.Path(exists=True, path_type=Path)
PATH = click.Path(path_type=Path, readable=False)
SHARE = click.FloatRange(0, 1)

aliases_option = click.option("--aliases", type=FILE, help="YAML with more names for one thing.")
force_option = click.option("--force", is_flag=True, help="Replace outputs that exist.")
json_option = click.option("--json", "report", type=PATH, metavar="FILE", help="Write the results.")
known_option = click.option(
    "--known",
    default="",
    metavar="A,B,...",
    help="The classes that the graphs' model knows. `coco` stands for the default model's.",
)
seed_option = click.option("--seed", default=0, type=click.IntRange(0))
weights_option = click.option(
    "--out", required=True, type=PATH, metavar="FILE", help="The .safetensors file to write."
)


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
        from sgg_perception.io.frame_selection import Selection

        chosen = {name: options.pop(name) for name in Selection.__dataclass_fields__}
        return command(selection=Selection(**chosen), **options)

    return selected
