"""How commands write their results, and end."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sgg_perception.saving import save

if TYPE_CHECKING:
    from sgg_perception.offline.summary import Summary

_INTERRUPTED = 130


def claim_output(path: Path | None, force: bool, *inputs: Path | None) -> None:
    """Refuse a bad destination before the work is done, and make the folder of a good one."""
    from sgg_perception.offline.destinations import check_file

    if path:
        params = click.get_current_context().params.get("params")
        check_file(path, filter(None, (*inputs, params)), force)
        path.parent.mkdir(parents=True, exist_ok=True)


def write_json(path: Path | None, results: Mapping[str, object]) -> None:
    if path:
        save(path, json.dumps({"version": 1, **results}, indent=1) + "\n")


def exit_by(summary: Summary) -> None:
    """End with a status other than 0 unless everything that was asked for is done."""
    if summary.interrupted:
        click.echo("Interrupted. What was written is valid, but incomplete.", err=True)
        raise SystemExit(_INTERRUPTED)
    if summary.problems:
        raise SystemExit(1)


def exit_by_failures(failures: list[str], passed: str) -> None:
    """A gate's verdict."""
    click.echo(f"\nFAILED: {'; '.join(failures)}" if failures else f"\n{passed}")
    if failures:
        raise SystemExit(1)
