"""`sgg ask`: the tools that a language model gets, on a stored world."""

import json
from pathlib import Path

import click

from sgg_perception.cli.options import FILE


@click.command()
@click.argument("world", type=FILE)
@click.argument("tool", required=False)
@click.argument("arguments", default="")
def command(world: Path, tool: str | None, arguments: str) -> None:
    """Query a world file, in JSON.

    Without TOOL, it prints each tool with the JSON schema of its ARGUMENTS. For example:

    sgg ask kitchen.world find_objects '{"label": "mug"}'
    """
    from sgg_perception.planning.tools import WorldTools
    from sgg_perception.world.world_file import read_world

    tools = WorldTools(read_world(world))
    if tool is None:
        click.echo(json.dumps(tools.schemas(), indent=2))
    else:
        click.echo(json.dumps(tools.answer(tool, arguments), ensure_ascii=False))
