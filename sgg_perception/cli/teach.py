"""`sgg teach`: name objects by example."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sgg_perception.cli.options import FILE, RECORDING, with_config

if TYPE_CHECKING:
    from sgg_perception.config import Config
    from sgg_perception.pipeline import Pipeline
    from sgg_perception.teaching.store import Role
    from sgg_perception.teaching.taught_objects import TaughtObjects


@click.command()
@click.argument("label", required=False)
@click.argument("pictures", nargs=-1, type=FILE)
@click.option(
    "--box", type=float, nargs=4, metavar="X0 Y0 X1 Y1", help="Where the object is, in pixels."
)
@click.option("--at", type=float, nargs=2, metavar="X Y", help="A pixel that shows the object.")
@click.option(
    "--annotations",
    type=RECORDING,
    metavar="LABELS",
    help="Take LABEL's boxes from a COCO file, or a COCO, YOLO or Pascal VOC folder. Without "
    "LABEL, take those of every class.",
)
@click.option(
    "--examples",
    type=click.IntRange(min=1),
    default=5,
    show_default=True,
    help="How many boxes of a class to take from --annotations.",
)
@click.option("--group", type=FILE, metavar="SHEET", help="Take a group of `sgg unknowns`.")
@click.option(
    "--without", multiple=True, type=int, metavar="NUMBER", help="Leave out a picture of --group."
)
@click.option("--instance", is_flag=True, help="LABEL is this one thing, and not all of its kind.")
@click.option("--not", "negative", is_flag=True, help="These objects are not LABEL.")
@click.option("--list", "listing", is_flag=True, help="List the taught labels.")
@click.option("--check", is_flag=True, help="Check every label on examples that are left out.")
@click.option("--forget", is_flag=True, help="Forget LABEL.")
@with_config
def command(
    label: str | None,
    pictures: tuple[Path, ...],
    box: tuple[float, ...] | None,
    at: tuple[float, ...] | None,
    annotations: Path | None,
    examples: int,
    group: Path | None,
    without: tuple[int, ...],
    instance: bool,
    negative: bool,
    listing: bool,
    check: bool,
    forget: bool,
    config: Config,
) -> None:
    """Name objects by example, with no training.

    Objects that look like the one in the middle of each of the PICTURES are found and called LABEL
    from then on, also by a node that is running. A small picture of each example is kept.
    """
    from sgg_perception.models.loading import appearance_space
    from sgg_perception.teaching.label_rules import clean_label
    from sgg_perception.teaching.taught_objects import TaughtObjects

    tasks = sum(map(bool, (pictures, annotations, group, forget, listing, check)))
    if tasks != 1 or (not annotations and (listing or check) == (label is not None)):
        raise click.UsageError(
            "give LABEL with PICTURES, --annotations, --group or --forget; or --list or --check"
        )
    if ((box or at) and not pictures) or (box and at) or (without and not group):
        raise click.UsageError("--box or else --at goes with PICTURES, and --without with --group")
    if instance + negative > bool(pictures or annotations or group):
        raise click.UsageError("--instance or else --not goes with examples to teach")
    taught = TaughtObjects(config.taught_file, appearance_space(config))
    stored = taught.labels()  # A damaged file is reported before the model loads.
    if (listing or check) and not stored:
        return click.echo(f"Nothing is taught in {taught.file.path}.")
    if listing:
        return _list(taught)
    if forget and label is not None:
        taught.forget(label)
        return click.echo(f"Forgot {label}.")

    from sgg_perception.io.datasets import read_split
    from sgg_perception.offline.lessons import Lessons

    label = None if label is None else clean_label(label)
    role: Role = "instance" if instance else "not" if negative else "kind"
    lessons = Lessons(config, role)
    if check:
        return _check(lessons.pipeline, stored)
    if annotations:
        lessons.add_annotated(label, read_split(annotations, ["train"]), examples)
    elif group and label:
        lessons.add_group(label, group, without)
    elif label:
        for path in pictures:
            lessons.add_picture(label, path, box, at)
    labels = set(lessons.save())
    for line in lessons.results():
        click.echo(line)
    _check(lessons.pipeline, labels)
    return click.echo(f"Taught {', '.join(sorted(labels))}, in {taught.file.path}.")


def _list(taught: TaughtObjects) -> None:
    from sgg_perception.spelling import counted

    words: dict[Role, str] = {"kind": "example", "instance": "view", "not": "negative example"}
    counts = Counter((one.label, one.role) for one in taught.file.read())
    for label in taught.labels():
        parts = (counted(n, word) for role, word in words.items() if (n := counts[label, role]))
        click.echo(f"{label}{' (one thing)' * ((label, 'instance') in counts)}: {', '.join(parts)}")


def _check(pipeline: Pipeline, labels: Collection[str]) -> None:
    from sgg_perception.teaching.leave_out import left_out_names, verdicts

    teacher = pipeline.teacher
    teacher.refresh()
    names = left_out_names(teacher.examples, teacher.taught.model, teacher.space, pipeline.config)
    usable = {one.label for one in teacher.examples}.intersection(labels)
    for line in verdicts(teacher.examples, names, usable):
        click.echo(line)
