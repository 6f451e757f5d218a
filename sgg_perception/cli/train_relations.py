"""`sgg train relations`."""

from pathlib import Path
from typing import Any

import click

from sgg_perception.cli.options import FILE, SHARE, force_option, seed_option, weights_option
from sgg_perception.cli.outcome import claim_output


@click.command("relations", context_settings={"show_default": True})
@click.argument("annotations", nargs=-1, required=True, type=FILE)
@weights_option
@force_option
@click.option(
    "--robot",
    is_flag=True,
    help="Merge the files' predicates into the robot's vocabulary, and add simulated rooms.",
)
@click.option("--counts", type=FILE, help="A CSV of subject,predicate,object,count for the prior.")
@click.option(
    "--steps", default=3, type=click.IntRange(0, 10), help="Rounds of message passing; 0 is an MLP."
)
@click.option("--baseline", is_flag=True, help="Fit the co-occurrence prior alone.")
@click.option("--epochs", default=16, type=click.IntRange(1), help="Small sets get more.")
@click.option("--balance", default=0.0, type=SHARE, help="How far to favour rare predicates.")
@seed_option
def command(
    annotations: tuple[Path, ...],
    out: Path,
    force: bool,
    counts: Path | None,
    steps: int,
    baseline: bool,
    **recipe: Any,
) -> None:
    """Train the relation model on COCO files with relations. Load it with `relation_model`."""
    from sgg_perception.training.relations.fit_relations import Recipe, train_relations

    claim_output(out, force, *annotations, counts)
    weights = train_relations(
        annotations, Recipe(steps=None if baseline else steps, **recipe), counts
    )
    weights.save(out)
    click.echo(f"Wrote {out}, which speaks: {', '.join(weights.predicates)}")
