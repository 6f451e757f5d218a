"""`sgg describe`: a world or a graph in words."""

import click

from sgg_perception import planning
from sgg_perception.cli.scenes import with_scene
from sgg_perception.graph import SceneGraph
from sgg_perception.planning.compact_view import MAX_WORDS
from sgg_perception.planning.support_tree import Scene


@click.command()
@with_scene
@click.option(
    "--format",
    "form",
    type=click.Choice(["tree", "sentences", "facts"]),
    default="tree",
    show_default=True,
    help="The support tree, a sentence for each thing that is known, or PDDL facts.",
)
@click.option("--max-words", type=int, help=f"The most words of the tree.  [default: {MAX_WORDS}]")
@click.option(
    "--predicate",
    "predicates",
    multiple=True,
    help="Only this relation, in a graph's sentences or facts; may be repeated.",
)
def command(
    scene: Scene,
    only: planning.Filter,
    basis: str,
    form: str,
    max_words: int | None,
    predicates: tuple[str, ...],
) -> None:
    """Say in few words what a world or a graph holds.

    SOURCE is a world file, or the JSON lines or bag that `sgg run` wrote.
    """
    if predicates and (form == "tree" or not isinstance(scene, SceneGraph)):
        raise click.UsageError("--predicate is for a graph, with --format sentences or facts")
    if max_words is not None and form != "tree":
        raise click.UsageError("--max-words is for --format tree")
    if form == "tree":
        budget = MAX_WORDS if max_words is None else max_words
        click.echo(planning.describe(scene, only=only, basis=basis, max_words=budget))
        return
    if isinstance(scene, SceneGraph):
        write = planning.to_pddl if form == "facts" else planning.to_sentences
        written = write(scene, basis, only=only, predicates=predicates)
    else:
        write_world = planning.world_to_pddl if form == "facts" else planning.world_to_sentences
        written = write_world(scene, only=only)
    click.echo("\n".join(written) if isinstance(written, list) else written)
