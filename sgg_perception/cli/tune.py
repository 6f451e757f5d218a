"""`sgg tune`: settings from validation data."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from sgg_perception.cli.options import FILE, PATH, SHARE, aliases_option, force_option, with_config
from sgg_perception.cli.outcome import claim_output

if TYPE_CHECKING:
    from sgg_perception.config import Config
    from sgg_perception.tuning.calibration import Kind


@click.command(context_settings={"show_default": True})
@click.argument("annotations", nargs=-1, required=True, type=FILE)
@click.option(
    "--out", required=True, type=PATH, metavar="FILE", help="The parameter file to write."
)
@force_option
@click.option("--known-precision", default=0.75, type=SHARE, help="Wanted of known nodes.")
@click.option("--unknown-precision", default=0.67, type=SHARE, help="Wanted of unknown nodes.")
@click.option(
    "--iterations",
    nargs=2,
    default=(10, 1600),
    type=click.IntRange(0, 1600),
    metavar="LEAST MOST",
    help="Bounds on the inference's updates.",
)
@click.option(
    "--fixtures",
    multiple=True,
    type=FILE,
    help="More annotations, which label fixtures and leave other objects out.",
)
@click.option("--no-search", is_flag=True, help="Keep the open-set settings as they are given.")
@aliases_option
@with_config
def command(
    annotations: tuple[Path, ...],
    out: Path,
    force: bool,
    known_precision: float,
    unknown_precision: float,
    iterations: tuple[int, int],
    fixtures: tuple[Path, ...],
    no_search: bool,
    aliases: Path | None,
    config: Config,
) -> None:
    """Fit the open-set settings, confidences and cuts to validation data.

    Give it annotations that you will not report on. The node and --params load the result.
    """
    from sgg_perception.config.files import save_parameters
    from sgg_perception.evaluation.aliases import read_aliases
    from sgg_perception.pipeline import Pipeline
    from sgg_perception.tuning.cache import run_model
    from sgg_perception.tuning.tune import tune

    claim_output(out, force, *annotations, *fixtures, aliases)
    table = read_aliases(aliases)
    model = Pipeline(config).model
    sets = [run_model(model, path, config, table) for path in annotations]
    fixture_sets = [run_model(model, path, config, table) for path in fixtures]
    precisions: dict[Kind, float] = {"known": known_precision, "unknown": unknown_precision}
    bounds = None if no_search else range(min(iterations), max(iterations) + 1)
    tuned = tune(model, sets, fixture_sets, config, precisions, bounds, click.echo)
    # The tuned values only hold for the model that they were fitted to, so that goes along.
    given = config.model_dump(mode="json", exclude_defaults=True)
    if fingerprint := getattr(model, "fingerprint", ""):
        tuned["tuned_for"] = fingerprint
    save_parameters(out, given | tuned)
    click.echo(f"Wrote {out}")
