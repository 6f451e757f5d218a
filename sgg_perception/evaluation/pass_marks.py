"""Absolute pass marks for a result of `evaluate`, which make a gate of `sgg eval`."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from sgg_perception.errors import InputError
from sgg_perception.spelling import snake_case

_ROUNDING = 1e-9  # pycocotools gives a perfect run an AP just under 1.
_UNITS = {"%": ("", 100), "m": ("m", 1), "cm": ("m", 100), "mm": ("m", 1000), "deg": ("deg", 1)}
"""For each, the unit that results have, and how many make one of those. A share has none."""
ERROR_UNITS = {"centre error": "m", "size error": "m", "heading error": "deg"}
"""The figures of a world that are no shares."""
_EXAMPLES = {"": "0.6 or 60%", "m": "5cm", "deg": "5deg"}


class PassMark(NamedTuple):
    figure: str
    value: float
    is_upper: bool

    @classmethod
    def parse(cls, text: str, is_upper: bool) -> "PassMark":
        """From "known AP50=0.6", "known AP50=60%" or "centre error=5cm"."""
        figure, _, written = (part.strip() for part in text.rpartition("="))
        figure = figure.removesuffix("<" if is_upper else ">").strip()
        figure = "centre error" if snake_case(figure) == "center_error" else figure
        wanted = ERROR_UNITS.get(snake_case(figure).replace("_", " "), "")
        match = re.fullmatch(r"(\d*\.?\d+(?:e-?\d+)?|\d+\.) *(%|[cm]?m|deg)?", written)
        if match and figure and figure[-1] not in "<>":
            unit, parts = _UNITS.get(match[2], ("", 1))
            value = float(match[1]) / parts
            if unit == wanted and (unit or value <= 1):
                return cls(figure, value, is_upper)
        raise InputError(
            f"{text!r} is no pass mark: write a figure, `=` and a value such as {_EXAMPLES[wanted]}"
        )


def missed_marks(result: Mapping[str, Any], marks: Iterable[PassMark]) -> list[str]:
    """A phrase for each mark that is missed. A figure that was not measured misses its mark."""
    figures = result["metrics"] | result.get("errors", {})
    for section in ("classes", "predicates"):
        for name, own in result.get(section, {}).items():
            figures |= {f"{name} {key}": value for key, value in own.items() if key != "support"}
    labels = {snake_case(label): label for label in figures}
    phrases = []
    for figure, value, is_upper in marks:
        if (label := labels.get(snake_case(figure))) is None:
            longer = [name for name in labels if name.startswith(snake_case(figure))]
            nearest = longer[:1] or get_close_matches(snake_case(figure), labels, n=1)
            hint = "".join(f" (the nearest is {labels[name]!r})" for name in nearest)
            phrases.append(f"{figure!r} was not measured{hint}")
        elif (figures[label] - value) * (1 if is_upper else -1) > _ROUNDING:
            spell = f"{{:.3f}} {ERROR_UNITS[label]}" if label in ERROR_UNITS else "{:.2%}"
            side = "over" if is_upper else "under"
            phrases.append(
                f"{label} is {spell.format(figures[label])}, {side} {spell.format(value)}"
            )
    return phrases
