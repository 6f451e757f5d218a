"""`sgg world`: a stored world."""

from __future__ import annotations

from pathlib import Path

import click

from sgg_perception.cli.options import FILE, PATH, force_option


@click.group()
def command() -> None:
    """Look at a world that the node or `sgg run` keeps in world_file."""


@command.command()
@click.argument("file", type=FILE)
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "pddl"]),
    default="text",
    show_default=True,
)
@click.option("--picture", type=PATH, metavar="FILE", help="Also draw it from above, as a PNG.")
@force_option
def show(file: Path, form: str, picture: Path | None, force: bool) -> None:
    """Print the objects and surfaces in FILE. A node may be writing it meanwhile."""
    from sgg_perception.planning import world_to_json, world_to_pddl, world_to_sentences
    from sgg_perception.world.world_file import read_world

    world = read_world(file).state()
    if picture:
        from PIL import Image, PngImagePlugin

        from sgg_perception.offline.destinations import check_file
        from sgg_perception.saving import drafted
        from sgg_perception.viz.floor_plan import draw_world

        if picture.suffix.lower() != ".png" or picture.is_dir():
            raise click.UsageError("--picture must name a .png file")
        check_file(picture, [file], force)
        signature = PngImagePlugin.PngInfo()
        signature.add_text("Software", "sgg_perception")
        with drafted(picture) as draft:
            Image.fromarray(draw_world(world)).save(draft, "PNG", pnginfo=signature)
    if form == "text":
        click.echo("\n".join(world_to_sentences(world)) or "The world is empty.")
    else:
        click.echo(world_to_json(world) if form == "json" else world_to_pddl(world))
