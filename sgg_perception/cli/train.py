"""`sgg train`: one subcommand for each shipped file of weights."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from sgg_perception.cli import train_relations
from sgg_perception.cli.options import (
    FILE,
    SHARE,
    force_option,
    seed_option,
    weights_option,
    with_config,
)
from sgg_perception.cli.results import claim_output

if TYPE_CHECKING:
    from sgg_perception.config import Config


@click.group(commands=[train_relations.command], context_settings={"show_default": True})
def command() -> None:
    """Train the small models on your own annotations."""


@command.command()
@click.option(
    "--data",
    multiple=True,
    required=True,
    type=(FILE, SHARE),
    metavar="ANNOTATIONS WEIGHT",
    help="A COCO file, and how surely what it leaves unboxed is background: 1 if every object "
    "has a box, 0.2 if only some classes do.",
)
@weights_option
@force_option
@click.option("--steps", default=6000, type=click.IntRange(1))
@seed_option
@with_config
def proposals(
    data: tuple[tuple[Path, float], ...],
    out: Path,
    force: bool,
    steps: int,
    seed: int,
    config: Config,
) -> None:
    """Train the head that finds objects of any class. Load it with `proposal_weights`."""
    from sgg_perception.models.backbone_weights import load_detr
    from sgg_perception.models.runtime.prepare import prepare
    from sgg_perception.models.runtime.targets import torch_target
    from sgg_perception.models.weights import save_trained
    from sgg_perception.training.heads.fit_proposals import train_proposals
    from sgg_perception.training.heads.photos import load_photos

    claim_output(out, force, *(path for path, _ in data))
    photos = [photo for item in data for photo in load_photos(*item, config.max_megapixels)]
    target = torch_target(config)
    detr = prepare(load_detr(config.detector_weights), target)
    save_trained(out, "proposals", train_proposals(detr, target, photos, steps, seed))
    click.echo(f"Wrote {out}")


@command.command()
@click.argument("annotations", nargs=-1, required=True, type=FILE)
@weights_option
@force_option
@seed_option
@with_config
def statistics(
    annotations: tuple[Path, ...], out: Path, force: bool, seed: int, config: Config
) -> None:
    """Measure the backbones' activations, for int8. Load them with `statistics_file`."""
    from sgg_perception.training.heads.photos import load_photos
    from sgg_perception.training.statistics import measure_statistics

    claim_output(out, force, *annotations)
    photos = [
        photo for path in annotations for photo in load_photos(path, 1, config.max_megapixels)
    ]
    measure_statistics([photo.rgb for photo in photos], config, seed).save(out)
    click.echo(f"Wrote {out}")
