"""`sgg bench`: the pipeline's speed on this machine."""

from __future__ import annotations

import json
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sgg_perception.cli.options import RECORDING, with_config

if TYPE_CHECKING:
    from sgg_perception.config import Config

_MOST_IMAGES = 16


@click.command(context_settings={"show_default": True})
@click.argument("source", metavar="[INPUT]", required=False, type=RECORDING)
@click.option("--frames", default=100, type=click.IntRange(1), help="How many to time.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
@with_config
def command(source: Path | None, frames: int, as_json: bool, config: Config) -> None:
    """Time the pipeline, from an array to the finished graph.

    It runs on the first images of INPUT, or else on a drawn 640x480 scene.
    """
    from sgg_perception.errors import InputError
    from sgg_perception.evaluation.timing import time_pipeline
    from sgg_perception.io.inputs import read_frames
    from sgg_perception.models.runtime.self_check import check_picture
    from sgg_perception.pipeline import Pipeline

    images = [] if source else [check_picture()]
    for frame in islice(read_frames(source, config), _MOST_IMAGES) if source else ():
        if isinstance(frame, InputError):
            raise frame
        images.append(frame.rgb)
    result = time_pipeline(Pipeline(config), images, frames)
    rows = (f"{k:20}{f'{v:.1f}' if isinstance(v, float) else v}" for k, v in result.items())
    click.echo(json.dumps(result) if as_json else "\n".join(rows))
