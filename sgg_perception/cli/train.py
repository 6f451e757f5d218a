"""`sgg train`: a user's own classes, and each shipped file of weights."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sgg_perception.cli import train_relations
from sgg_perception.cli.options import (
    FILE,
    RECORDING,
    SHARE,
    force_option,
    seed_option,
    weights_option,
    with_config,
)
from sgg_perception.cli.outcome import claim_output

if TYPE_CHECKING:
    from sgg_perception.config import Config


@click.group(commands=[train_relations.command], context_settings={"show_default": True})
def command() -> None:
    """Train the small models on your own annotations."""


@command.command()
@click.argument("labelled", metavar="LABELS", type=RECORDING)
@click.option(
    "--val",
    type=RECORDING,
    metavar="LABELS",
    help="Pictures to calibrate and score on. Without them or a split of that name in LABELS, "
    "some pictures are held out.",
)
@weights_option
@force_option
@click.option("--steps", default=100, type=click.IntRange(1), help="The time grows with them.")
@seed_option
@with_config
def classes(
    labelled: Path, val: Path | None, out: Path, force: bool, steps: int, seed: int, config: Config
) -> None:
    """Learn your own classes from a COCO, YOLO or Pascal VOC folder, or a COCO file.

    They are found as well as the shipped classes once `classes_file` names the result.
    """
    from sgg_perception.io.datasets import read_split, read_splits
    from sgg_perception.training.classes.recipe import train_classes_file

    claim_output(out, force, *(path for path in (labelled, val) if path and path.is_file()))
    splits = read_splits(labelled)
    training = splits.pop("train", None) or splits.pop("val", None) or splits["test"]
    held = read_split(val, ["val"]) if val else splits.get("val")
    images = training.images, held.images if held else ()
    click.echo(train_classes_file(out, *images, config, steps, seed))
    click.echo(f"Wrote {out}. To use it, set classes_file to {out.absolute()}")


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
@click.option("--steps", default=5500, type=click.IntRange(1))
@click.option(
    "--views", default=6400, type=click.IntRange(1), help="Each takes about 4 MB in the cache."
)
@click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder that keeps the views for another run. Without it they are deleted.",
)
@click.option(
    "--label",
    multiple=True,
    type=FILE,
    metavar="ANNOTATIONS",
    help="One of the --data files, to whose labels OWL-ViT adds what they leave out. It needs "
    "`transformers`, and a download of 600 MB.",
)
@click.option("--start", type=FILE, help="Heads of the same quality to train further.")
@click.option("--teacher", type=FILE, help="Heads whose features to learn.")
@seed_option
@with_config
def proposals(
    data: tuple[tuple[Path, float], ...],
    out: Path,
    force: bool,
    config: Config,
    **recipe: Any,
) -> None:
    """Train the heads that find, name and outline objects. Load them with `proposal_weights`."""
    from sgg_perception.training.heads.recipes import train_proposals_file

    claim_output(out, force, recipe["start"], recipe["teacher"], *(path for path, _ in data))
    train_proposals_file(out, data, config, **recipe)
    click.echo(f"Wrote {out}")


@command.command()
@click.argument("annotations", nargs=-1, required=True, type=FILE)
@weights_option
@force_option
@click.option("--epochs", default=8, type=click.IntRange(1))
@seed_option
@with_config
def pairs(
    annotations: tuple[Path, ...], out: Path, force: bool, epochs: int, seed: int, config: Config
) -> None:
    """Teach the heads in `proposal_weights` to read relations from pixels, and write them anew."""
    from sgg_perception.training.heads.recipes import train_pairs_file

    claim_output(out, force, *annotations)
    train_pairs_file(out, annotations, config, epochs, seed)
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
