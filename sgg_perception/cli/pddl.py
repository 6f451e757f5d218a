"""`sgg pddl`: a pick-and-place domain and problem."""

from pathlib import Path
from typing import Any

import click

from sgg_perception.cli.options import force_option
from sgg_perception.cli.scenes import with_scene
from sgg_perception.planning.pick_and_place import DOMAIN, LONGEST_ITEM, OPENING, to_problem
from sgg_perception.planning.support_tree import Scene
from sgg_perception.saving import save
from sgg_perception.spelling import counted


@click.command()
@with_scene
@click.option("--clear", metavar="OBJECT", help="Move all that can be moved off this object.")
@click.option("--onto", default="floor", show_default=True, help="Where --clear puts things.")
@click.option("--put", nargs=2, multiple=True, metavar="ITEM PLACE", help="May be repeated.")
@click.option("--fetch", metavar="ITEM", help="End with this in the gripper.")
@click.option(
    "--longest-item",
    default=LONGEST_ITEM,
    show_default=True,
    metavar="METRES",
    help="Anything longer is never picked up.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="The folder to write in.",
)
@force_option
def command(
    scene: Scene, put: tuple[tuple[str, str], ...], out: Path, force: bool, **options: Any
) -> None:
    """Write domain.pddl and problem.pddl for a planner.

    SOURCE is a world file, or the JSON lines or bag that `sgg run` wrote. Name an object by its id,
    or by a label that only one has. `sgg describe` lists them.
    """
    from sgg_perception.offline.destinations import not_ours, refuse_to_replace

    if not put and options["clear"] is None and options["fetch"] is None:
        raise click.UsageError("give a goal: --clear, --put or --fetch")
    problem = to_problem(scene, put=dict(put), **options)
    files = {out / "domain.pddl": DOMAIN, out / "problem.pddl": str(problem)}
    for path, text in files.items():
        if path.exists() and (earlier := path.read_bytes()) != text.encode():
            if not earlier.startswith(OPENING.encode()):
                raise not_ours(path, "has been written or edited by someone else")
            refuse_to_replace(path, force)
    for path, text in files.items():
        save(path, text)
    click.echo(f"Wrote {' and '.join(map(str, files))}, with {counted(len(problem.goal), 'goal')}.")
    if stuck := [name for name, each in problem.objects.items() if each in problem.left_behind]:
        click.echo(f"These cannot be moved, and stay: {', '.join(stuck)}.")
