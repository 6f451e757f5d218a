"""Floors under the shipped model on real validation photographs, some points below its scores."""

import pytest
from click.testing import CliRunner

from sgg_perception.cli import main


@pytest.mark.parametrize(
    ("quality", "annotations", "marks"),
    [
        ("best", "tools/val.json", ["unknown recall=51%", "unknown precision=53%"]),
        ("best", "doors/val.json", ["fixture AP50=39%"]),
        ("fast", "tools/val.json", ["unknown recall=45%", "unknown precision=46%"]),
        ("fast", "scenes/val.json", ["known AP=33%"]),
    ],
)
def test_the_shipped_model_keeps_its_accuracy(data, quality, annotations, marks):
    options = [f"--at-least={mark}" for mark in marks]
    result = CliRunner().invoke(
        main, ["eval", str(data / annotations), f"--set=quality={quality}", *options]
    )
    assert result.exit_code == 0, result.output
