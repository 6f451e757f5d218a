"""The settings as documentation.

`python -m sgg_perception.config.reference docs/node.md` rewrites the tables in that page.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Literal, get_args, get_origin

from sgg_perception.config import Config, is_live
from sgg_perception.config.base import Settings

_START, _END = "<!-- generated: start -->\n", "<!-- generated: end -->\n"


def bounds(name: str) -> tuple[float, float] | None:
    """The least and the greatest value of a number that has both."""
    limits = {
        side: getattr(rule, side)
        for rule in Config.model_fields[name].metadata
        for side in ("ge", "le")
        if hasattr(rule, side)
    }
    return (limits["ge"], limits["le"]) if len(limits) == 2 else None


def allowed_values(name: str) -> str:
    """A setting's choices or range, in Markdown. Empty where its type says it all."""
    annotation = Config.model_fields[name].annotation
    if get_origin(annotation) is Literal:
        return ", ".join(f"`{choice}`" for choice in get_args(annotation))
    limits = bounds(name)
    return "" if limits is None else f"{limits[0]:g} to {limits[1]:g}"


def with_current_tables(page: str) -> str:
    """The page, with a table for each group of settings between its two markers."""
    before, _, rest = page.partition(_START)
    tables = "".join(_table(group) for group in Config.__mro__ if Settings in group.__bases__)
    return f"{before}{_START}{tables}\n{rest[rest.index(_END) :]}"


def _table(group: type[Settings]) -> str:
    rows = "".join(
        f"| `{name}` | `{json.dumps(field.default)}` | {allowed_values(name)} "
        f"| {'yes' if is_live(name) else ''} | {field.description} |\n"
        for name, field in group.model_fields.items()
    )
    head = "| name | default | values | live | meaning |\n| --- | --- | --- | --- | --- |\n"
    return f"\n### {group.__doc__}\n\n{head}{rows}"


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(with_current_tables(path.read_text("utf-8")), "utf-8")
