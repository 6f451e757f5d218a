"""`sgg train relations`."""

from pathlib import Path
from typing import Any

import click

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command("relations", context_settings={"show_default": True})
@click.argument("annotations", nargs=-1, required=True, type=_FILE)
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The .safetensors file to write. Load it with the `relation_model` setting.",
)
@click.option("--force", is_flag=True, help="Overwrite that file.")
@click.option(
    "--robot",
    is_flag=True,
    help="Merge the files' predicates into the robot's vocabulary, and add simulated rooms.",
)
@click.option("--counts", type=_FILE, help="A CSV of subject,predicate,object,count for the prior.")
@click.option(
    "--steps", default=3, type=click.IntRange(0, 10), help="Rounds of message passing; 0 is an MLP."
)
@click.option("--baseline", is_flag=True, help="Fit the co-occurrence prior alone.")
@click.option("--epochs", default=16, type=click.IntRange(1), help="Small sets get more.")
@click.option(
    "--balance", default=0.0, type=click.FloatRange(0, 1), help="How far to favour rare predicates."
)
@click.option("--seed", default=0, type=click.IntRange(0))
def command(
    annotations: tuple[Path, ...],
    out: Path,
    force: bool,
    counts: Path | None,
    steps: int,
    baseline: bool,
    **recipe: Any,
) -> None:
    """Train the relation model on COCO files with relations. It needs no images."""
    if out.exists() and not force:
        raise click.UsageError(f"{out} exists; pass --force to overwrite it")
    if out.resolve() in [path.resolve() for path in (*annotations, counts) if path]:
        raise click.UsageError(f"{out} is one of the inputs")
    out.parent.mkdir(parents=True, exist_ok=True)

    from sgg_perception.training.relations import Recipe, train_relations

    weights = train_relations(
        annotations, Recipe(steps=None if baseline else steps, **recipe), counts
    )
    weights.save(out)
    click.echo(f"Wrote {out}, which speaks: {', '.join(weights.predicates)}")
