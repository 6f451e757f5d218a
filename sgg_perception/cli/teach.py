"""`sgg teach`: name objects by example."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from sgg_perception.cli.options import FILE, with_config
from sgg_perception.errors import InputError

if TYPE_CHECKING:
    from sgg_perception.config import Config
    from sgg_perception.frame import Frame
    from sgg_perception.teaching.examples import Found

_Box = tuple[float, float, float, float]


@click.command()
@click.argument("label", required=False)
@click.argument("pictures", nargs=-1, type=FILE)
@click.option(
    "--box", type=float, nargs=4, metavar="X0 Y0 X1 Y1", help="Where the object is, in pixels."
)
@click.option("--annotations", type=FILE, help="Take LABEL's boxes from a COCO file.")
@click.option(
    "--examples",
    type=click.IntRange(min=1),
    default=5,
    show_default=True,
    help="How many boxes to take from --annotations.",
)
@click.option("--list", "listing", is_flag=True, help="List the taught labels.")
@click.option("--forget", is_flag=True, help="Forget LABEL.")
@with_config
def command(
    label: str | None,
    pictures: tuple[Path, ...],
    box: _Box | None,
    annotations: Path | None,
    examples: int,
    listing: bool,
    forget: bool,
    config: Config,
) -> None:
    """Name objects by example, with no training.

    Objects that look like the one in the middle of each of the PICTURES are called LABEL from
    then on, also by a node that is running.
    """
    from sgg_perception.models.loading import appearance_space
    from sgg_perception.teaching.matching import TaughtObjects, clean_label

    if sum(map(bool, (pictures, annotations, listing, forget))) != 1 or listing == bool(label):
        raise click.UsageError("give LABEL with PICTURES, --annotations or --forget; or --list")
    if box and not pictures:
        raise click.UsageError("--box goes with PICTURES")
    taught = TaughtObjects(config.taught_file, appearance_space(config))
    labels = taught.labels()  # A damaged file is reported before the model loads.
    if not label:
        lines = [f"{name}: {count} example{'s' * (count > 1)}" for name, count in labels.items()]
        click.echo("\n".join(lines) or f"Nothing is taught in {taught.file.path}.")
    elif forget:
        taught.forget(label)
        click.echo(f"Forgot {label}.")
    else:
        clean_label(label)
        if annotations:
            found = _from_annotations(label, annotations, examples, config)
        else:
            found = _from_pictures(label, pictures, box, config)
        stored, *_ = taught.add([example.lesson for example in found])
        for _, path, node in found:
            click.echo(f"{path}: {node.label} at {' '.join(f'{side:.0f}' for side in node.box)}")
        click.echo(f"Taught {stored}, in {taught.file.path}.")


def _from_pictures(
    label: str, pictures: tuple[Path, ...], box: _Box | None, config: Config
) -> list[Found]:
    import numpy as np

    from sgg_perception.pipeline import Pipeline
    from sgg_perception.teaching.examples import Found, main_object, object_in

    pipeline, found = Pipeline(config), []
    for path in pictures:
        frame = _read(path, config)
        if box:
            node = object_in(pipeline.candidates(frame), np.array(box))
        else:
            node = main_object(pipeline.detect(frame))
        if node is None:
            raise InputError(f"{path}: no object was found{' in the box' * bool(box)}; none taught")
        found.append(Found(label, path, node))
    return found


def _from_annotations(label: str, path: Path, count: int, config: Config) -> list[Found]:
    from sgg_perception.io.annotations import read_annotations
    from sgg_perception.pipeline import Pipeline
    from sgg_perception.teaching.examples import annotated_examples

    annotations, pipeline = read_annotations(path), Pipeline(config)
    found = list(
        annotated_examples(
            annotations, label, count, lambda picture: pipeline.candidates(_read(picture, config))
        )
    )
    if not found:
        raise InputError(f"{path}: no object was found in any box of class {label!r}")
    return found


def _read(path: Path, config: Config) -> Frame:
    from sgg_perception.io.inputs import read_photo

    return read_photo(path, config.max_megapixels)
