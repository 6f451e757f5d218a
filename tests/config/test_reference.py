from pathlib import Path

from sgg_perception.config import Config
from sgg_perception.config.reference import with_current_tables

PAGE = Path(__file__).parents[2] / "docs" / "node.md"


def test_the_parameter_tables_are_current():
    page = PAGE.read_text(encoding="utf-8")
    assert page == with_current_tables(page), (
        "run: scripts/env python -m sgg_perception.config.reference docs/node.md"
    )


def test_each_setting_gets_one_row():
    page = with_current_tables("a\n<!-- generated: start -->\nold\n<!-- generated: end -->\nz\n")
    assert [page.count(f"\n| `{name}` |") for name in Config.model_fields] == [1] * len(
        Config.model_fields
    )
    assert "| `max_rate` | `0.0` | 0 to 1000 | yes | The most graphs" in page
    assert page.startswith("a\n") and page.endswith("z\n") and "\nold\n" not in page
