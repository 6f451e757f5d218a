"""`sgg compare`: a regression gate on two runs."""

from pathlib import Path

import click

from sgg_perception.cli.options import (
    RECORDING,
    SHARE,
    aliases_option,
    force_option,
    json_option,
    known_option,
)
from sgg_perception.cli.outcome import claim_output, exit_by_failures, write_json
from sgg_perception.errors import InputError


@click.command(context_settings={"show_default": True})
@click.argument("a", type=RECORDING)
@click.argument("b", type=RECORDING)
@click.option(
    "--tolerance",
    default=0.02,
    type=SHARE,
    help="The share of frames, of objects and of relations that may differ.",
)
@click.option(
    "--max-shift",
    default=0.05,
    type=click.FloatRange(0),
    help="Metres that an object's position may differ by.",
)
@click.option("--truth", type=RECORDING, help="Annotations, to compare the runs' metrics too.")
@click.option(
    "--metric-tolerance", default=0.01, type=SHARE, help="How much worse any metric of B may be."
)
@click.option("--topic", default="", help="The graph topic of a bag that has several.")
@known_option
@aliases_option
@json_option
@force_option
def command(
    a: Path,
    b: Path,
    tolerance: float,
    max_shift: float,
    truth: Path | None,
    metric_tolerance: float,
    topic: str,
    known: str,
    aliases: Path | None,
    report: Path | None,
    force: bool,
) -> None:
    """Say how run B differs from run A, and exit with 1 past a tolerance.

    Each is JSON lines or a bag of graphs. Objects are matched by their boxes, not their ids.
    """
    from sgg_perception.evaluation.aliases import read_aliases
    from sgg_perception.evaluation.compare import compare, format_comparison, regressions
    from sgg_perception.evaluation.known_classes import stated_classes
    from sgg_perception.evaluation.results import evaluate, format_results
    from sgg_perception.io.datasets import read_truth
    from sgg_perception.io.inputs import read_graphs

    claim_output(report, force, a, b, truth, aliases)
    comparison = compare(read_graphs(a, topic), read_graphs(b, topic), max_shift)
    if not comparison.frames.same:
        raise InputError(f"{a} and {b} have no frame in common, by stamp and frame id or file name")
    click.echo(format_comparison(comparison))
    failures = [
        f"{part.share:.1%} of {name.replace('_', ' ')} differ"
        for name, part in comparison.parts.items()
        if not part.share <= tolerance
    ]
    results = {}
    if truth:
        annotations = read_truth(truth)
        table = read_aliases(aliases)
        classes = stated_classes(known)
        for name, path in (("A", a), ("B", b)):
            results[name] = evaluate(read_graphs(path, topic), annotations, classes, aliases=table)
        click.echo(f"\n{format_results(results)}")
        failures += regressions(results["A"], results["B"], metric_tolerance)
    write_json(report, {**comparison.summary(), **results, "failures": failures})
    exit_by_failures(failures, "Within tolerance.")
